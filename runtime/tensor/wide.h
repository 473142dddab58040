/* Single elements of aligned tensors of the four wide dtypes, for plain loops written once. */
#ifndef RN_TENSOR_WIDE_H
#define RN_TENSOR_WIDE_H

#include "runtime/tensor/tensor.h"

static inline double rn_wide_get(const rn_tensor *tensor, size_t index)
{
    switch (tensor->dtype) {
    case RN_F32:
        return ((const float *)tensor->data)[index];
    case RN_F64:
        return ((const double *)tensor->data)[index];
    case RN_I64:
        return (double)((const int64_t *)tensor->data)[index];
    default:
        return (double)((const uint64_t *)tensor->data)[index];
    }
}

/* Converts as rn_convert does. */
static inline void rn_wide_set(const rn_tensor *tensor, size_t index, double value)
{
    switch (tensor->dtype) {
    case RN_F32:
        ((float *)tensor->data)[index] = (float)value;
        break;
    case RN_F64:
        ((double *)tensor->data)[index] = value;
        break;
    default:
        rn_convert((uint64_t *)tensor->data + index, tensor->dtype, &value, RN_F64, 1);
        break;
    }
}

#endif
