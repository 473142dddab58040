/* TopK's attributes. */
#ifndef RN_SELECT_TOP_K_H
#define RN_SELECT_TOP_K_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t axis;
    bool largest;
} rn_top_k_params;

#endif
