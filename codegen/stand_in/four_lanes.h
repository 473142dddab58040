/*
 * A vector layer of four lanes, on the compiler's own vectors. ops/kernels/simd/scalar.h states
 * what each operation means.
 *
 * NEON and WebAssembly have four lanes too, and so the same packed weights. With this layer, any
 * machine can fold, pack and rehearse a model for them. It is never part of a compiled model.
 */
#ifndef RN_STAND_IN_FOUR_LANES_H
#define RN_STAND_IN_FOUR_LANES_H

#include "runtime/base/half.h"

#include <math.h>
#include <string.h>

#define VEC_ISA RN_ISA_SCALAR

enum {
    VEC_LANES = 4,
    VEC_TILE_ROWS = 6,
};

#define VEC_TALL_TILES(TILE)
#define VEC_DOT_SATURATES false

typedef float vec __attribute__((vector_size(16)));
typedef uint32_t vec_int __attribute__((vector_size(16)));
typedef int32_t vec_mask __attribute__((vector_size(16)));

/* Speed matters little here, and inlining these into unrolled tiles is slow to compile. */
#define PLAIN static __attribute__((noinline, unused))

/* Returns a vector whose lane `i` is the expression. */
#define RETURN_LANES(type, expression)       \
    type result;                             \
    for (size_t i = 0; i < VEC_LANES; i++) { \
        result[i] = (expression);            \
    }                                        \
    return result

#define LANEWISE(name, type, function)      \
    PLAIN type name(vec x)                  \
    {                                       \
        RETURN_LANES(type, function(x[i])); \
    }

#define OPERATION(name, type, operand_type, sign)               \
    VEC_INLINE type name(operand_type left, operand_type right) \
    {                                                           \
        return left sign right;                                 \
    }

OPERATION(vec_add, vec, vec, +)
OPERATION(vec_sub, vec, vec, -)
OPERATION(vec_mul, vec, vec, *)
OPERATION(vec_div, vec, vec, /)
OPERATION(vec_less, vec_mask, vec, <)
OPERATION(vec_less_equal, vec_mask, vec, <=)
OPERATION(vec_equal, vec_mask, vec, ==)
OPERATION(vec_mask_and, vec_mask, vec_mask, &)
OPERATION(vec_mask_or, vec_mask, vec_mask, |)
OPERATION(vec_int_add, vec_int, vec_int, +)
OPERATION(vec_int_sub, vec_int, vec_int, -)
OPERATION(vec_int_mul, vec_int, vec_int, *)
OPERATION(vec_int_and, vec_int, vec_int, &)
OPERATION(vec_int_xor, vec_int, vec_int, ^)

LANEWISE(vec_sqrt, vec, sqrtf)
LANEWISE(vec_abs, vec, fabsf)
LANEWISE(vec_floor, vec, floorf)
LANEWISE(vec_ceil, vec, ceilf)
LANEWISE(vec_round, vec, rintf)
LANEWISE(vec_to_int, vec_int, (uint32_t)(int32_t)nearbyintf)
LANEWISE(vec_truncate, vec_int, (uint32_t)(int32_t))

VEC_INLINE vec vec_splat(float value)
{
    return (vec){value, value, value, value};
}

VEC_INLINE vec vec_zero(void)
{
    return vec_splat(0.0f);
}

VEC_INLINE vec_int vec_int_splat(uint32_t value)
{
    return (vec_int){value, value, value, value};
}

PLAIN vec_mask vec_first_lanes(size_t count)
{
    RETURN_LANES(vec_mask, i < count ? -1 : 0);
}

PLAIN vec vec_load_partial(const void *source, size_t count)
{
    vec value = vec_zero();
    memcpy(&value, source, count * sizeof(float));
    return value;
}

PLAIN void vec_store_partial(float *target, vec value, size_t count)
{
    memcpy(target, &value, count * sizeof(float));
}

VEC_INLINE vec vec_load(const void *source)
{
    vec value;
    memcpy(&value, source, sizeof value);
    return value;
}

VEC_INLINE void vec_store(float *target, vec value)
{
    memcpy(target, &value, sizeof value);
}

VEC_INLINE vec vec_fma(vec left, vec right, vec addend)
{
    return left * right + addend;
}

VEC_INLINE vec vec_select(vec_mask mask, vec if_set, vec if_clear)
{
    return (vec)((mask & (vec_mask)if_set) | (~mask & (vec_mask)if_clear));
}

VEC_INLINE vec vec_min(vec left, vec right)
{
    return vec_select(left < right, left, right);
}

VEC_INLINE vec vec_max(vec left, vec right)
{
    return vec_select(left > right, left, right);
}

VEC_INLINE vec vec_neg(vec x)
{
    return -x;
}

PLAIN vec vec_copysign(vec magnitude, vec sign)
{
    RETURN_LANES(vec, copysignf(magnitude[i], sign[i]));
}

PLAIN vec_mask vec_is_nan(vec x)
{
    RETURN_LANES(vec_mask, isnan(x[i]) ? -1 : 0);
}

VEC_INLINE bool vec_mask_any(vec_mask mask)
{
    return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
}

VEC_INLINE float vec_reduce_sum(vec x)
{
    return (x[0] + x[1]) + (x[2] + x[3]);
}

PLAIN float vec_reduce_min(vec x)
{
    return fminf(fminf(x[0], x[1]), fminf(x[2], x[3]));
}

