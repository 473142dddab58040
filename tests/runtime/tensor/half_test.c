/* The short cuts between f16 and f32, against the general code for narrow floats. */
#include "runtime/tensor/dtype.h"
#include "runtime/tensor/minifloat.h"
#include "tests/support/kernels.h"

#include <math.h>
#include <string.h>

static const rn_minifloat half = {.exponent_bits = 5, .mantissa_bits = 10};

static void every_half_widens_alike(void)
{
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        float expected = rn_minifloat_decode(half, bits);
        float actual = 0;
        rn_convert(&actual, RN_F32, &(uint16_t){(uint16_t)bits}, RN_F16, 1);
        REQUIRE(test_same_bits(&actual, &expected, 1));
    }
}

static void floats_at_and_beside_every_tie_narrow_alike(void)
{
    const uint32_t half_step = 1 << 12;

    for (uint64_t tie = 0; tie <= UINT32_MAX; tie += half_step) {
        for (int nudge = -1; nudge <= 1; nudge++) {
            uint32_t bits = (uint32_t)tie + (uint32_t)nudge;
            float value = 0;
            memcpy(&value, &bits, sizeof value);

            uint16_t actual = 0;
            rn_convert(&actual, RN_F16, &value, RN_F32, 1);
            REQUIRE(actual == rn_minifloat_encode(half, value, (rn_rounding){0}));
        }
    }
}

/* Whole arrays take the processor's instructions, which keep more of a NaN than the rest does. */
static void arrays_convert_as_their_elements_do(void)
{
    enum {
        COUNT = 19
    };

    for (uint32_t first = 0; first <= UINT16_MAX; first += COUNT) {
        uint16_t halves[COUNT];
        float floats[COUNT];
        for (uint32_t i = 0; i < COUNT; i++) {
            halves[i] = (uint16_t)(first + i);
        }

        rn_convert(floats, RN_F32, halves, RN_F16, COUNT);
        for (uint32_t i = 0; i < COUNT; i++) {
            float expected = rn_minifloat_decode(half, halves[i]);
            REQUIRE(isnan(expected) ? isnan(floats[i]) : test_same_bits(&floats[i], &expected, 1));
            floats[i] =
                isnan(expected) ? 1e9f : (expected + rn_minifloat_decode(half, halves[i] ^ 1U)) / 2;
        }

        rn_convert(halves, RN_F16, floats, RN_F32, COUNT);
        for (uint32_t i = 0; i < COUNT; i++) {
            REQUIRE(isnan(floats[i]) ||
                    halves[i] == rn_minifloat_encode(half, floats[i], (rn_rounding){0}));
        }
    }
}

const test_case test_cases[] = {
    TEST(every_half_widens_alike),
    TEST(floats_at_and_beside_every_tie_narrow_alike),
    TEST(arrays_convert_as_their_elements_do),
    {0},
};
