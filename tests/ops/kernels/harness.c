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
    FILE(byte_pooling) \
    FILE(elementwise) \
    FILE(fold) \
    FILE(gates) \
    FILE(gemm) \
    FILE(quantization) \
    FILE(linear_attention) \
    FILE(matrix_vector) \
    FILE(norm) \
    FILE(transpose) \
    FILE(window) \
    FILE(winograd) \
    /* clang-format on */

/* These have the kernels in which a table for products of bytes differs from its base. */
#define BYTE_CHECK_FILES(FILE) FILE(block_gemm) FILE(integer_gemm)

#define DECLARE_CHECKS(name) extern const test_case name##_checks[];
CHECK_FILES(DECLARE_CHECKS)
BYTE_CHECK_FILES(DECLARE_CHECKS)

enum {
    EXIT_USAGE = 2
};

#define LIST_SUITE(name) {#name, name##_checks},
static const test_suite suites[] = {CHECK_FILES(LIST_SUITE) BYTE_CHECK_FILES(LIST_SUITE)
                                        LIST_SUITE(coverage)};
static const test_suite byte_suites[] = {BYTE_CHECK_FILES(LIST_SUITE) LIST_SUITE(coverage)};

/* Whether a table takes its float products from the next slower one. */
static bool has_base(size_t index)
{
    const rn_kernels *slower = rn_kernels_at(index + 1);
    return slower != NULL && slower->gemm == rn_kernels_at(index)->gemm;
}

/* The slowest first, since that is the one that the others are compared with. */
static void add_tables(bool with_bases, bool is_vector_only, bool is_watched)
{
    size_t count = 0;
    while (rn_kernels_at(count) != NULL) {
        count++;
    }

    while (count-- > 0) {
        const rn_kernels *table = rn_kernels_at(count);
        if (has_base(count) == with_bases && (!is_vector_only || table->isa != RN_ISA_SCALAR)) {
            test_add_table(is_watched ? coverage_watch(table) : table);
        }
    }
}

/* The kernels that tables share are checked only once. */
static bool check_all(bool is_vector_only)
{
    add_tables(false, is_vector_only, true);
    bool ok = test_run(suites, RN_COUNT_OF(suites) - RN_COUNT_OF(byte_suites), "");

    add_tables(true, is_vector_only, true);
    return test_run(byte_suites, RN_COUNT_OF(byte_suites), "") && ok;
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
    if (!has_filter && !is_timing) {
        return check_all(is_vector_only) ? EXIT_SUCCESS : EXIT_FAILURE;
    }

    add_tables(false, is_vector_only, false);
    add_tables(true, is_vector_only, false);
    if (is_timing) {
        stopwatch_measure(filter);
        test_each_table(time_kernels);
        stopwatch_print();
        return EXIT_SUCCESS;
    }

    /* Coverage means nothing after only some of the checks. */
    return test_run(suites, RN_COUNT_OF(suites) - 1, filter) ? EXIT_SUCCESS : EXIT_FAILURE;
}
