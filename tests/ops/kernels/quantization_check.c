/* Quantizing, dequantizing, measuring and elementwise work on bytes, against the formulas. */
#include "ops/kernels/quantization.h"
#include "tests/support/kernels.h"
#include "tests/support/quantization.h"

#include <math.h>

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
        size_t step = (size_t)test_random_int(0, 1);
        const uint8_t *left = test_random_bytes(count);
        const uint8_t *right = test_random_bytes(step > 0 ? count : 1);
        uint8_t *output = test_guarded(count);
        kernels->quantization->combine(&arithmetic, left, right, step, output, count);

        for (size_t i = 0; i < count; i++) {
            float x = plain_real(&arithmetic.left, left[i]);
            float y = plain_real(&arithmetic.right, right[i * step]);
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
    {0},
};
