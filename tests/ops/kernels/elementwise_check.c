/* The elementwise kernels against the C library in double precision. */
#include "ops/kernels/elementwise.h"
#include "runtime/base/integer.h"
#include "tests/support/kernels.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static double negate(double x)
{
    return -x;
}

static double sign(double x)
{
    return x > 0 ? 1 : x < 0 ? -1 : x;
}

static double reciprocal(double x)
{
    return 1 / x;
}

static double half_power(double x)
{
    return pow(x, 0.5);
}

static double cube(double x)
{
    return pow(x, 3);
}

static double softsign(double x)
{
    return x / (1 + fabs(x));
}

static double softplus(double x)
{
    return x > 100 ? x : log1p(exp(x));
}

static double mish(double x)
{
    return x * tanh(softplus(x));
}

static const struct {
    double (*twin)(double x);
    double epsilons;
    double absolute;
} unary[RN_UNARY_COUNT] = {
    [RN_UNARY_ABS] = {fabs, 0, 0},
    [RN_UNARY_NEG] = {negate, 0, 0},
    [RN_UNARY_SIGN] = {sign, 0, 0},
    [RN_UNARY_FLOOR] = {floor, 0, 0},
    [RN_UNARY_CEIL] = {ceil, 0, 0},
    [RN_UNARY_ROUND] = {rint, 0, 0},
    [RN_UNARY_RECIPROCAL] = {reciprocal, 0.5, FLT_TRUE_MIN},
    [RN_UNARY_SQRT] = {sqrt, 0.5, 0},
    [RN_UNARY_HALF_POWER] = {half_power, 0.5, 0},
    [RN_UNARY_CUBE] = {cube, 1, FLT_TRUE_MIN},
    [RN_UNARY_SIN] = {sin, 2, 0},
    [RN_UNARY_COS] = {cos, 2, 0},
    [RN_UNARY_ATAN] = {atan, 3, 0},
    [RN_UNARY_SOFTSIGN] = {softsign, 1, 0},
    [RN_UNARY_SOFTPLUS] = {softplus, 4, FLT_MIN},
    [RN_UNARY_MISH] = {mish, 6, FLT_MIN},
};

static bool is_within(float actual, double exact, double epsilons, double absolute)
{
    double expected = isinf((float)exact) ? (float)exact : exact;
    double relative = isfinite(expected) ? epsilons * FLT_EPSILON * fabs(expected) : 0;
    if (!test_is_close(actual, expected, relative + absolute)) {
        printf("%.9g is not within %g of %.9g\n", actual, epsilons, exact);
        return false;
    }
    return true;
}

enum {
    SAMPLES = (1 << 16) + 3
};

/*
 * Floats of all sizes, those where curves bend, and those nearest to the zeros of sine and cosine.
 */
static float *samples(void)
{
    static const float special[] = {NAN, INFINITY, -INFINITY, 0.0f, -0.0f, 2.5f, -FLT_MAX, 8192.0f};

    float *input = test_guarded_floats(SAMPLES);
    for (size_t i = 0; i + 4 <= SAMPLES; i += 4) {
        uint32_t bits = (uint32_t)test_random_int(0, UINT32_MAX);
        memcpy(&input[i], &bits, sizeof bits);
        input[i + 1] *= 6;
        input[i + 2] *= i % 8 ? 100 : 9000;
        input[i + 3] = (float)((double)i * (M_PI_2 / 4));
    }
    memcpy(input, special, sizeof special);
    return input;
}

static void check_unary(const rn_kernels *kernels)
{
    const float *input = samples();
    float *output = test_guarded_floats(SAMPLES);

    for (size_t kind = 0; kind < RN_UNARY_COUNT; kind++) {
        kernels->elementwise->unary[kind](input, output, SAMPLES);

        for (size_t i = 0; i < SAMPLES; i++) {
            float alone = input[i];
            kernels->elementwise->unary[kind](&alone, &alone, 1);
            REQUIRE(isnan(alone) || test_same_bits(&alone, &output[i], 1));
            REQUIRE(is_within(output[i], unary[kind].twin(input[i]), unary[kind].epsilons,
                              unary[kind].absolute));
        }
    }

    kernels->elementwise->elu(&(rn_elu_curve){3, 1.5f, 0.5f}, input, output, SAMPLES);
    for (size_t i = 0; i < SAMPLES; i++) {
        double exact = input[i] > 0 ? 3.0 * input[i] : 1.5 * expm1(input[i] / 2.0);
        REQUIRE(is_within(output[i], exact, 3, 2 * FLT_TRUE_MIN));
    }
}

