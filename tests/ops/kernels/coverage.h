/* Finds the entries of a kernel table that nothing calls, without a list of them to keep up. */
#ifndef TESTS_OPS_KERNELS_COVERAGE_H
#define TESTS_OPS_KERNELS_COVERAGE_H

#include "tests/support/kernels.h"

/* A copy of a table whose functions note each call. It lasts as long as the program. */
const rn_kernels *coverage_watch(const rn_kernels *table);

/* They fail if an entry of a watched table was reached by no check, or by no timing. */
extern const test_case coverage_checks[];

#endif
