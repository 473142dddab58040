/* The plain twin of a product's last steps, for the tests of every kernel that ends in them. */
#ifndef TESTS_SUPPORT_PRODUCTS_H
#define TESTS_SUPPORT_PRODUCTS_H

#include "ops/kernels/gemm.h"
#include "tests/support/kernels.h"

/* One multiply-add, rounded as the table rounds it, so that a twin can match bit for bit. */
float test_multiply_add(const rn_kernels *kernels, float left, float right, float addend);

/* Any activation, with or without a bias of `columns` guarded floats. */
rn_epilogue test_random_epilogue(size_t columns);

/* Adds the residual, which may be NULL, and the activation to a sum that started from the bias. */
float test_finish(const rn_kernels *kernels, const rn_epilogue *epilogue, float sum,
                  const float *residual);

/* Random guarded floats, at an address that is not even a float's multiple, and an aligned copy. */
const void *test_unaligned_floats(size_t count, const float **copy);

/* Calls `check` `rounds` times with each table and each of several pools. */
void test_each_table_and_pool(int rounds, void (*check)(const rn_kernels *kernels, rn_pool *pool));

#endif
