/*
 * A product with too few columns to fill a panel, whose vectors therefore run along k.
 *
 * Term i of each segment goes to lane i modulo the lanes. A lane takes its terms in order, and
 * vec_reduce_sum joins the lanes. So here too, the bits depend on neither the rows nor the threads.
 */
#ifndef RN_KERNELS_NARROW_GEMM_H
#define RN_KERNELS_NARROW_GEMM_H

#include "ops/kernels/gemm.h"

struct rn_narrow_gemm_kernels {
    /*
     * An rn_gemm_method, whose operands are the rn_gemm. The weights are one group, of at most a
     * panel's columns, and lie column after column.
     */
    void (*multiply)(const void *gemm, const rn_gemm_rows *rows, size_t group, size_t first_column,
                     size_t end_column);
};

#endif
