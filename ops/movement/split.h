/* Split's attributes. */
#ifndef RN_MOVEMENT_SPLIT_H
#define RN_MOVEMENT_SPLIT_H

#include <stdint.h>

typedef struct {
    int64_t axis;
    int64_t num_outputs; /* RN_ATTR_ABSENT when not given */
} rn_split_params;

#endif
