/* Finds the entries of a kernel table that nothing calls, without a list of them to keep up. */
#ifndef TESTS_OPS_KERNELS_COVERAGE_H
#define TESTS_OPS_KERNELS_COVERAGE_H

#include "ops/kernels/kernels.h"

/* A copy of a table whose functions note each call. It lasts as long as the program. */
const rn_kernels *coverage_watch(const rn_kernels *table);

/*
 * Counts the watched functions that have not been called, and then forgets all calls. Unless `what`
 * is NULL, prints each as lacking it.
 */
size_t coverage_report(const char *what);

#endif
