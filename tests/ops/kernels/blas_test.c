/* The OpenBLAS bridge, on products small enough to work out by hand. */
#include "ops/kernels/blas.h"
#include "runnel/blas.h"
#include "runtime/base/workers.h"
#include "tests/support/heap.h"
#include "tests/support/kernels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool refuse_all(void)
{
    return true;
}

/* This is the first test, so that the library has yet to be loaded. */
static void a_failure_to_load_is_not_for_good(void)
{
    test_heap_refuses = refuse_all;
    rn_status status = rn_blas_require();
    test_heap_refuses = NULL;

    CU_ASSERT(status == RN_UNSUPPORTED);
    CU_ASSERT(rn_blas_require() == RN_OK || strstr(rn_last_error(), "leaves it out") != NULL);
}

static void the_right_operand_may_be_transposed(void)
{
    static const double left[6] = {1, 2, 3, 4, 5, 6};
    static const double right[2][6] = {{1, 0, 0, 1, 2, -1}, {1, 0, 2, 0, 1, -1}};

    for (int i = 0; i < 4; i++) {
        double output[4] = {NAN, NAN, NAN, NAN};
        rn_blas_product product = {
            true, 2, 2, 3, left, right[i % 2], output, .right_transposed = i % 2};
        (i < 2 ? rn_blas_multiply : rn_blas_multiply_plainly)(NULL, &product);
        CU_ASSERT(output[0] == 7 && output[1] == -1 && output[2] == 16 && output[3] == -1);
    }
}

static void an_empty_sum_is_zero(void)
{
    float output[2] = {NAN, NAN};
    rn_blas_multiply(
        NULL, &(rn_blas_product){
                  .m = 1, .n = 2, .k = 0, .left = output, .right = output, .output = output});
    CU_ASSERT(output[0] == 0 && output[1] == 0);
}

enum {
    SIDE = 48,
    PRODUCTS = 2000
};

static void square_a_constant_matrix(void *context, size_t task, int thread)
{
    (void)thread;
    float input[SIDE * SIDE];
    float output[SIDE * SIDE];
    float value = (float)(task % 100);
    for (int i = 0; i < SIDE * SIDE; i++) {
        input[i] = value;
    }

    rn_blas_multiply(NULL,
                     &(rn_blas_product){false, SIDE, SIDE, SIDE, input, input, .output = output});

    bool *is_wrong = context;
    for (int i = 0; i < SIDE * SIDE; i++) {
        is_wrong[task] |= output[i] != SIDE * value * value;
    }
}

static void threads_may_multiply_at_once(void)
{
    rn_blas_use_one_thread();

    rn_allocator heap = {0};
    rn_workers *workers = NULL;
    rn_thread_pool pool = {0};
    REQUIRE_OK(rn_workers_create(&heap, &pool, 4, &workers));

    bool is_wrong[PRODUCTS] = {0};
    rn_workers_run(workers, PRODUCTS, square_a_constant_matrix, is_wrong);
    rn_workers_free(workers);

    for (int i = 0; i < PRODUCTS; i++) {
        CU_ASSERT_FALSE(is_wrong[i]);
    }
}

/* Added in order, these terms are off by a thousand times the bound. */
static void plain_loops_do_not_drift_on_a_long_sum(void)
{
    const size_t length = (size_t)1 << 20;
    double *tenths = malloc(length * sizeof *tenths);
    REQUIRE(tenths != NULL);
    for (size_t i = 0; i < length; i++) {
        tenths[i] = 0.1;
    }

    double sum = 0;
    rn_blas_multiply_plainly(
        NULL, &(rn_blas_product){true, 1, 1, length, tenths, tenths, .output = &sum});
    CU_ASSERT(fabs(sum / (0.1 * 0.1 * (double)length) - 1) < 1e-14);
    free(tenths);
}

const test_case test_cases[] = {
    TEST(a_failure_to_load_is_not_for_good),
    TEST(the_right_operand_may_be_transposed),
    TEST(an_empty_sum_is_zero),
    TEST(threads_may_multiply_at_once),
    TEST(plain_loops_do_not_drift_on_a_long_sum),
    {0},
};
