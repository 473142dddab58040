/* Runs a program's test cases under CUnit. */
#include "tests/support/harness.h"

#include <CUnit/Basic.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t random_state;

static void reseed(void)
{
    random_state = 0;
}

/* SplitMix64. */
static uint64_t next_random(void)
{
    random_state += 0x9E3779B97F4A7C15U;

    uint64_t bits = random_state;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

int64_t test_random_int(int64_t low, int64_t high)
{
    return low + (int64_t)(next_random() % (uint64_t)(high - low + 1));
}

double test_random_real(double low, double high)
{
    return low + (high - low) * ldexp((double)(next_random() >> 11), -53);
}

bool test_is_close(double actual, double expected, double tolerance)
{
    if (!isfinite(expected)) {
        return isnan(expected) ? isnan(actual) : actual == expected;
    }
    return fabs(actual - expected) <= tolerance;
}

void test_pass(void)
{
    CU_PASS();
}

void test_stop(const char *reason, const char *file, int line)
{
    CU_assertImplementation(CU_FALSE, (unsigned)line, reason, file, "", CU_TRUE);
    abort();
}

void test_check_failure(rn_status actual, rn_status expected, const char *fragment,
                        const char *file, int line)
{
    bool as_expected = actual == expected && strstr(rn_last_error(), fragment) != NULL;
    const char *what_happened = actual == RN_OK ? "the call succeeded" : rn_last_error();
    CU_assertImplementation(as_expected, (unsigned)line, what_happened, file, "", CU_FALSE);
}

bool test_run(const test_suite *suites, size_t count, const char *filter)
{
    if (CU_initialize_registry() != CUE_SUCCESS) {
        return false;
    }

    for (size_t i = 0; i < count; i++) {
        CU_pSuite suite =
            CU_add_suite_with_setup_and_teardown(suites[i].name, NULL, NULL, reseed, NULL);

        for (const test_case *test = suites[i].cases; test->name != NULL; test++) {
            if (strstr(test->name, filter) != NULL || strcmp(suites[i].name, filter) == 0) {
                CU_add_test(suite, test->name, test->run);
            }
        }
    }

    /* CUnit's own result says only whether it could run, not whether the tests passed. */
    CU_basic_set_mode(CU_BRM_VERBOSE);
    bool ran = CU_basic_run_tests() == CUE_SUCCESS && CU_get_number_of_asserts() > 0;
    bool passed = ran && CU_get_number_of_failure_records() == 0;

    CU_cleanup_registry();
    return passed;
}
