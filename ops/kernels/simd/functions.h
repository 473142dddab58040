/*
 * Elementary functions on vectors. Each passes NaN on and has C's value at infinities and zeros.
 *
 * The bounds are on relative error, in units of FLT_EPSILON (1.2e-7), wherever the result is a
 * normal number. The polynomials are minimax fits, highest power first.
 */
#ifndef RN_KERNELS_SIMD_FUNCTIONS_H
#define RN_KERNELS_SIMD_FUNCTIONS_H

#include "ops/kernels/simd/simd.h"

#include <float.h>
#include <math.h>

/* ln 2 in two parts. The first has so few bits that its product with an exponent is exact. */
#define VEC_LN2_HIGH 0.693359375f
#define VEC_LN2_LOW (-2.12194440e-4f)

VEC_INLINE vec vec_polynomial(vec x, const float *coefficients, size_t count)
{
    vec sum = vec_splat(coefficients[0]);
    VEC_UNROLL
    for (size_t i = 1; i < count; i++) {
        sum = vec_fma(sum, x, vec_splat(coefficients[i]));
    }
    return sum;
}

/* e^x is e^rest * 2^power. The scale is 2^power, for powers from -127 (zero) to 128 (infinity). */
typedef struct {
    vec rest;
    vec power;
    vec scale;
} vec_exp_parts;

VEC_INLINE vec_exp_parts vec_exp_split(vec x)
{
    vec rounder = vec_splat(VEC_EXPONENT_ROUNDER);
    vec biased = vec_fma(x, vec_splat((float)M_LOG2E), rounder);
    vec power = vec_sub(biased, rounder);

    vec rest = vec_fma(power, vec_splat(-VEC_LN2_HIGH), x);
    rest = vec_fma(power, vec_splat(-VEC_LN2_LOW), rest);
    return (vec_exp_parts){rest, power, vec_exponent_from_bits(biased)};
}

/* e^rest, for a rest of at most ln 2 / 2 in size. */
static const float vec_exp_series[] = {0.00138825329f, 0.00836654473f, 0.0416672006f, 0.166665435f,
                                       0.49999997f,    1.0f,           1.0f};

/* e^rest - 1, whose largest term is added last. */
VEC_INLINE vec vec_exp_excess(vec rest)
{
    vec curve = vec_polynomial(rest, vec_exp_series, RN_COUNT_OF(vec_exp_series) - 2);
    return vec_fma(curve, vec_mul(rest, rest), rest);
}

/* Within 1.5. Overflows to infinity, and underflows through the denormals. */
VEC_INLINE vec vec_exp(vec x)
{
    /* This gives the same bits as the general way, while 2^power and the result are normal. */
    if (!vec_mask_any(vec_less(vec_splat(86.0f), vec_abs(x)))) {
        vec_exp_parts near = vec_exp_split(x);
        return vec_fma(vec_exp_excess(near.rest), near.scale, near.scale);
    }

    vec_exp_parts parts = vec_exp_split(vec_clamp(x, vec_splat(-105.0f), vec_splat(89.0f)));

    /* At either end of the range, 2^power is not itself a float, but its two factors are. */
    vec half = vec_floor(vec_mul(parts.power, vec_splat(0.5f)));
    vec scale = vec_pow2(half);
    return vec_mul(vec_fma(vec_exp_excess(parts.rest), scale, scale),
                   vec_pow2(vec_sub(parts.power, half)));
}

/* A faster e^x for x <= 0, within 1.5. Results below FLT_MIN may come out as zero. */
VEC_INLINE vec vec_exp_nonpositive(vec x)
{
    vec_exp_parts parts = vec_exp_split(vec_max(vec_splat(-88.0f), x));
    return vec_fma(vec_exp_excess(parts.rest), parts.scale, parts.scale);
}