static void functions_keep_their_error_bounds_at_any_position(void)
{
    test_each_table(check_unary);
}

static float binary_twin(size_t kind, float x, float y)
{
    bool has_nan = isnan(x) || isnan(y);
    const float results[RN_BINARY_COUNT] = {
        [RN_BINARY_ADD] = x + y,
        [RN_BINARY_SUB] = x - y,
        [RN_BINARY_MUL] = x * y,
        [RN_BINARY_DIV] = x / y,
        [RN_BINARY_MIN] = has_nan ? NAN : fminf(x, y),
        [RN_BINARY_MAX] = has_nan ? NAN : fmaxf(x, y),
        [RN_BINARY_PRELU] = x < 0 ? x * y : x,
    };
    return results[kind];
}

/* Few distinct values, so that comparisons meet equals. */
static rn_elements operand(size_t count, size_t step)
{
    static const float values[] = {NAN, INFINITY, 0.0f, -1.5f, 0.3f, 7.0f};

    size_t length = step ? count : 1;
    float *data = test_guarded_floats(length);
    for (size_t i = 0; i < length; i++) {
        data[i] = values[test_random_int(0, RN_COUNT_OF(values) - 1)];
    }
    return (rn_elements){data, step};
}

static float element(rn_elements source, size_t index)
{
    return ((const float *)source.data)[index * source.step];
}

static void check_pair(const rn_kernels *kernels, rn_elements left, rn_elements right, size_t count)
{
    float *output = test_guarded_floats(count);
    for (size_t kind = 0; kind < RN_BINARY_COUNT; kind++) {
        kernels->elementwise->binary[kind](left, right, output, count);
        for (size_t i = 0; i < count; i++) {
            float expected = binary_twin(kind, element(left, i), element(right, i));
            REQUIRE(test_is_close(output[i], expected, 0));
        }
    }

    uint8_t *answers = test_guarded(count);
    for (size_t kind = 0; kind < RN_COMPARE_COUNT; kind++) {
        kernels->elementwise->compare[kind](left, right, answers, count);
        kernels->elementwise->select(answers, left, right, output, count);

        for (size_t i = 0; i < count; i++) {
            float x = element(left, i);
            float y = element(right, i);
            const bool expected[RN_COMPARE_COUNT] = {x == y, x < y, x <= y};
            REQUIRE(answers[i] == expected[kind]);
            REQUIRE(test_same_bits(&output[i], expected[kind] ? &x : &y, 1));
        }
    }
}

static void check_pairs(const rn_kernels *kernels)
{
    for (size_t count = 1; count < 80; count++) {
        for (size_t steps = count > 1; steps < 4; steps++) {
            check_pair(kernels, operand(count, steps / 2), operand(count, steps % 2), count);
            test_release_guarded();
        }
    }
}

static void pairs_are_exact_with_either_side_uniform(void)
{
    test_each_table(check_pairs);
}

static void check_blends(const rn_kernels *kernels)
{
    const double weights[] = {0.3, -0.2, 0.7, 0.2};

    for (size_t length = 1; length < 50; length++) {
        size_t row_count = 1 + length % RN_COUNT_OF(weights);
        const float *rows = test_guarded_floats(row_count * length);
        float *output = test_guarded_floats(length);
        kernels->elementwise->blend(rows, weights, row_count, output, length);

        for (size_t i = 0; i < length; i++) {
            double sum = 0;
            for (size_t row = 0; row < row_count; row++) {
                sum += weights[row] * rows[row * length + i];
            }
            REQUIRE(test_is_close(output[i], sum, 4 * FLT_EPSILON));
        }
        test_release_guarded();
    }
}

static void a_blend_is_the_weighted_sum_of_its_rows(void)
{
    test_each_table(check_blends);
}

const test_case elementwise_checks[] = {
    TEST(a_blend_is_the_weighted_sum_of_its_rows),
    TEST(functions_keep_their_error_bounds_at_any_position),
    TEST(pairs_are_exact_with_either_side_uniform),
    {0},
};
