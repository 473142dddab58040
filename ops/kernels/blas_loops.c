/* The products of the OpenBLAS bridge, from plain loops. */
#include "ops/kernels/blas.h"

#include "runtime/base/integer.h"

#include <string.h>

enum {
    /* Multiply-adds that are worth a task on another thread. */
    WORK_PER_TASK = 1 << 16,

    /* Longer sums are split in halves, so that their error grows with the logarithm of k. */
    LONGEST_RUN = 128,

    STRIP_COLUMNS = 64,
};

/* Neighbouring outputs of one row. */
typedef struct {
    const rn_blas_product *product;
    size_t row;
    size_t first_column;
    size_t columns;
} strip;

static double element(const rn_blas_product *product, const void *matrix, size_t index)
{
    return product->is_double ? ((const double *)matrix)[index] : ((const float *)matrix)[index];
}

static void sum_run(strip outputs, size_t begin, size_t end, double *restrict sums)
{
    const rn_blas_product product = *outputs.product;
    size_t row_stride = product.right_transposed ? 1 : product.n;
    size_t column_stride = product.right_transposed ? product.k : 1;
    memset(sums, 0, outputs.columns * sizeof *sums);

    for (size_t i = begin; i < end; i++) {
        double left = element(&product, product.left, outputs.row * product.k + i);
        size_t first = i * row_stride + outputs.first_column * column_stride;

        for (size_t column = 0; column < outputs.columns; column++) {
            sums[column] += left * element(&product, product.right, first + column * column_stride);
        }
    }
}

static void sum_terms(strip outputs, size_t begin, size_t end, double *sums)
{
    if (end - begin <= LONGEST_RUN) {
        sum_run(outputs, begin, end, sums);
        return;
    }

    double later[STRIP_COLUMNS];
    size_t middle = begin + (end - begin) / 2;
    sum_terms(outputs, begin, middle, sums);
    sum_terms(outputs, middle, end, later);

    for (size_t column = 0; column < outputs.columns; column++) {
        sums[column] += later[column];
    }
}

static void multiply_strip(strip outputs)
{
    const rn_blas_product *product = outputs.product;
    size_t first = outputs.row * product->n + outputs.first_column;

    double sums[STRIP_COLUMNS];
    sum_terms(outputs, 0, product->k, sums);

    for (size_t column = 0; column < outputs.columns; column++) {
        if (product->is_double) {
            ((double *)product->output)[first + column] = sums[column];
        } else {
            ((float *)product->output)[first + column] = (float)sums[column];
        }
    }
}

static void multiply_rows(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_blas_product *product = context;

    for (size_t column = 0; column < product->n; column += STRIP_COLUMNS) {
        for (size_t row = begin; row < end; row++) {
            multiply_strip(
                (strip){product, row, column, RN_MIN(product->n - column, STRIP_COLUMNS)});
        }
    }
}

void rn_blas_multiply_plainly(rn_workers *workers, const rn_blas_product *product)
{
    rn_blas_product job = *product;
    rn_workers_for(workers, job.m, WORK_PER_TASK / RN_MAX(job.n * job.k, 1), multiply_rows, &job);
}
