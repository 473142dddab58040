/* Concat's attributes. */
#ifndef RN_MOVEMENT_CONCAT_H
#define RN_MOVEMENT_CONCAT_H

#include <stdint.h>

typedef struct {
    int64_t axis;
} rn_concat_params;

#endif
