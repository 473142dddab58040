/* The vector layer in plain C, one lane wide. It defines what every other layer must do. */
#ifndef RN_KERNELS_SIMD_SCALAR_H
#define RN_KERNELS_SIMD_SCALAR_H

#include <math.h>
#include <string.h>

#define VEC_ISA RN_ISA_SCALAR

enum {
    VEC_LANES = 1,

    /* The rows of a product's tallest tile, which is two vectors wide. */
    VEC_TILE_ROWS = 6,
};

/* Lists the tiles of more than six rows, as TILE(rows, vectors). */
#define VEC_TALL_TILES(TILE)

typedef float vec;
typedef bool vec_mask;

VEC_INLINE uint32_t bits_of_float(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

VEC_INLINE float float_from_bits(uint32_t bits)
{
    float value = 0.0f;
    memcpy(&value, &bits, sizeof value);
    return value;
}

VEC_INLINE vec vec_zero(void)
{
    return 0.0f;
}

VEC_INLINE vec vec_splat(float value)
{
    return value;
}

/* Here and below, `count` is from 0 to VEC_LANES. */
VEC_INLINE vec_mask vec_first_lanes(size_t count)
{
    return count > 0;
}

/* Needs no alignment at all, not even a float's. */
VEC_INLINE vec vec_load(const void *source)
{
    float value = 0.0f;
    memcpy(&value, source, sizeof value);
    return value;
}

VEC_INLINE void vec_store(float *target, vec value)
{
    *target = value;
}

/* These touch only the first `count` floats. The other lanes load as zero. */
VEC_INLINE vec vec_load_partial(const void *source, size_t count)
{
    return count > 0 ? vec_load(source) : 0.0f;
}

VEC_INLINE void vec_store_partial(float *target, vec value, size_t count)
{
    if (count > 0) {
        *target = value;
    }
}

VEC_INLINE vec vec_add(vec left, vec right)
{
    return left + right;
}

VEC_INLINE vec vec_sub(vec left, vec right)
{
    return left - right;
}

VEC_INLINE vec vec_mul(vec left, vec right)
{
    return left * right;
}

VEC_INLINE vec vec_div(vec left, vec right)
{
    return left / right;
}

/* left * right + addend, rounded once where the hardware can. */
VEC_INLINE vec vec_fma(vec left, vec right, vec addend)
{
#ifdef FP_FAST_FMAF
    return fmaf(left, right, addend);
#else
    return left * right + addend;
#endif
}

VEC_INLINE vec vec_sqrt(vec x)
{
    return sqrtf(x);
}

/* These two give `right` when either operand is NaN, or when both are zero. */
VEC_INLINE vec vec_min(vec left, vec right)
{
    return left < right ? left : right;
}

VEC_INLINE vec vec_max(vec left, vec right)
{
    return left > right ? left : right;
}

VEC_INLINE vec vec_abs(vec x)
{
    return fabsf(x);
}

VEC_INLINE vec vec_neg(vec x)
{
    return -x;
}

VEC_INLINE vec vec_copysign(vec magnitude, vec sign)
{
    return copysignf(magnitude, sign);
}

VEC_INLINE vec vec_floor(vec x)
{
    return floorf(x);
}

VEC_INLINE vec vec_ceil(vec x)
{
    return ceilf(x);
}

/* Halves go to the even neighbour. */
VEC_INLINE vec vec_round(vec x)
{
    return rintf(x);
}

/* Comparisons with NaN are false. */
VEC_INLINE vec_mask vec_less(vec left, vec right)
{
    return left < right;
}

VEC_INLINE vec_mask vec_less_equal(vec left, vec right)
{
    return left <= right;
}

VEC_INLINE vec_mask vec_equal(vec left, vec right)
{
    return left == right;
}

VEC_INLINE vec_mask vec_is_nan(vec x)
{
    return isnan(x);
}

VEC_INLINE vec_mask vec_mask_and(vec_mask left, vec_mask right)
{
    return left && right;
}

VEC_INLINE vec_mask vec_mask_or(vec_mask left, vec_mask right)
{
    return left || right;
}

VEC_INLINE bool vec_mask_any(vec_mask mask)
{
    return mask;
}

VEC_INLINE vec vec_select(vec_mask mask, vec if_set, vec if_clear)
{
    return mask ? if_set : if_clear;
}

/* Across the lanes, in a fixed order. Only the sum is sure to pass a NaN on. */
VEC_INLINE float vec_reduce_sum(vec x)
{
    return x;
}

VEC_INLINE float vec_reduce_min(vec x)
{
    return x;
}

VEC_INLINE float vec_reduce_max(vec x)
{
    return x;
}

/* 2 to the power of a whole number from -126 to 127. -127 gives zero. */
VEC_INLINE vec vec_pow2(vec n)
{
    /* The sum's low bits hold the biased exponent. */
    return float_from_bits(bits_of_float(n + (0x1.8p23f + 127.0f)) << 23);
}

/* A positive normal number is its mantissa, in [1, 2), times 2 to the power of its exponent. */
VEC_INLINE vec vec_exponent(vec x)
{
    return (float)(bits_of_float(x) >> 23) - 127.0f;
}

VEC_INLINE vec vec_mantissa(vec x)
{
    return float_from_bits((bits_of_float(x) & 0x7fffff) | bits_of_float(1.0f));
}

/* Transposes a square of floats in place. */
VEC_INLINE void vec_transpose(vec rows[VEC_LANES])
{
    (void)rows;
}

#endif
