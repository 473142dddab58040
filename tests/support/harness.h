/* What every CUnit program shares: a main that fails when it should, and seeded random numbers. */
#ifndef TESTS_SUPPORT_HARNESS_H
#define TESTS_SUPPORT_HARNESS_H

#include "runnel/status.h"

#include <CUnit/CUnit.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name;
    void (*run)(void);
} test_case;

/* Each program without a main function defines this list, and ends it with {0}. */
extern const test_case test_cases[];

typedef struct {
    const char *name;
    const test_case *cases;
} test_suite;

/* Runs the tests whose names hold `filter` and any suite of that name. False if one fails. */
bool test_run(const test_suite *suites, size_t count, const char *filter);

/* clang-format off */
#define TEST(function) {#function, function}
/* clang-format on */

/* Record a success, or a failure that leaves the test. */
void test_pass(void);
_Noreturn void test_stop(const char *reason, const char *file, int line);

/* Unlike CU_ASSERT_FATAL, this lets static analysis see that the test goes no further. */
#define REQUIRE(condition) ((condition) ? test_pass() : test_stop(#condition, __FILE__, __LINE__))

#define REQUIRE_OK(call) \
    ((call) == RN_OK ? test_pass() : test_stop(rn_last_error(), __FILE__, __LINE__))

/* The call must fail with `status`, and with a message that holds `fragment`. */
#define CHECK_FAILS(call, status, fragment) \
    test_check_failure(call, status, fragment, __FILE__, __LINE__)
void test_check_failure(rn_status actual, rn_status expected, const char *fragment,
                        const char *file, int line);

/* |actual - expected| <= tolerance, where NaN equals NaN and an infinity equals itself. */
bool test_is_close(double actual, double expected, double tolerance);

/* The generator starts from the same seed in every test. Both ends are included. */
int64_t test_random_int(int64_t low, int64_t high);
double test_random_real(double low, double high);

#endif
