/* Exact conversion to and from narrow floating-point formats. */
#include "runtime/tensor/minifloat.h"

#include "runtime/base/integer.h"

#include <math.h>
#include <string.h>

enum {
    DOUBLE_MANTISSA_BITS = 52,
    DOUBLE_BIAS = 1023,
};

static int bias_of(rn_minifloat format)
{
    return (1 << (format.exponent_bits - 1)) - 1;
}

static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_MANTISSA_BITS;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

float rn_minifloat_decode(rn_minifloat format, uint32_t bits)
{
    uint32_t implicit_one = 1U << format.mantissa_bits;
    uint32_t top_exponent = (1U << format.exponent_bits) - 1;
    uint32_t mantissa = bits & (implicit_one - 1);
    uint32_t exponent = (bits >> format.mantissa_bits) & top_exponent;
    bool is_negative = (bits >> (format.mantissa_bits + format.exponent_bits)) & 1;

    float magnitude = mantissa == 0 ? INFINITY : NAN;
    if (exponent != top_exponent) {
        /* A subnormal has no implicit one, and the scale of the smallest normal. */
        uint32_t significand = exponent == 0 ? mantissa : implicit_one + mantissa;
        int scale = (int)RN_MAX(exponent, 1) - bias_of(format) - format.mantissa_bits;
        magnitude = (float)(significand * power_of_two(scale));
    }
    return is_negative ? -magnitude : magnitude;
}

static uint64_t shift_to_nearest_even(uint64_t value, int shift)
{
    uint64_t half = (uint64_t)1 << (shift - 1);
    uint64_t is_odd = (value >> shift) & 1;
    return (value + half - 1 + is_odd) >> shift;
}

uint32_t rn_minifloat_encode(rn_minifloat format, double value)
{
    uint32_t sign = signbit(value) ? 1U << (format.mantissa_bits + format.exponent_bits) : 0;
    uint32_t infinity = ((1U << format.exponent_bits) - 1) << format.mantissa_bits;
    if (isnan(value)) {
        return sign | infinity | 1U << (format.mantissa_bits - 1);
    }

    double magnitude = fabs(value);
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);

    uint64_t implicit_one = (uint64_t)1 << DOUBLE_MANTISSA_BITS;
    uint64_t significand = implicit_one | (bits & (implicit_one - 1));
    int exponent = (int)(bits >> DOUBLE_MANTISSA_BITS) - DOUBLE_BIAS + bias_of(format);

    /* Below the smallest normal, each step down costs one more bit of the significand. */
    int dropped = DOUBLE_MANTISSA_BITS - format.mantissa_bits + RN_MAX(1 - exponent, 0);
    uint64_t rounded = shift_to_nearest_even(significand, RN_MIN(dropped, 63));

    /* The implicit one, and any carry from rounding, land in the exponent field. */
    uint64_t encoded = ((uint64_t)RN_MAX(exponent - 1, 0) << format.mantissa_bits) + rounded;
    return sign | (uint32_t)RN_MIN(encoded, infinity);
}
