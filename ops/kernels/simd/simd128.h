/*
 * The vector layer on WebAssembly's SIMD128, and on relaxed SIMD if the compiler may use that.
 * scalar.h states what each operation means.
 *
 * A relaxed instruction's result may differ between processors for some operands. But for vec_fma,
 * such instructions are used only on operands for which all processors agree.
 */
#ifndef RN_KERNELS_SIMD_SIMD128_H
#define RN_KERNELS_SIMD_SIMD128_H

#include <string.h>
#include <wasm_simd128.h>

#define VEC_ISA RN_ISA_SIMD128

enum {
    VEC_LANES = 4,

    /* On x86, V8 has 15 registers. Twelve sums fit only if a product needs none of its own. */
#ifdef __wasm_relaxed_simd__
    VEC_TILE_ROWS = 6,
#else
    VEC_TILE_ROWS = 4,
#endif
};

#define VEC_TALL_TILES(TILE)

typedef float vec __attribute__((vector_size(16)));
typedef v128_t vec_mask;
typedef v128_t vec_int;

VEC_INLINE vec_int vec_as_int(vec x)
{
    return (vec_int)x;
}

VEC_INLINE vec vec_as_float(vec_int x)
{
    return (vec)x;
}

VEC_INLINE vec vec_splat(float value)
{
    return (vec){value, value, value, value};
}

VEC_INLINE vec vec_zero(void)
{
    return vec_splat(0.0f);
}

VEC_INLINE vec_mask vec_first_lanes(size_t count)
{
    return wasm_i32x4_lt(wasm_i32x4_const(0, 1, 2, 3), wasm_i32x4_splat((int32_t)count));
}

VEC_INLINE vec vec_load(const void *source)
{
    return vec_as_float(wasm_v128_load(source));
}

VEC_INLINE void vec_store(float *target, vec value)
{
    wasm_v128_store(target, vec_as_int(value));
}

/* There are no masked loads or stores, so these two go by the count. */
VEC_INLINE vec vec_load_partial(const void *source, size_t count)
{
    if (count >= VEC_LANES) {
        return vec_load(source);
    }
    if (count < 2) {
        return count == 1 ? vec_as_float(wasm_v128_load32_zero(source)) : vec_zero();
    }

    vec_int pair = wasm_v128_load64_zero(source);
    const char *third = (const char *)source + 2 * sizeof(float);
    return vec_as_float(count == 2 ? pair : wasm_v128_load32_lane(third, pair, 2));
}

