/* The softmax and normalization kernels against plain loops in double precision. */
#include "ops/kernels/norm.h"
#include "runtime/base/integer.h"
#include "tests/support/kernels.h"

#include <float.h>
#include <math.h>

static const size_t lengths[] = {1, 2, 7, 8, 9, 31, 32, 33, 100, 1024, 1031, 50000};

/* The bound that the kernels' header states again and again, in units of FLT_EPSILON. */
#define BOUND 20.0

static void check_softmax_of(const float *input, const float *output, size_t length, size_t stride,
                             bool takes_log)
{
    double largest = -INFINITY;
    double sum = 0;
    for (size_t j = 0; j < length; j++) {
        largest = fmax(largest, input[j * stride]);
        sum += exp((double)input[j * stride]);
    }

    for (size_t j = 0; j < length; j++) {
        double depth = largest - input[j * stride];
        double logarithm = input[j * stride] - log(sum);
        double epsilons = takes_log ? BOUND + depth : (BOUND + depth / 2) * exp(logarithm);
        REQUIRE(test_is_close(output[j * stride], takes_log ? logarithm : exp(logarithm),
                              epsilons * FLT_EPSILON));
    }
}

static void check_softmax(const rn_kernels *kernels)
{
    for (size_t i = 0; i < 2 * RN_COUNT_OF(lengths); i++) {
        size_t length = lengths[i / 2];
        size_t count = (size_t)test_random_int(1, length > 2000 ? 2 : 20);
        bool takes_log = i % 2;

        float *input = test_guarded_floats(length * count);
        float *output = test_guarded_floats(length * count);
        double spread = test_random_real(0, 30);
        for (size_t j = 0; j < length * count; j++) {
            input[j] = (float)(200 + input[j] * spread);
        }

        kernels->norm->softmax_row(input, output, length * count, takes_log);
        check_softmax_of(input, output, length * count, 1, takes_log);

        kernels->norm->softmax_columns(input, output, length, count, count, takes_log);
        for (size_t column = 0; column < count; column++) {
            check_softmax_of(input + column, output + column, length, count, takes_log);
        }
        test_release_guarded();
    }
}

static void softmax_keeps_its_error_bounds(void)
{
    test_each_table(check_softmax);
}

static void check_moments(const rn_kernels *kernels)
{
    for (size_t i = 0; i < 2 * RN_COUNT_OF(lengths); i++) {
        size_t length = lengths[i / 2];
        float *input = test_guarded_floats(length);

        double mean = 0;
        for (size_t j = 0; j < length; j++) {
            input[j] += i % 2 ? 1e4f : 0;
            mean += input[j] / (double)length;
        }

        double variance = 0;
        for (size_t j = 0; j < length; j++) {
            variance += pow(input[j] - mean, 2) / (double)length;
        }

        rn_moments moments;
        kernels->norm->moments(input, length, 1, &moments);
        CU_ASSERT(test_is_close(moments.mean, mean, (fabs(mean) + 2 * BOUND) * FLT_EPSILON));
        CU_ASSERT(test_is_close(moments.variance, variance, BOUND * FLT_EPSILON * variance));

        double square = variance + mean * mean;
        CU_ASSERT(test_is_close(kernels->norm->mean_square(input, length), square,
                                BOUND * FLT_EPSILON * square));
    }
}

static void moments_keep_their_error_bounds_about_a_large_mean(void)
{
    test_each_table(check_moments);
}

static void check_rows_together(const rn_kernels *kernels)
{
    for (size_t count = 1; count <= RN_MOST_MEASURED_ROWS; count++) {
        size_t length = (size_t)test_random_int(1, 100);
        const float *input = test_guarded_floats(count * length);
        rn_moments *together = test_guarded(count * sizeof *together);
        kernels->norm->moments(input, length, count, together);

        for (size_t row = 0; row < count; row++) {
            rn_moments alone;
            kernels->norm->moments(input + row * length, length, 1, &alone);
            REQUIRE(alone.mean == together[row].mean && alone.variance == together[row].variance);
        }
        test_release_guarded();
    }
}

static void a_row_has_the_same_moments_among_others(void)
{
    test_each_table(check_rows_together);
}

static void check_maps(const rn_kernels *kernels)
{
    const double tolerance = 4 * FLT_EPSILON;

    for (size_t length = 1; length < 40; length++) {
        const float *x = test_guarded_floats(length);
        const float *means = test_guarded_floats(length);
        const float *scales = test_guarded_floats(length);
        const float *biases = test_guarded_floats(length);
        float *results[4];
        for (size_t i = 0; i < RN_COUNT_OF(results); i++) {
            results[i] = test_guarded_floats(length);
        }

        kernels->norm->affine((rn_affine){0.5f, 0.75f, -1}, x, results[0], length);
        kernels->norm->normalize(0.5f, 0.75f, scales, NULL, x, results[1], length);
        kernels->norm->normalize(0.5f, 0.75f, scales, biases, x, results[2], length);
        kernels->norm->affine_each(means, scales, biases, x, results[3], length);

        for (size_t j = 0; j < length; j++) {
            double normal = (x[j] - 0.5) * 0.75;
            const double expected[] = {normal - 1, normal * scales[j],
                                       normal * scales[j] + biases[j],
                                       ((double)x[j] - means[j]) * scales[j] + biases[j]};
            for (size_t i = 0; i < RN_COUNT_OF(results); i++) {
                REQUIRE(test_is_close(results[i][j], expected[i], tolerance));
            }
        }
        test_release_guarded();
    }
}

static void affine_maps_follow_their_formulas(void)
{
    test_each_table(check_maps);
}

const test_case norm_checks[] = {
    TEST(softmax_keeps_its_error_bounds),
    TEST(moments_keep_their_error_bounds_about_a_large_mean),
    TEST(a_row_has_the_same_moments_among_others),
    TEST(affine_maps_follow_their_formulas),
    {0},
};
