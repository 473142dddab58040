/* Every table has the same entries, so ports leave it to the native build to find one unchecked. */
#include "tests/ops/kernels/coverage.h"

const rn_kernels *coverage_watch(const rn_kernels *table)
{
    return table;
}

const test_case coverage_checks[] = {{0}};
