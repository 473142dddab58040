/* Quantizing, dequantizing, measuring and elementwise work on bytes, against the formulas. */
#include "ops/kernels/quantization.h"
#include "runtime/base/integer.h"
#include "tests/support/kernels.h"
#include "tests/support/quantization.h"

#include <math.h>
#include <string.h>

static void check_length(const rn_kernels *kernels, size_t count)
{
    const float specials[] = {NAN, INFINITY, -INFINITY, 1e30F, -0.0F};
    rn_quantization quantization = test_random_quantization();

    float *reals = test_guarded_floats(count);
    reals[test_random_int(0, (int64_t)count - 1)] = quantization.scale * 2.5F;
    reals[test_random_int(0, (int64_t)count - 1)] = specials[count % 5];

    uint8_t *bytes = test_guarded(count);
    float *restored = test_guarded_floats(count);
    rn_interval range = {0, 0};
    kernels->quantization->quantize(&quantization, reals, bytes, count);
    kernels->quantization->dequantize(&quantization, bytes, restored, count);
    kernels->quantization->measure(reals, count, &range);

    rn_interval expected = {0, 0};
    for (size_t i = 0; i < count; i++) {
        int level = test_round(&quantization, reals[i] / quantization.scale);
        REQUIRE(bytes[i] == (uint8_t)level);
        REQUIRE(restored[i] == (float)(level - quantization.zero_point) * quantization.scale);
        expected =
            (rn_interval){fminf(expected.lowest, reals[i]), fmaxf(expected.highest, reals[i])};
    }
    REQUIRE(range.lowest == expected.lowest && range.highest == expected.highest);
    test_release_guarded();
}

static void check_lengths(const rn_kernels *kernels)
{
    for (size_t count = 1; count < 150; count++) {
        check_length(kernels, count);
    }
}

static void levels_round_to_even_and_saturate(void)
{
    test_each_table(check_lengths);
}

static float plain_real(const rn_quantization *quantization, uint8_t byte)
{
    int level = test_level(byte, quantization->lowest < 0);
    return (float)(level - quantization->zero_point) * quantization->scale;
}

static void check_arithmetic(const rn_kernels *kernels)
{
    for (size_t count = 1; count < 150; count++) {
        rn_byte_arithmetic arithmetic = {test_random_quantization(), test_random_quantization(),
                                         test_random_quantization(), test_random_int(0, 1),
                                         test_random_int(0, 1)};
        size_t period = test_random_int(0, 2) > 0 ? (size_t)test_random_int(1, 40) : count;
        const uint8_t *left = test_random_bytes(count);
        const uint8_t *right = test_random_bytes(period);
        uint8_t *output = test_guarded(count);
        kernels->quantization->combine(&arithmetic, left, right, period, output, count);

        for (size_t i = 0; i < count; i++) {
            float x = plain_real(&arithmetic.left, left[i]);
            float y = plain_real(&arithmetic.right, right[i % period]);
            volatile float result = arithmetic.multiplies ? x * y : x + y;
            result = arithmetic.rectifies ? fmaxf(result, 0) : result;
            REQUIRE(output[i] ==
                    (uint8_t)test_round(&arithmetic.result, result / arithmetic.result.scale));
        }
        test_release_guarded();
    }
}

static void check_tables(const rn_kernels *kernels)
{
    for (size_t count = 1; count < 2 * RN_BYTE_LEVELS; count += 7) {
        const uint8_t *entries = test_random_bytes(RN_BYTE_LEVELS);
        uint8_t *bytes = test_guarded(count);
        for (size_t i = 0; i < count; i++) {
            bytes[i] = (uint8_t)(i * 37);
        }

        kernels->quantization->look_up(entries, bytes, bytes, count);
        for (size_t i = 0; i < count; i++) {
            REQUIRE(bytes[i] == entries[(uint8_t)(i * 37)]);
        }
        test_release_guarded();
    }
}

static void check_truncation(const rn_kernels *kernels)
{
    const float misfits[] = {NAN, -INFINITY, 40000};

    for (size_t count = 1; count < 150; count++) {
        float *reals = test_guarded_floats(count);
        for (size_t i = 0; i < count; i++) {
            reals[i] *= 400;
        }
        size_t fitting = (size_t)test_random_int(0, 2 * (int64_t)count);
        if (fitting < count) {
            reals[fitting] = misfits[count % 3];
        }
        fitting = RN_MIN(fitting, count);

        uint8_t *bytes = test_guarded(count);
        size_t done = kernels->quantization->truncate(reals, bytes, count);
        REQUIRE(done <= fitting && done + 2 * kernels->lanes > fitting);
        for (size_t i = 0; i < done; i++) {
            REQUIRE(bytes[i] == (uint8_t)(int32_t)reals[i]);
        }
        test_release_guarded();
    }
}

static void check_transposition(const rn_kernels *kernels, ptrdiff_t rows, ptrdiff_t columns)
{
    ptrdiff_t target_stride = columns + (test_random_int(0, 2) == 0);
    ptrdiff_t source_stride = rows + (test_random_int(0, 2) == 0);
    size_t target_count = (size_t)((rows - 1) * target_stride + columns);
    const uint8_t *source = test_random_bytes((size_t)((columns - 1) * source_stride + rows));

    uint8_t *expected = test_guarded(target_count);
    for (ptrdiff_t row = 0; row < rows; row++) {
        for (ptrdiff_t column = 0; column < columns; column++) {
            expected[row * target_stride + column] = source[column * source_stride + row];
        }
    }

    uint8_t *target = test_guarded(target_count);
    kernels->quantization->transpose(target, target_stride, source, source_stride, rows, columns);
    REQUIRE(memcmp(target, expected, target_count) == 0);
    test_release_guarded();
}

static void check_transpositions(const rn_kernels *kernels)
{
    for (ptrdiff_t side = 1; side < 140; side++) {
        check_transposition(kernels, side, test_random_int(1, 140));
        check_transposition(kernels, side, test_random_int(1, 5));
        check_transposition(kernels, test_random_int(1, 5), side);
    }
}

static void truncation_stops_short_of_what_does_not_fit(void)
{
    test_each_table(check_truncation);
}

static void bytes_are_transposed_and_the_gaps_left(void)
{
    test_each_table(check_transpositions);
}

static void arithmetic_on_bytes_has_the_bits_of_its_float_steps(void)
{
    test_each_table(check_arithmetic);
}

static void every_byte_finds_its_entry(void)
{
    test_each_table(check_tables);
}

const test_case quantization_checks[] = {
    TEST(levels_round_to_even_and_saturate),
    TEST(arithmetic_on_bytes_has_the_bits_of_its_float_steps),
    TEST(every_byte_finds_its_entry),
    TEST(truncation_stops_short_of_what_does_not_fit),
    TEST(bytes_are_transposed_and_the_gaps_left),
    {0},
};
