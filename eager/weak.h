/* Weak numbers: scalars whose dtype is settled by the call that they are given to. */
#ifndef RN_EAGER_WEAK_H
#define RN_EAGER_WEAK_H

#include "eager/scope.h"

/* A weak number keeps its value where its shape would be, which no other tensor does. */
static inline bool rn_is_weak(const rn_tensor *tensor)
{
    return tensor->data == tensor->shape;
}

/* The dtype that a tensor has when there is no operand beside it. */
rn_dtype rn_lone_dtype(const rn_tensor *tensor);

/* The dtype for the weak number at `index` among an operator's inputs. */
rn_dtype rn_weak_dtype(const rn_op *op, rn_tensors inputs, size_t index);

#endif
