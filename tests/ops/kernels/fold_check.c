/*
 * The fold kernels against plain loops in double precision, and against themselves in any layout.
 */
#include "ops/kernels/fold.h"
#include "runtime/base/integer.h"
#include "tests/support/kernels.h"

#include <float.h>
#include <math.h>

static double twin(rn_fold_kind kind, const float *row, size_t length)
{
    double fold = kind == RN_FOLD_MIN || kind == RN_FOLD_MAX ? row[0] : 0;
    for (size_t j = 0; j < length; j++) {
        double x = row[j];
        const double next[] = {
            [RN_FOLD_SUM] = fold + x,
            [RN_FOLD_SUM_ABS] = fold + fabs(x),
            [RN_FOLD_SUM_SQUARES] = fold + x * x,
            [RN_FOLD_LOG_SUM_EXP] = fold + exp(x),
            [RN_FOLD_MIN] = fmin(fold, x),
            [RN_FOLD_MAX] = fmax(fold, x),
        };
        if (isnan(x)) {
            return NAN;
        }
        fold = next[kind];
    }
    return kind == RN_FOLD_LOG_SUM_EXP ? log(fold) : fold;
}

static void check_shape(const rn_kernels *kernels, size_t count, size_t length)
{
    float *rows = test_guarded_floats(count * length);
    float *columns = test_guarded_floats(count * length);
    if (count > 1) {
        rows[test_random_int(0, (int64_t)(count * length) - 1)] = NAN;
    }
    for (size_t i = 0; i < count * length; i++) {
        columns[i % length * count + i / length] = rows[i];
    }

    for (rn_fold_kind kind = RN_FOLD_SUM; kind <= RN_FOLD_MAX; kind++) {
        double along[RN_FOLD_MAX_COUNT];
        double across[RN_FOLD_MAX_COUNT];
        kernels->fold->fold(kind, &(rn_sequences){rows, count, length, length, 1}, along);
        kernels->fold->fold(kind, &(rn_sequences){columns, count, 1, length, count}, across);

        for (size_t i = 0; i < count; i++) {
            const float *row = rows + i * length;
            double alone = 0;
            kernels->fold->fold(kind, &(rn_sequences){row, 1, length, length, 1}, &alone);
            REQUIRE(test_is_close(along[i], alone, 0) && test_is_close(across[i], alone, 0));

            double size = kind == RN_FOLD_LOG_SUM_EXP ? 1
                          : kind >= RN_FOLD_MIN       ? 0
                                                      : twin(RN_FOLD_SUM_ABS, row, length);
            REQUIRE(test_is_close(alone, twin(kind, row, length), 4 * FLT_EPSILON * size));
        }
    }
    test_release_guarded();
}

static void check_shapes(const rn_kernels *kernels)
{
    for (size_t length = 1; length < 50; length++) {
        check_shape(kernels, (size_t)test_random_int(1, RN_FOLD_MAX_COUNT), length);
    }
    check_shape(kernels, RN_FOLD_MAX_COUNT, 1025);
    check_shape(kernels, 3, 60000);
}

static void a_fold_is_right_and_the_same_in_any_layout(void)
{
    test_each_table(check_shapes);
}

static void check_find(const rn_kernels *kernels)
{
    const size_t count = 37;
    float *input = test_guarded_floats(count);
    CU_ASSERT_EQUAL(kernels->fold->find(input, count, 2), count);
    CU_ASSERT_EQUAL(kernels->fold->find(input, count, NAN), count);

    for (size_t place = count; place-- > 0;) {
        input[place] = place % 2 ? NAN : 2;
        CU_ASSERT_EQUAL(kernels->fold->find(input, count, input[place]), place);
    }
}

static void find_gives_the_first_place(void)
{
    test_each_table(check_find);
}

static void check_find_across(const rn_kernels *kernels)
{
    const size_t length = 9;
    for (size_t count = 1; count < 40; count++) {
        float *columns = test_guarded_floats(count * length);
        float *values = test_guarded_floats(count);
        uint32_t *firsts = test_guarded(count * sizeof *firsts);
        uint32_t *lasts = test_guarded(count * sizeof *lasts);

        for (size_t i = 0; i < count; i++) {
            values[i] = i % 3 == 0 ? NAN : 2;
            columns[i % 4 * count + i] = values[i];
            columns[(i % 4 + i % 5) * count + i] = values[i];
        }

        rn_sequences sequences = {columns, count, 1, length, count};
        kernels->fold->find_across(&sequences, values, false, firsts);
        kernels->fold->find_across(&sequences, values, true, lasts);
        for (size_t i = 0; i < count; i++) {
            REQUIRE(firsts[i] == i % 4 && lasts[i] == i % 4 + i % 5);
        }
        test_release_guarded();
    }
}

static void find_across_gives_either_end_in_each_column(void)
{
    test_each_table(check_find_across);
}

const test_case fold_checks[] = {
    TEST(a_fold_is_right_and_the_same_in_any_layout),
    TEST(find_gives_the_first_place),
    TEST(find_across_gives_either_end_in_each_column),
    {0},
};
