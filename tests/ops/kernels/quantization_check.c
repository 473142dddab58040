/* Quantizing, dequantizing and measuring, against the formulas. */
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

const test_case quantization_checks[] = {
    TEST(levels_round_to_even_and_saturate),
    {0},
};
