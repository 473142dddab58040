/* What tests of kernels share: the tables under test, and arrays between guard pages. */
#ifndef TESTS_SUPPORT_KERNELS_H
#define TESTS_SUPPORT_KERNELS_H

#include "ops/kernels/kernels.h"
#include "tests/support/harness.h"

enum {
    TEST_MAX_TABLES = 8
};

/* The kernel harness adds the tables to be tested. After the last one comes NULL. */
void test_add_table(const rn_kernels *table);
const rn_kernels *test_table(size_t index);

/* Calls `check` with each of them. */
void test_each_table(void (*check)(const rn_kernels *kernels));

/*
 * Zeroed memory beside a page that faults: at random, just past its end or just before its start.
 * Vector instructions with masks escape the sanitizers, but not this.
 */
void *test_guarded(size_t size);

/* The same, filled with random floats between -1 and 1. */
float *test_guarded_floats(size_t count);

/* Frees all that the two above have returned. */
void test_release_guarded(void);

bool test_same_bits(const float *left, const float *right, size_t count);

#endif