/* e^x - 1 for x <= 0, without the cancellation near zero. */
VEC_INLINE vec vec_expm1_nonpositive(vec x)
{
    vec_exp_parts parts = vec_exp_split(vec_max(vec_splat(-20.0f), x));
    return vec_fma(vec_exp_excess(parts.rest), parts.scale, vec_sub(parts.scale, vec_splat(1.0f)));
}

/* 1 + e^x, within 1.5. It is infinite from 88.4 on, a little early. */
VEC_INLINE vec vec_one_plus_exp(vec x)
{
    vec_exp_parts parts = vec_exp_split(vec_clamp(x, vec_splat(-20.0f), vec_splat(89.0f)));
    vec growth = vec_polynomial(parts.rest, vec_exp_series, RN_COUNT_OF(vec_exp_series));
    return vec_fma(growth, parts.scale, vec_splat(1.0f));
}

/* Within 1.5, for denormal arguments too. */
VEC_INLINE vec vec_log(vec x)
{
    static const float coefficients[] = {-0.0762233213f, 0.129049793f,  -0.132430285f,
                                         0.141817376f,   -0.166090667f, 0.200019777f,
                                         -0.250015825f,  0.333333254f,  -0.499999881f};
    vec one = vec_splat(1.0f);

    vec_mask denormal = vec_less(x, vec_splat(FLT_MIN));
    vec normal = vec_select(denormal, vec_mul(x, vec_splat(0x1p23f)), x);
    vec power = vec_sub(vec_exponent(normal), vec_select(denormal, vec_splat(23.0f), vec_zero()));

    /* Centre the mantissa on 1, so that nothing cancels for arguments just below 1. */
    vec mantissa = vec_mantissa(normal);
    vec_mask large = vec_less(vec_splat((float)M_SQRT2), mantissa);
    vec rest = vec_sub(vec_select(large, vec_mul(mantissa, vec_splat(0.5f)), mantissa), one);
    power = vec_select(large, vec_add(power, one), power);

    vec curve = vec_polynomial(rest, coefficients, RN_COUNT_OF(coefficients));
    vec small = vec_fma(curve, vec_mul(rest, rest), vec_mul(power, vec_splat(VEC_LN2_LOW)));
    vec result = vec_fma(power, vec_splat(VEC_LN2_HIGH), vec_add(small, rest));

    result = vec_select(vec_less(x, vec_splat(INFINITY)), result, x);
    result = vec_select(vec_equal(x, vec_zero()), vec_splat(-INFINITY), result);
    return vec_select(vec_less(x, vec_zero()), vec_splat(NAN), result);
}

/* Within 2. Never beyond 1 in size. */
VEC_INLINE vec vec_tanh(vec x)
{
    vec less_one = vec_expm1_nonpositive(vec_mul(vec_abs(x), vec_splat(-2.0f)));
    return vec_copysign(vec_div(less_one, vec_add(less_one, vec_splat(2.0f))), x);
}

/* Within 2, all along the negative tail. Results below FLT_MIN may come out as zero. */
VEC_INLINE vec vec_sigmoid(vec x)
{
    return vec_div(vec_splat(1.0f), vec_one_plus_exp(vec_neg(x)));
}

/*
 * log(1 - erf |x|), which is nearly a parabola, so that one polynomial serves every x. It is fitted
 * for the error that it causes in erf, and only falls steeply enough once erf has reached 1.
 */
VEC_INLINE vec vec_log_erfc(vec x)
{
    static const float coefficients[] = {
        -5.25378425e-07f, 1.28638058e-05f, -0.000123575752f, 0.000620830979f, -0.00161218329f,
        8.40791909e-05f,  0.0192022733f,   -0.102792256f,    -0.636617839f,   -1.12837923f};
    vec size = vec_abs(x);
    return vec_mul(size, vec_polynomial(size, coefficients, RN_COUNT_OF(coefficients)));
}

/* Within 2. Never beyond 1 in size. */
VEC_INLINE vec vec_erf(vec x)
{
    return vec_copysign(vec_expm1_nonpositive(vec_log_erfc(x)), x);
}

#endif
