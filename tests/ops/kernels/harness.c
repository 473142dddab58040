/*
 * Checks or times every kernel of every table that this processor can run.
 *
 *     kernel_harness [--time] [--vector-only] [FILTER]
 *
 * FILTER keeps the checks or timings whose names hold it. Without it, the harness also fails if
 * any entry of a table is reached by no check, or by no timing.
 */
#include "runtime/base/integer.h"
#include "tests/ops/kernels/coverage.h"
#include "tests/ops/kernels/stopwatch.h"
#include "tests/ops/kernels/timings.h"

#include <getopt.h>
#include <stdlib.h>

/* Each NAME_check.c defines NAME_checks. */
/* clang-format off */
#define CHECK_FILES(FILE) \
    FILE(activation) \
    FILE(attention) \
    FILE(block_gemm) \
    FILE(byte_pooling) \
    FILE(elementwise) \
    FILE(fold) \
    FILE(gates) \
    FILE(gemm) \
    FILE(integer_gemm) \
    FILE(quantization) \
    FILE(linear_attention) \
    FILE(matrix_vector) \
    FILE(norm) \
    FILE(transpose) \
    FILE(window) \
    FILE(winograd) \
    /* clang-format on */

#define DECLARE_CHECKS(name) extern const test_case name##_checks[];
CHECK_FILES(DECLARE_CHECKS)

enum {
    EXIT_USAGE = 2
};

#define LIST_SUITE(name) {#name, name##_checks},
static const test_suite suites[] = {CHECK_FILES(LIST_SUITE) LIST_SUITE(coverage)};

/* The slowest first, since that is the one that the others are compared with. */
static void add_tables(bool is_vector_only, bool is_watched)
{
    size_t count = 0;
    while (rn_kernels_at(count) != NULL) {
        count++;
    }

    while (count-- > 0) {
        const rn_kernels *table = rn_kernels_at(count);
        if (!is_vector_only || table->isa != RN_ISA_SCALAR) {
            test_add_table(is_watched ? coverage_watch(table) : table);
        }
    }
}

int main(int argc, char **argv)
{
    int is_timing = false;
    int is_vector_only = false;
    const struct option options[] = {
        {"time", no_argument, &is_timing, true},
        {"vector-only", no_argument, &is_vector_only, true},
        {0},
    };
    for (int found = 0; found != -1;) {
        found = getopt_long(argc, argv, "", options, NULL);
        if (found == '?') {
            return EXIT_USAGE;
        }
    }

    bool has_filter = optind < argc;
    const char *filter = has_filter ? argv[optind] : "";
    add_tables(is_vector_only, !is_timing);

    if (is_timing) {
        stopwatch_measure(filter);
        test_each_table(time_kernels);
        stopwatch_print();
        return EXIT_SUCCESS;
    }

    /* Coverage means nothing after only some of the checks. */
    size_t count = RN_COUNT_OF(suites) - has_filter;
    return test_run(suites, count, filter) ? EXIT_SUCCESS : EXIT_FAILURE;
}
