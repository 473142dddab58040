/* Transposing a matrix of 32-bit elements, whose bits are moved and never looked at. */
#ifndef RN_KERNELS_TRANSPOSE_H
#define RN_KERNELS_TRANSPOSE_H

#include "ops/kernels/kernels.h"

struct rn_transpose_kernels {
    /* `rows` and `columns` are the target's. Strides count elements, from row to row. */
    void (*transpose)(float *target, ptrdiff_t target_stride, const float *source,
                      ptrdiff_t source_stride, ptrdiff_t rows, ptrdiff_t columns);

    /* Writes an element of `left` and one of `right` in turn, `count` of each. */
    void (*zip)(float *target, const float *left, const float *right, size_t count);
};

#endif
