/*
 * The product of a convolution whose groups have four inputs and four outputs, so that a vector
 * holds several groups. The bits are those of gemm.h.
 */
#ifndef RN_KERNELS_QUAD_GEMM_H
#define RN_KERNELS_QUAD_GEMM_H

#include "ops/kernels/gemm.h"

enum {
    RN_QUAD = 4
};

struct rn_quad_gemm_kernels {
    /*
     * An rn_gemm_method, whose operands are the rn_gemm. The weights are packed as one group, with
     * four rows for each segment, and make one block of sums.
     */
    void (*multiply)(const void *gemm, const rn_gemm_rows *rows, size_t group, size_t first_column,
                     size_t end_column);
};

#endif
