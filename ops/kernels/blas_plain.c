/* Stands in for blas.c in a build without OpenBLAS: the same products, from plain loops. */
#include "ops/kernels/blas.h"

#include "runnel/blas.h"

void rn_blas_use_one_thread(void)
{
}

rn_status rn_blas_require(void)
{
    return RN_FAIL(RN_UNSUPPORTED, "OpenBLAS was asked for, but this build leaves it out");
}

/* This keeps every float32 product that has a choice on Runnel's own kernels. */
bool rn_blas_suits_workers(void)
{
    return false;
}

void rn_blas_multiply(rn_workers *workers, const rn_blas_product *product)
{
    rn_blas_multiply_plainly(workers, product);
}
