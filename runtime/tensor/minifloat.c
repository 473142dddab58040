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
    return (1 << (format.exponent_bits - 1)) - (format.kind != RN_MINIFLOAT_UNSIGNED_ZERO);
}

static uint32_t sign_bit_of(rn_minifloat format)
{
    return 1U << (format.mantissa_bits + format.exponent_bits);
}

/* The bits of the largest number. In IEEE 754, the next pattern is infinity. */
static uint32_t largest_of(rn_minifloat format)
{
    uint32_t all_ones = sign_bit_of(format) - 1;

    switch (format.kind) {
    case RN_MINIFLOAT_IEEE:
        return all_ones - (1U << format.mantissa_bits);
    case RN_MINIFLOAT_FINITE:
    case RN_MINIFLOAT_POWER:
        return all_ones - 1;
    default:
        return all_ones;
    }
}

static uint32_t nan_of(rn_minifloat format, uint32_t sign)
{
    switch (format.kind) {
    case RN_MINIFLOAT_IEEE:
        return sign | (largest_of(format) + 1) | 1U << (format.mantissa_bits - 1);
    case RN_MINIFLOAT_UNSIGNED_ZERO:
        return sign_bit_of(format);
    case RN_MINIFLOAT_ONLY_NUMBERS:
        return 0;
    default:
        return sign | (largest_of(format) + 1);
    }
}

static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_MANTISSA_BITS;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

static float decode_magnitude(rn_minifloat format, uint32_t bits)
{
    if (bits > largest_of(format)) {
        return format.kind == RN_MINIFLOAT_IEEE && bits == largest_of(format) + 1 ? INFINITY : NAN;
    }
    if (format.kind == RN_MINIFLOAT_POWER) {
        return (float)power_of_two((int)bits - bias_of(format));
    }

    uint32_t implicit_one = 1U << format.mantissa_bits;
    uint32_t mantissa = bits & (implicit_one - 1);
    uint32_t exponent = bits >> format.mantissa_bits;

    /* A subnormal has no implicit one, and the scale of the smallest normal. */
    uint32_t significand = exponent == 0 ? mantissa : implicit_one + mantissa;
    int scale = (int)RN_MAX(exponent, 1) - bias_of(format) - format.mantissa_bits;
    return (float)(significand * power_of_two(scale));
}

float rn_minifloat_decode(rn_minifloat format, uint32_t bits)
{
    uint32_t sign_bit = sign_bit_of(format);
    if (format.kind == RN_MINIFLOAT_UNSIGNED_ZERO && bits == sign_bit) {
        return NAN;
    }

    float magnitude = decode_magnitude(format, bits & (sign_bit - 1));
    return (bits & sign_bit) != 0 ? -magnitude : magnitude;
}

static uint64_t shift_to_nearest_even(uint64_t value, int shift)
{
    uint64_t half = (uint64_t)1 << (shift - 1);
    uint64_t is_odd = (value >> shift) & 1;
    return (value + half - 1 + is_odd) >> shift;
}

/* Rounds as if the exponent's field had no end. */
static uint64_t encode_magnitude(rn_minifloat format, double magnitude)
{
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);

    uint64_t implicit_one = (uint64_t)1 << DOUBLE_MANTISSA_BITS;
    uint64_t significand = implicit_one | (bits & (implicit_one - 1));
    int exponent = (int)(bits >> DOUBLE_MANTISSA_BITS) - DOUBLE_BIAS + bias_of(format);

    /* Below the smallest normal, each step down costs one more bit of the significand. */
    int dropped = DOUBLE_MANTISSA_BITS - format.mantissa_bits + RN_MAX(1 - exponent, 0);
    uint64_t rounded = shift_to_nearest_even(significand, RN_MIN(dropped, 63));

    /* The implicit one, and any carry from rounding, land in the exponent field. */
    return ((uint64_t)RN_MAX(exponent - 1, 0) << format.mantissa_bits) + rounded;
}

static uint32_t encode_power(rn_minifloat format, double magnitude, rn_rounding rounding)
{
    uint32_t largest = largest_of(format);
    bool is_too_small = magnitude < power_of_two(-bias_of(format));
    if (is_too_small || magnitude > power_of_two((int)largest - bias_of(format))) {
        uint32_t nearest = is_too_small ? 0 : largest;
        return rounding.saturate ? nearest : nan_of(format, 0);
    }

    int below = ilogb(magnitude);
    double ratio = magnitude / power_of_two(below);
    bool goes_up = (rounding.round_mode == RN_ROUND_UP && ratio > 1) ||
                   (rounding.round_mode == RN_ROUND_NEAREST && ratio >= 1.5);
    return (uint32_t)(below + goes_up + bias_of(format));
}

uint32_t rn_minifloat_encode(rn_minifloat format, double value, rn_rounding rounding)
{
    if (format.kind == RN_MINIFLOAT_POWER) {
        return isnan(value) ? nan_of(format, 0) : encode_power(format, fabs(value), rounding);
    }

    uint32_t sign = signbit(value) ? sign_bit_of(format) : 0;
    if (isnan(value)) {
        return nan_of(format, sign);
    }

    uint32_t largest = largest_of(format);
    uint64_t bits = encode_magnitude(format, fabs(value));
    if (bits <= largest) {
        return bits == 0 && format.kind == RN_MINIFLOAT_UNSIGNED_ZERO ? 0 : sign | (uint32_t)bits;
    }
    if (rounding.saturate || format.kind == RN_MINIFLOAT_ONLY_NUMBERS) {
        return sign | largest;
    }
    return format.kind == RN_MINIFLOAT_IEEE ? sign | (largest + 1) : nan_of(format, sign);
}
