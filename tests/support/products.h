/* The plain twin of a product's last steps, for the tests of every kernel that ends in them. */
#ifndef TESTS_SUPPORT_PRODUCTS_H
#define TESTS_SUPPORT_PRODUCTS_H

#include "ops/kernels/gemm.h"
#include "tests/support/kernels.h"

/* One multiply-add, rounded as the table rounds it, so that a twin can match bit for bit. */
float test_multiply_add(const rn_kernels *kernels, float left, float right, float addend);

/* A sum in the blocks of summation.h. */
typedef struct {
    const rn_kernels *kernels;
    size_t block_length;
    size_t count;
    float block;
    float earlier_blocks;
} test_sum;

test_sum test_sum_start(const rn_kernels *kernels, size_t terms);

void test_sum_add_product(test_sum *sum, float left, float right);

float test_sum_total(const test_sum *sum);

/* Any activation, with or without a bias of `columns` guarded floats. */
rn_epilogue test_random_epilogue(size_t columns);

/* Adds a column's bias, the residual, which may be NULL, and the activation to a sum. */
float test_finish(const rn_kernels *kernels, const rn_epilogue *epilogue, size_t column, float sum,
                  const float *residual);

/* Random guarded floats, at an address that is not even a float's multiple, and an aligned copy. */
const void *test_unaligned_floats(size_t count, const float **copy);

/* Calls `check` `rounds` times with each table and each of several pools. */
void test_each_table_and_thread_count(int rounds, void (*check)(const rn_kernels *kernels,
                                                                rn_workers *workers));

#endif