VEC_INLINE void vec_store_partial(float *target, vec value, size_t count)
{
    VEC_UNROLL
    for (size_t i = 0; i < VEC_LANES; i++) {
        if (i < count) {
            target[i] = value[i];
        }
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

VEC_INLINE vec vec_sqrt(vec x)
{
    return vec_as_float(wasm_f32x4_sqrt(vec_as_int(x)));
}

/* The pseudo-minimum and the pseudo-maximum give their first operand for a NaN. */
VEC_INLINE vec vec_min(vec left, vec right)
{
    return vec_as_float(wasm_f32x4_pmin(vec_as_int(right), vec_as_int(left)));
}

VEC_INLINE vec vec_max(vec left, vec right)
{
    return vec_as_float(wasm_f32x4_pmax(vec_as_int(right), vec_as_int(left)));
}

VEC_INLINE vec vec_abs(vec x)
{
    return vec_as_float(wasm_f32x4_abs(vec_as_int(x)));
}

VEC_INLINE vec vec_neg(vec x)
{
    return -x;
}

VEC_INLINE vec vec_copysign(vec magnitude, vec sign)
{
    vec_int sign_bit = vec_as_int(vec_splat(-0.0f));
    return vec_as_float(wasm_v128_bitselect(vec_as_int(sign), vec_as_int(magnitude), sign_bit));
}

VEC_INLINE vec vec_floor(vec x)
{
    return vec_as_float(wasm_f32x4_floor(vec_as_int(x)));
}

VEC_INLINE vec vec_ceil(vec x)
{
    return vec_as_float(wasm_f32x4_ceil(vec_as_int(x)));
}

VEC_INLINE vec vec_round(vec x)
{
    return vec_as_float(wasm_f32x4_nearest(vec_as_int(x)));
}

#ifdef __wasm_relaxed_simd__

VEC_INLINE vec vec_fma(vec left, vec right, vec addend)
{
    return __builtin_wasm_relaxed_madd_f32x4(left, right, addend);
}

VEC_INLINE vec vec_select(vec_mask mask, vec if_set, vec if_clear)
{
    return vec_as_float(
        wasm_i32x4_relaxed_laneselect(vec_as_int(if_set), vec_as_int(if_clear), mask));
}

VEC_INLINE vec_int vec_truncate(vec x)
{
    return wasm_i32x4_relaxed_trunc_f32x4(vec_as_int(x));
}

#else

VEC_INLINE vec vec_fma(vec left, vec right, vec addend)
{
    return left * right + addend;
}

VEC_INLINE vec vec_select(vec_mask mask, vec if_set, vec if_clear)
{
    return vec_as_float(wasm_v128_bitselect(vec_as_int(if_set), vec_as_int(if_clear), mask));
}

VEC_INLINE vec_int vec_truncate(vec x)
{
    return wasm_i32x4_trunc_sat_f32x4(vec_as_int(x));
}

#endif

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
    return wasm_f32x4_ne(vec_as_int(x), vec_as_int(x));
}

VEC_INLINE vec_mask vec_mask_and(vec_mask left, vec_mask right)
{
    return left & right;
}

VEC_INLINE vec_mask vec_mask_or(vec_mask left, vec_mask right)
{
    return left | right;
}

VEC_INLINE bool vec_mask_any(vec_mask mask)
{
    return wasm_v128_any_true(mask);
}

VEC_INLINE vec vec_swap_pairs(vec x)
{
    return __builtin_shufflevector(x, x, 2, 3, 0, 1);
}

VEC_INLINE vec vec_swap_neighbours(vec x)
{
    return __builtin_shufflevector(x, x, 1, 0, 3, 2);
}

VEC_INLINE float vec_reduce_sum(vec x)
{
    x = vec_add(x, vec_swap_pairs(x));
    return vec_add(x, vec_swap_neighbours(x))[0];
}

VEC_INLINE float vec_reduce_min(vec x)
{
    x = vec_min(x, vec_swap_pairs(x));
    return vec_min(x, vec_swap_neighbours(x))[0];
}

VEC_INLINE float vec_reduce_max(vec x)
{
    x = vec_max(x, vec_swap_pairs(x));
    return vec_max(x, vec_swap_neighbours(x))[0];
}

VEC_INLINE vec vec_exponent_from_bits(vec x)
{
    return vec_as_float(wasm_i32x4_shl(vec_as_int(x), 23));
}

VEC_INLINE vec vec_exponent(vec x)
{
    vec_int biased = wasm_u32x4_shr(vec_as_int(x), 23);
    return vec_sub(vec_as_float(wasm_f32x4_convert_i32x4(biased)), vec_splat(127.0f));
}

VEC_INLINE vec vec_mantissa(vec x)
{
    return vec_as_float((vec_as_int(x) & wasm_i32x4_splat(0x7fffff)) | vec_as_int(vec_splat(1.0f)));
}

VEC_INLINE vec vec_even_lanes(vec first, vec second)
{
    return __builtin_shufflevector(first, second, 0, 2, 4, 6);
}

VEC_INLINE void vec_zip(vec left, vec right, vec zipped[2])
{
    zipped[0] = __builtin_shufflevector(left, right, 0, 4, 1, 5);
    zipped[1] = __builtin_shufflevector(left, right, 2, 6, 3, 7);
}

VEC_INLINE void vec_splat_quads(vec x, vec quads[4])
{
    quads[0] = __builtin_shufflevector(x, x, 0, 0, 0, 0);
    quads[1] = __builtin_shufflevector(x, x, 1, 1, 1, 1);
    quads[2] = __builtin_shufflevector(x, x, 2, 2, 2, 2);
    quads[3] = __builtin_shufflevector(x, x, 3, 3, 3, 3);
}

VEC_INLINE void vec_transpose(vec rows[VEC_LANES])
{
    vec even[2];
    vec odd[2];
    vec_zip(rows[0], rows[2], even);
    vec_zip(rows[1], rows[3], odd);

    vec_zip(even[0], odd[0], rows);
    vec_zip(even[1], odd[1], rows + 2);
}

VEC_INLINE vec_int vec_to_int(vec x)
{
    return vec_truncate(vec_round(x));
}

VEC_INLINE vec vec_to_float(vec_int x)
{
    return vec_as_float(wasm_f32x4_convert_i32x4(x));
}

VEC_INLINE vec_int vec_int_splat(uint32_t value)
{
    return wasm_u32x4_splat(value);
}

VEC_INLINE vec_int vec_int_add(vec_int left, vec_int right)
{
    return wasm_i32x4_add(left, right);
}

VEC_INLINE vec_int vec_int_sub(vec_int left, vec_int right)
{
    return wasm_i32x4_sub(left, right);
}

VEC_INLINE vec_int vec_int_mul(vec_int left, vec_int right)
{
    return wasm_i32x4_mul(left, right);
}

VEC_INLINE vec_int vec_int_and(vec_int left, vec_int right)
{
    return left & right;
}

VEC_INLINE vec_int vec_int_xor(vec_int left, vec_int right)
{
    return left ^ right;
}

VEC_INLINE vec_int vec_int_shift_right(vec_int x, int bits)
{
    return wasm_u32x4_shr(x, (uint32_t)bits);
}

VEC_INLINE vec_int vec_int_shift_left(vec_int x, int bits)
{
    return wasm_i32x4_shl(x, (uint32_t)bits);
}

VEC_INLINE vec_int vec_int_shift_right_signed(vec_int x, int bits)
{
    return wasm_i32x4_shr(x, (uint32_t)bits);
}

/* As rn_half_value does it, so that no denormal float comes about on the way. */
VEC_INLINE vec vec_load_halves(const uint16_t *source)
{
    vec_int half = wasm_u32x4_load16x4(source);
    vec_int magnitude = half & vec_int_splat(0x7fff);
    vec denormal = vec_mul(vec_to_float(magnitude), vec_splat(0x1p-24f));

    vec_int added_bias = vec_int_splat((127 - 15) << 23);
    vec_mask is_infinite_or_nan = wasm_i32x4_gt(magnitude, vec_int_splat(0x7bff));
    vec_int bits = vec_int_add(vec_int_shift_left(magnitude, 13), added_bias);
    bits = vec_int_add(bits, is_infinite_or_nan & added_bias);

    vec value =
        vec_select(wasm_i32x4_lt(magnitude, vec_int_splat(0x400)), denormal, vec_as_float(bits));
    return vec_as_float(vec_as_int(value) | vec_int_shift_left(half ^ magnitude, 16));
}

VEC_INLINE vec_int vec_load_bytes(const uint8_t *source)
{
    return wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(source)));
}

