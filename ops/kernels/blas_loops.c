/* The products of the OpenBLAS bridge, from plain loops. */
#include "ops/kernels/blas.h"

#include "runtime/base/integer.h"

enum {
    /* Multiply-adds that are worth a task on another thread. */
    WORK_PER_TASK = 1 << 16,
};

static double element(const rn_blas_product *product, const void *matrix, size_t index)
{
    return product->is_double ? ((const double *)matrix)[index] : ((const float *)matrix)[index];
}

static double dot(const rn_blas_product *product, size_t row, size_t column)
{
    size_t right_start = product->right_transposed ? column * product->k : column;
    size_t right_step = product->right_transposed ? 1 : product->n;

    double sum = 0;
    for (size_t i = 0; i < product->k; i++) {
        sum += element(product, product->left, row * product->k + i) *
               element(product, product->right, right_start + i * right_step);
    }
    return sum;
}

static void multiply_rows(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_blas_product *product = context;

    for (size_t row = begin; row < end; row++) {
        for (size_t column = 0; column < product->n; column++) {
            double sum = dot(product, row, column);
            if (product->is_double) {
                ((double *)product->output)[row * product->n + column] = sum;
            } else {
                ((float *)product->output)[row * product->n + column] = (float)sum;
            }
        }
    }
}

void rn_blas_multiply_plainly(rn_pool *pool, const rn_blas_product *product)
{
    rn_blas_product job = *product;
    rn_pool_for(pool, job.m, WORK_PER_TASK / RN_MAX(job.n * job.k, 1), multiply_rows, &job);
}
