/*
 * The vector layer on ARMv7's NEON, down to that of a Cortex-A8, which has neither a fused
 * multiply-add nor float16. scalar.h states what each operation means, but this arithmetic takes
 * denormal operands and results as zero, whatever the thread's mode.
 */
#ifndef RN_KERNELS_SIMD_NEON_ARMV7_H
#define RN_KERNELS_SIMD_NEON_ARMV7_H

#include "ops/kernels/simd/neon.h"

#include <math.h>

enum {
    /* Twelve sums, two vectors of weights and an input take 15 of the 16 registers. */
    VEC_TILE_ROWS = 6,
};

#define VEC_TALL_TILES(TILE)

/* NEON only estimates quotients and roots, so the scalar unit computes each lane's. */
VEC_INLINE vec vec_div(vec left, vec right)
{
    return left / right;
}

VEC_INLINE vec vec_sqrt(vec x)
{
    return (vec){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

VEC_INLINE vec vec_fma(vec left, vec right, vec addend)
{
    return vmlaq_f32(addend, left, right);
}

/* A float of 2^23 or more has no fraction, so adding that much rounds a smaller one. */
VEC_INLINE vec vec_round(vec x)
{
    vec whole = vec_splat(0x1p23f);
    vec rounded = vec_sub(vec_add(vec_abs(x), whole), whole);
    return vec_select(vec_less(vec_abs(x), whole), vec_copysign(rounded, x), x);
}

VEC_INLINE vec vec_floor(vec x)
{
    vec nearest = vec_round(x);
    return vec_select(vec_less(x, nearest), vec_sub(nearest, vec_splat(1.0f)), nearest);
}

VEC_INLINE vec vec_ceil(vec x)
{
    return vec_neg(vec_floor(vec_neg(x)));
}

VEC_INLINE bool vec_mask_any(vec_mask mask)
{
    return vget_lane_u64(vreinterpret_u64_u16(vmovn_u32(mask)), 0) != 0;
}

VEC_INLINE float vec_reduce_sum(vec x)
{
    float32x2_t pairs = vpadd_f32(vget_low_f32(x), vget_high_f32(x));
    return vget_lane_f32(vpadd_f32(pairs, pairs), 0);
}

VEC_INLINE float vec_reduce_min(vec x)
{
    float32x2_t pairs = vpmin_f32(vget_low_f32(x), vget_high_f32(x));
    return vget_lane_f32(vpmin_f32(pairs, pairs), 0);
}

VEC_INLINE float vec_reduce_max(vec x)
{
    float32x2_t pairs = vpmax_f32(vget_low_f32(x), vget_high_f32(x));
    return vget_lane_f32(vpmax_f32(pairs, pairs), 0);
}

VEC_INLINE vec_int vec_to_int(vec x)
{
    return vec_truncate(vec_round(x));
}

/* As rn_half_value does it. */
VEC_INLINE vec vec_load_halves(const uint16_t *source)
{
    vec_int halves = vmovl_u16(vld1_u16(source));
    vec_int magnitude = vec_int_and(halves, vec_int_splat(0x7fff));

    vec_mask is_finite = vcltq_u32(magnitude, vec_int_splat(0x7c00));
    vec_int added_bias =
        vbslq_u32(is_finite, vec_int_splat((127 - 15) << 23), vec_int_splat((255 - 31) << 23));
    vec normal = vec_as_float(vec_int_add(vshlq_n_u32(magnitude, 13), added_bias));

    vec_mask is_denormal = vcltq_u32(magnitude, vec_int_splat(0x0400));
    vec value = vec_select(is_denormal, vcvtq_n_f32_u32(magnitude, 24), normal);
    return vec_copysign(value, vec_as_float(vshlq_n_u32(halves, 16)));
}

VEC_INLINE int32x2_t dot_two_lanes(int16x4_t left, int16x4_t right)
{
    int32x4_t products = vmull_s16(left, right);
    return vpadd_s32(vget_low_s32(products), vget_high_s32(products));
}

VEC_INLINE vec_int vec_dot_shorts(vec_int sums, vec_int left, vec_int right)
{
    int16x8_t lefts = vreinterpretq_s16_u32(left);
    int16x8_t rights = vreinterpretq_s16_u32(right);
    int32x4_t products = vcombine_s32(dot_two_lanes(vget_low_s16(lefts), vget_low_s16(rights)),
                                      dot_two_lanes(vget_high_s16(lefts), vget_high_s16(rights)));
    return vaddq_u32(sums, vreinterpretq_u32_s32(products));
}

/* The entries would fill every register, so they are read from memory a byte at a time. */
typedef struct {
    const uint8_t *entries;
} vec_table;

VEC_INLINE void vec_table_load(vec_table *table, const uint8_t *entries)
{
    table->entries = entries;
}

VEC_INLINE vec_int vec_look_up(const vec_table *table, vec_int bytes)
{
    uint8x16_t found = vreinterpretq_u8_u32(bytes);
    VEC_UNROLL
    for (size_t i = 0; i < sizeof found; i++) {
        found[i] = table->entries[found[i]];
    }
    return vreinterpretq_u32_u8(found);
}

VEC_INLINE vec_int vec_dot(vec_int sums, vec_int unsigned_bytes, vec_int signed_bytes)
{
    return dot_in_shorts(sums, unsigned_bytes, signed_bytes);
}

#endif
