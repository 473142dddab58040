/* ConstantOfShape's attributes. */
#ifndef RN_MOVEMENT_CONSTANT_OF_SHAPE_H
#define RN_MOVEMENT_CONSTANT_OF_SHAPE_H

#include "runtime/graph/attr.h"

typedef struct {
    const rn_attr *value; /* a tensor of one element; NULL for a float32 zero */
} rn_constant_of_shape_params;

#endif