VEC_INLINE void vec_store_bytes(uint8_t *target, vec_int x)
{
    vec_int bytes = wasm_i8x16_shuffle(x, x, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12);
    wasm_v128_store32_lane(target, bytes, 0);
}

VEC_INLINE void vec_store_bytes_of_two(uint8_t *target, vec_int first, vec_int second)
{
    vec_int shorts = wasm_i16x8_narrow_i32x4(first, second) & wasm_u16x8_splat(UINT8_MAX);
    wasm_v128_store64_lane(target, wasm_u8x16_narrow_i16x8(shorts, shorts), 0);
}

VEC_INLINE vec_int vec_load_bytes_as_shorts(const uint8_t *source)
{
    return wasm_u16x8_load8x8(source);
}

VEC_INLINE void vec_load_byte_pairs(const uint8_t *low, const uint8_t *high, vec_int pairs[2])
{
    vec_int lows = wasm_u16x8_load8x8(low);
    vec_int highs = wasm_u16x8_load8x8(high);
    pairs[0] = wasm_i16x8_shuffle(lows, highs, 0, 8, 1, 9, 2, 10, 3, 11);
    pairs[1] = wasm_i16x8_shuffle(lows, highs, 4, 12, 5, 13, 6, 14, 7, 15);
}

VEC_INLINE vec_int vec_high_bytes(vec_int x, bool is_signed)
{
    return is_signed ? wasm_i16x8_shr(x, 8) : wasm_u16x8_shr(x, 8);
}

VEC_INLINE vec_int vec_dot_shorts(vec_int sums, vec_int left, vec_int right)
{
    return vec_int_add(sums, wasm_i32x4_dot_i16x8(left, right));
}

VEC_INLINE vec_int vec_max_bytes(vec_int left, vec_int right)
{
    return wasm_u8x16_max(left, right);
}

/* A swizzle looks into only 16 entries. Sixteen of them would take longer than plain loads. */
typedef struct {
    const uint8_t *entries;
} vec_table;

VEC_INLINE void vec_table_load(vec_table *table, const uint8_t *entries)
{
    table->entries = entries;
}

VEC_INLINE vec_int vec_look_up(const vec_table *table, vec_int bytes)
{
    typedef uint8_t byte_lanes __attribute__((vector_size(16)));
    byte_lanes found = (byte_lanes)bytes;

    VEC_UNROLL
    for (size_t i = 0; i < sizeof found; i++) {
        found[i] = table->entries[((byte_lanes)bytes)[i]];
    }
    return (vec_int)found;
}

#define VEC_DOT_SATURATES false

VEC_INLINE vec_int vec_dot(vec_int sums, vec_int unsigned_bytes, vec_int signed_bytes)
{
    sums = vec_dot_shorts(sums, unsigned_bytes & wasm_u16x8_splat(UINT8_MAX),
                          vec_high_bytes(wasm_i16x8_shl(signed_bytes, 8), true));
    return vec_dot_shorts(sums, vec_high_bytes(unsigned_bytes, false),
                          vec_high_bytes(signed_bytes, true));
}

#endif
