/*
 * The bridge to OpenBLAS, which is loaded when first needed. Any thread may call these. Plain loops
 * compute the products wherever OpenBLAS is absent, or could hang.
 */
#ifndef RN_KERNELS_BLAS_H
#define RN_KERNELS_BLAS_H

#include "runtime/base/workers.h"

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

    /* Uses plain loops, since OpenBLAS's sums depend on the number of rows. They take no lock. */
    bool is_batch_invariant;
} rn_blas_product;

/* Loads OpenBLAS for a caller who asked for it, or fails with RN_UNSUPPORTED and says why. */
RN_MUST_CHECK rn_status rn_blas_require(void);

/* Whether OpenBLAS can be used, is a thread-safe build, and keeps to the thread that calls it. */
bool rn_blas_suits_workers(void);

/* Sizes may be 0. The rows are shared among the workers if OpenBLAS suits that. */
void rn_blas_multiply(rn_workers *workers, const rn_blas_product *product);

/* The same without OpenBLAS, and many times slower. An element's bits depend only on its terms. */
void rn_blas_multiply_plainly(rn_workers *workers, const rn_blas_product *product);

#endif