PLAIN float vec_reduce_max(vec x)
{
    return fmaxf(fmaxf(x[0], x[1]), fmaxf(x[2], x[3]));
}

VEC_INLINE vec_int vec_as_int(vec x)
{
    return (vec_int)x;
}

VEC_INLINE vec vec_as_float(vec_int x)
{
    return (vec)x;
}

VEC_INLINE vec vec_to_float(vec_int x)
{
    return __builtin_convertvector((vec_mask)x, vec);
}

VEC_INLINE vec vec_exponent_from_bits(vec x)
{
    return (vec)((vec_int)x << 23);
}

VEC_INLINE vec vec_exponent(vec x)
{
    return vec_to_float((vec_int)x >> 23) - 127.0f;
}

VEC_INLINE vec vec_mantissa(vec x)
{
    return (vec)(((vec_int)x & 0x7fffff) | (vec_int)vec_splat(1.0f));
}

VEC_INLINE vec vec_even_lanes(vec first, vec second)
{
    return (vec){first[0], first[2], second[0], second[2]};
}

VEC_INLINE void vec_zip(vec left, vec right, vec zipped[2])
{
    zipped[0] = (vec){left[0], right[0], left[1], right[1]};
    zipped[1] = (vec){left[2], right[2], left[3], right[3]};
}

PLAIN void vec_splat_quads(vec x, vec quads[4])
{
    for (int i = 0; i < 4; i++) {
        quads[i] = vec_splat(x[i]);
    }
}

PLAIN void vec_transpose(vec rows[VEC_LANES])
{
    for (int row = 0; row < VEC_LANES; row++) {
        for (int column = 0; column < row; column++) {
            float held = rows[row][column];
            rows[row][column] = rows[column][row];
            rows[column][row] = held;
        }
    }
}

VEC_INLINE vec_int vec_int_shift_right(vec_int x, int bits)
{
    return x >> bits;
}

VEC_INLINE vec_int vec_int_shift_left(vec_int x, int bits)
{
    return x << bits;
}

VEC_INLINE vec_int vec_int_shift_right_signed(vec_int x, int bits)
{
    return (vec_int)((vec_mask)x >> bits);
}

PLAIN vec vec_load_halves(const uint16_t *source)
{
    RETURN_LANES(vec, rn_half_value(source[i]));
}

PLAIN vec_int vec_load_bytes(const uint8_t *source)
{
    RETURN_LANES(vec_int, source[i]);
}

PLAIN void vec_store_bytes(uint8_t *target, vec_int x)
{
    for (int i = 0; i < VEC_LANES; i++) {
        target[i] = (uint8_t)x[i];
    }
}

PLAIN void vec_store_bytes_of_two(uint8_t *target, vec_int first, vec_int second)
{
    vec_store_bytes(target, first);
    vec_store_bytes(target + VEC_LANES, second);
}

PLAIN vec_int vec_load_bytes_as_shorts(const uint8_t *source)
{
    RETURN_LANES(vec_int, source[2 * i] | (uint32_t)source[2 * i + 1] << 16);
}

PLAIN void vec_load_byte_pairs(const uint8_t *low, const uint8_t *high, vec_int pairs[2])
{
    pairs[0] = vec_load_bytes(low) | vec_load_bytes(high) << 16;
    pairs[1] = vec_load_bytes(low + VEC_LANES) | vec_load_bytes(high + VEC_LANES) << 16;
}

/* The part of each lane that has this many bits and ends at bit `end`, as a signed number. */
VEC_INLINE vec_int signed_part(vec_int x, int end, int bits)
{
    return vec_int_shift_right_signed(x << (32 - end), 32 - bits);
}

PLAIN vec_int vec_high_bytes(vec_int x, bool is_signed)
{
    vec_int extended = (signed_part(x, 16, 8) & UINT16_MAX) | signed_part(x, 32, 8) << 16;
    return is_signed ? extended : extended & 0x00ff00ff;
}

PLAIN vec_int vec_dot_shorts(vec_int sums, vec_int left, vec_int right)
{
    return sums + signed_part(left, 16, 16) * signed_part(right, 16, 16) +
           signed_part(left, 32, 16) * signed_part(right, 32, 16);
}

PLAIN vec_int vec_dot(vec_int sums, vec_int unsigned_bytes, vec_int signed_bytes)
{
    for (int shift = 0; shift < 32; shift += 8) {
        sums += (unsigned_bytes >> shift & UINT8_MAX) * signed_part(signed_bytes, shift + 8, 8);
    }
    return sums;
}

typedef uint8_t vec_bytes __attribute__((vector_size(16)));

PLAIN vec_int vec_max_bytes(vec_int left, vec_int right)
{
    vec_int is_left = (vec_int)((vec_bytes)left > (vec_bytes)right);
    return (is_left & left) | (~is_left & right);
}

typedef struct {
    const uint8_t *entries;
} vec_table;

VEC_INLINE void vec_table_load(vec_table *table, const uint8_t *entries)
{
    table->entries = entries;
}

PLAIN vec_int vec_look_up(const vec_table *table, vec_int bytes)
{
    vec_bytes found = (vec_bytes)bytes;
    for (size_t i = 0; i < sizeof found; i++) {
        found[i] = table->entries[found[i]];
    }
    return (vec_int)found;
}

#endif
