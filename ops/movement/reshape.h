/* Reshape's attributes. */
#ifndef RN_MOVEMENT_RESHAPE_H
#define RN_MOVEMENT_RESHAPE_H

#include <stdbool.h>

typedef struct {
    bool allowzero; /* a 0 in the shape is a size, not a copy of the input's */
} rn_reshape_params;

#endif
