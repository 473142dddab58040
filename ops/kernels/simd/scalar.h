/* The vector layer in plain C, one lane wide. It defines what every other layer must do. */
#ifndef RN_KERNELS_SIMD_SCALAR_H
#define RN_KERNELS_SIMD_SCALAR_H

#include "runtime/base/half.h"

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

/* The float with no fraction whose sign and biased exponent are the nine lowest bits of x. */
VEC_INLINE vec vec_exponent_from_bits(vec x)
{
    return float_from_bits(bits_of_float(x) << 23);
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

/* Lanes 0, 2, 4 and so on of the two vectors, laid end to end. */
VEC_INLINE vec vec_even_lanes(vec first, vec second)
{
    (void)second;
    return first;
}

/* The lanes of `left` and `right` in turn, across two vectors. */
VEC_INLINE void vec_zip(vec left, vec right, vec zipped[2])
{
    zipped[0] = left;
    zipped[1] = right;
}

/* quads[i] has lane i of every four in all of those four. */
VEC_INLINE void vec_splat_quads(vec x, vec quads[4])
{
    quads[0] = x;
    quads[1] = x;
    quads[2] = x;
    quads[3] = x;
}

/* Transposes a square of floats in place. */
VEC_INLINE void vec_transpose(vec rows[VEC_LANES])
{
    (void)rows;
}

/* Lanes of 32-bit integers, whose arithmetic wraps. */
typedef uint32_t vec_int;

/* These two keep the bits, so integers are loaded and stored as floats. */
VEC_INLINE vec_int vec_as_int(vec x)
{
    return bits_of_float(x);
}

VEC_INLINE vec vec_as_float(vec_int x)
{
    return float_from_bits(x);
}

/* These two keep the number, which is signed. A float is within range, and rounds to even. */
VEC_INLINE vec_int vec_to_int(vec x)
{
    return (uint32_t)(int32_t)nearbyintf(x);
}

VEC_INLINE vec vec_to_float(vec_int x)
{
    return (float)(int32_t)x;
}

/* Like vec_to_int, but it rounds towards zero. */
VEC_INLINE vec_int vec_truncate(vec x)
{
    return (uint32_t)(int32_t)x;
}

VEC_INLINE vec_int vec_int_splat(uint32_t value)
{
    return value;
}

VEC_INLINE vec_int vec_int_add(vec_int left, vec_int right)
{
    return left + right;
}

VEC_INLINE vec_int vec_int_sub(vec_int left, vec_int right)
{
    return left - right;
}

VEC_INLINE vec_int vec_int_mul(vec_int left, vec_int right)
{
    return left * right;
}

VEC_INLINE vec_int vec_int_and(vec_int left, vec_int right)
{
    return left & right;
}

VEC_INLINE vec_int vec_int_xor(vec_int left, vec_int right)
{
    return left ^ right;
}

/* Shifts in zeros. `bits` is from 0 to 31. */
VEC_INLINE vec_int vec_int_shift_right(vec_int x, int bits)
{
    return x >> bits;
}

VEC_INLINE vec_int vec_int_shift_left(vec_int x, int bits)
{
    return x << bits;
}

/* Shifts in copies of the top bit. */
VEC_INLINE vec_int vec_int_shift_right_signed(vec_int x, int bits)
{
    return (uint32_t)((int32_t)x >> bits);
}

/* One float16 to a lane. */
VEC_INLINE vec vec_load_halves(const uint16_t *source)
{
    return rn_half_value(*source);
}

/* One unsigned byte to a lane. */
VEC_INLINE vec_int vec_load_bytes(const uint8_t *source)
{
    return *source;
}

/* The low byte of each lane. */
VEC_INLINE void vec_store_bytes(uint8_t *target, vec_int x)
{
    *target = (uint8_t)x;
}

/* The same for two vectors, whose numbers fit 16 signed bits. */
VEC_INLINE void vec_store_bytes_of_two(uint8_t *target, vec_int first, vec_int second)
{
    target[0] = (uint8_t)first;
    target[1] = (uint8_t)second;
}

/* A lane has two *shorts* of 16 bits, the low one first. Each gets one unsigned byte. */
VEC_INLINE vec_int vec_load_bytes_as_shorts(const uint8_t *source)
{
    return source[0] | (uint32_t)source[1] << 16;
}

/* The same for two vectors, whose low and high shorts come from two arrays. */
VEC_INLINE void vec_load_byte_pairs(const uint8_t *low, const uint8_t *high, vec_int pairs[2])
{
    pairs[0] = low[0] | (uint32_t)high[0] << 16;
    pairs[1] = low[1] | (uint32_t)high[1] << 16;
}

/* Each short becomes the number that its high byte holds. */
VEC_INLINE vec_int vec_high_bytes(vec_int x, bool is_signed)
{
    uint16_t low = is_signed ? (uint16_t)(int8_t)(x >> 8) : (uint8_t)(x >> 8);
    uint16_t high = is_signed ? (uint16_t)(int8_t)(x >> 24) : (uint8_t)(x >> 24);
    return low | (uint32_t)high << 16;
}

/* Adds the two products of a lane's signed shorts to its sum. */
VEC_INLINE vec_int vec_dot_shorts(vec_int sums, vec_int left, vec_int right)
{
    return sums + (uint32_t)((int16_t)left * (int16_t)right) +
           (uint32_t)((int16_t)(left >> 16) * (int16_t)(right >> 16));
}

/* Of each of the four unsigned bytes of a lane. */
VEC_INLINE vec_int vec_max_bytes(vec_int left, vec_int right)
{
    vec_int largest = 0;
    VEC_UNROLL
    for (int shift = 0; shift < 32; shift += 8) {
        uint32_t mask = (uint32_t)UINT8_MAX << shift;
        largest |= RN_MAX(left & mask, right & mask);
    }
    return largest;
}

/* A table of 256 bytes, whose entries must outlive it. */
typedef struct {
    const uint8_t *entries;
} vec_table;

VEC_INLINE void vec_table_load(vec_table *table, const uint8_t *entries)
{
    table->entries = entries;
}

/* Replaces each of the four bytes of a lane by its entry. */
VEC_INLINE vec_int vec_look_up(const vec_table *table, vec_int bytes)
{
    vec_int found = 0;
    VEC_UNROLL
    for (int shift = 0; shift < 32; shift += 8) {
        found |= (uint32_t)table->entries[(uint8_t)(bytes >> shift)] << shift;
    }
    return found;
}

/*
 * Adds the four products of a lane's bytes to its sum. Where VEC_DOT_SATURATES is true, the first
 * two products, and the last two, must add up to what 16 signed bits hold.
 */
#define VEC_DOT_SATURATES false

VEC_INLINE vec_int vec_dot(vec_int sums, vec_int unsigned_bytes, vec_int signed_bytes)
{
    VEC_UNROLL
    for (int shift = 0; shift < 32; shift += 8) {
        sums += (uint32_t)((uint8_t)(unsigned_bytes >> shift) * (int8_t)(signed_bytes >> shift));
    }
    return sums;
}

#endif
