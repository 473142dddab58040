/* Stands in for blas.c in a build without OpenBLAS: the same products, from plain loops. */
#include "ops/kernels/blas.h"

#include "runnel/blas.h"

void rn_blas_use_one_thread(void)
{
}

bool rn_blas_is_built_in(void)
{
    return false;
}

rn_status rn_blas_require(void)
{
    return RN_OK;
}

/* This keeps every float32 product that has a choice on Runnel's own kernels. */
bool rn_blas_suits_pool(void)
{
    return false;
}

rn_status rn_blas_check_sizes(size_t m, size_t n, size_t k)
{
    (void)m;
    (void)n;
    (void)k;
    return RN_OK;
}

void rn_blas_multiply(rn_pool *pool, const rn_blas_product *product)
{
    rn_blas_multiply_plainly(pool, product);
}
