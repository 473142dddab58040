/*
 * The bridge to OpenBLAS, which is loaded when first needed. Any thread may call these. In a build
 * without OpenBLAS, plain loops compute the products. So they do in a child that was forked while
 * another thread was in here.
 */
#ifndef RN_KERNELS_BLAS_H
#define RN_KERNELS_BLAS_H

#include "runtime/base/pool.h"

#include <stdbool.h>
#include <stddef.h>

/* Dense row-major matrices: output[m, n] = left[m, k] right[k, n]. */
typedef struct rn_blas_product {
    bool is_double; /* or else float */
    size_t m;
    size_t n;
    size_t k;
    const void *left;
    const void *right;
    void *output;
    bool right_transposed; /* it is stored as [n, k] */

    /* OpenBLAS takes locks, and its sums depend on the number of rows, so plain loops are used. */
    bool is_for_stream;
} rn_blas_product;

/* Whether this build has OpenBLAS at all. */
bool rn_blas_is_built_in(void);

/* Loads OpenBLAS, or fails with RN_UNSUPPORTED and says how to get it. */
RN_MUST_CHECK rn_status rn_blas_require(void);

/* Whether OpenBLAS is there, is a thread-safe build, and keeps to the thread that calls it. */
bool rn_blas_suits_pool(void);

/* Fails with RN_LIMIT if OpenBLAS cannot take a product of these sizes. */
RN_MUST_CHECK rn_status rn_blas_check_sizes(size_t m, size_t n, size_t k);

/*
 * But for a stream, only after rn_blas_require and rn_blas_check_sizes have succeeded. Sizes may be
 * 0. The rows are shared among the pool's threads if OpenBLAS suits that.
 */
void rn_blas_multiply(rn_pool *pool, const rn_blas_product *product);

/* The same without OpenBLAS, and many times slower. */
void rn_blas_multiply_plainly(rn_pool *pool, const rn_blas_product *product);

#endif
