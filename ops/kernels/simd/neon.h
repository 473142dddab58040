/* The part of the vector layer that is the same in AArch64's NEON and in ARMv7's. */
#ifndef RN_KERNELS_SIMD_NEON_H
#define RN_KERNELS_SIMD_NEON_H

#include <arm_neon.h>
#include <string.h>

#define VEC_ISA RN_ISA_NEON

enum {
    VEC_LANES = 4
};

typedef float32x4_t vec;
typedef uint32x4_t vec_mask;

VEC_INLINE vec vec_zero(void)
{
    return vdupq_n_f32(0.0f);
}

VEC_INLINE vec vec_splat(float value)
{
    return vdupq_n_f32(value);
}

VEC_INLINE vec_mask vec_first_lanes(size_t count)
{
    return vcltq_u32((uint32x4_t){0, 1, 2, 3}, vdupq_n_u32((uint32_t)count));
}

VEC_INLINE vec vec_load(const void *source)
{
    return vreinterpretq_f32_u8(vld1q_u8(source));
}

VEC_INLINE void vec_store(float *target, vec value)
{
    vst1q_f32(target, value);
}

/* NEON has no masked loads or stores, so these two go lane by lane. */
VEC_INLINE vec vec_load_partial(const void *source, size_t count)
{
    vec value = vec_zero();
    VEC_UNROLL
    for (size_t i = 0; i < VEC_LANES; i++) {
        float lane = 0.0f;
        if (i < count) {
            memcpy(&lane, (const char *)source + i * sizeof lane, sizeof lane);
            value[i] = lane;
        }
    }
    return value;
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
    return vaddq_f32(left, right);
}

VEC_INLINE vec vec_sub(vec left, vec right)
{
    return vsubq_f32(left, right);
}

VEC_INLINE vec vec_mul(vec left, vec right)
{
    return vmulq_f32(left, right);
}

/* NEON's own minimum and maximum treat NaN alike on both sides, which kernels do not want. */
VEC_INLINE vec vec_min(vec left, vec right)
{
    return vbslq_f32(vcltq_f32(left, right), left, right);
}

VEC_INLINE vec vec_max(vec left, vec right)
{
    return vbslq_f32(vcgtq_f32(left, right), left, right);
}

VEC_INLINE vec vec_abs(vec x)
{
    return vabsq_f32(x);
}

VEC_INLINE vec vec_neg(vec x)
{
    return vnegq_f32(x);
}

VEC_INLINE vec vec_copysign(vec magnitude, vec sign)
{
    return vbslq_f32(vreinterpretq_u32_f32(vec_splat(-0.0f)), sign, magnitude);
}

VEC_INLINE vec_mask vec_less(vec left, vec right)
{
    return vcltq_f32(left, right);
}

VEC_INLINE vec_mask vec_less_equal(vec left, vec right)
{
    return vcleq_f32(left, right);
}

VEC_INLINE vec_mask vec_equal(vec left, vec right)
{
    return vceqq_f32(left, right);
}

VEC_INLINE vec_mask vec_is_nan(vec x)
{
    return vmvnq_u32(vceqq_f32(x, x));
}

VEC_INLINE vec_mask vec_mask_and(vec_mask left, vec_mask right)
{
    return vandq_u32(left, right);
}

VEC_INLINE vec_mask vec_mask_or(vec_mask left, vec_mask right)
{
    return vorrq_u32(left, right);
}

VEC_INLINE vec vec_select(vec_mask mask, vec if_set, vec if_clear)
{
    return vbslq_f32(mask, if_set, if_clear);
}

VEC_INLINE vec vec_exponent_from_bits(vec x)
{
    return vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(x), 23));
}

VEC_INLINE vec vec_exponent(vec x)
{
    uint32x4_t biased = vshrq_n_u32(vreinterpretq_u32_f32(x), 23);
    return vec_sub(vcvtq_f32_u32(biased), vec_splat(127.0f));
}

VEC_INLINE vec vec_mantissa(vec x)
{
    return vbslq_f32(vdupq_n_u32(0x7fffff), x, vec_splat(1.0f));
}

VEC_INLINE vec vec_even_lanes(vec first, vec second)
{
    return vuzpq_f32(first, second).val[0];
}

VEC_INLINE void vec_zip(vec left, vec right, vec zipped[2])
{
    float32x4x2_t both = vzipq_f32(left, right);
    zipped[0] = both.val[0];
    zipped[1] = both.val[1];
}

VEC_INLINE void vec_splat_quads(vec x, vec quads[4])
{
    quads[0] = vdupq_n_f32(x[0]);
    quads[1] = vdupq_n_f32(x[1]);
    quads[2] = vdupq_n_f32(x[2]);
    quads[3] = vdupq_n_f32(x[3]);
}

VEC_INLINE void vec_transpose(vec rows[VEC_LANES])
{
    float32x4x2_t even = vzipq_f32(rows[0], rows[2]);
    float32x4x2_t odd = vzipq_f32(rows[1], rows[3]);

    vec_zip(even.val[0], odd.val[0], rows);
    vec_zip(even.val[1], odd.val[1], rows + 2);
}

typedef uint32x4_t vec_int;

VEC_INLINE vec_int vec_as_int(vec x)
{
    return vreinterpretq_u32_f32(x);
}

VEC_INLINE vec vec_as_float(vec_int x)
{
    return vreinterpretq_f32_u32(x);
}

VEC_INLINE vec vec_to_float(vec_int x)
{
    return vcvtq_f32_s32(vreinterpretq_s32_u32(x));
}

VEC_INLINE vec_int vec_truncate(vec x)
{
    return vreinterpretq_u32_s32(vcvtq_s32_f32(x));
}

VEC_INLINE vec_int vec_int_splat(uint32_t value)
{
    return vdupq_n_u32(value);
}

VEC_INLINE vec_int vec_int_add(vec_int left, vec_int right)
{
    return vaddq_u32(left, right);
}

VEC_INLINE vec_int vec_int_sub(vec_int left, vec_int right)
{
    return vsubq_u32(left, right);
}

VEC_INLINE vec_int vec_int_mul(vec_int left, vec_int right)
{
    return vmulq_u32(left, right);
}

VEC_INLINE vec_int vec_int_and(vec_int left, vec_int right)
{
    return vandq_u32(left, right);
}

VEC_INLINE vec_int vec_int_xor(vec_int left, vec_int right)
{
    return veorq_u32(left, right);
}

VEC_INLINE vec_int vec_int_shift_right(vec_int x, int bits)
{
    return vshlq_u32(x, vdupq_n_s32(-bits));
}

VEC_INLINE vec_int vec_int_shift_left(vec_int x, int bits)
{
    return vshlq_u32(x, vdupq_n_s32(bits));
}

VEC_INLINE vec_int vec_int_shift_right_signed(vec_int x, int bits)
{
    return vreinterpretq_u32_s32(vshlq_s32(vreinterpretq_s32_u32(x), vdupq_n_s32(-bits)));
}

VEC_INLINE vec_int vec_load_bytes(const uint8_t *source)
{
    uint32_t word = 0;
    memcpy(&word, source, sizeof word);
    return vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(word))));
}

VEC_INLINE void vec_store_bytes(uint8_t *target, vec_int x)
{
    uint16x4_t halves = vmovn_u32(x);
    uint32_t word = vget_lane_u32(vreinterpret_u32_u8(vmovn_u16(vcombine_u16(halves, halves))), 0);
    memcpy(target, &word, sizeof word);
}

VEC_INLINE void vec_store_bytes_of_two(uint8_t *target, vec_int first, vec_int second)
{
    vst1_u8(target, vmovn_u16(vcombine_u16(vmovn_u32(first), vmovn_u32(second))));
}

VEC_INLINE vec_int vec_load_bytes_as_shorts(const uint8_t *source)
{
    return vreinterpretq_u32_u16(vmovl_u8(vld1_u8(source)));
}

VEC_INLINE void vec_load_byte_pairs(const uint8_t *low, const uint8_t *high, vec_int pairs[2])
{
    uint8x8x2_t bytes = vzip_u8(vld1_u8(low), vld1_u8(high));
    pairs[0] = vreinterpretq_u32_u16(vmovl_u8(bytes.val[0]));
    pairs[1] = vreinterpretq_u32_u16(vmovl_u8(bytes.val[1]));
}

VEC_INLINE vec_int vec_high_bytes(vec_int x, bool is_signed)
{
    return is_signed ? vreinterpretq_u32_s16(vshrq_n_s16(vreinterpretq_s16_u32(x), 8))
                     : vreinterpretq_u32_u16(vshrq_n_u16(vreinterpretq_u16_u32(x), 8));
}

VEC_INLINE vec_int vec_max_bytes(vec_int left, vec_int right)
{
    return vreinterpretq_u32_u8(vmaxq_u8(vreinterpretq_u8_u32(left), vreinterpretq_u8_u32(right)));
}

#define VEC_DOT_SATURATES false

/* vec_dot for a processor that has no instruction for it. */
VEC_INLINE vec_int dot_in_shorts(vec_int sums, vec_int unsigned_bytes, vec_int signed_bytes)
{
    uint16x8_t left = vreinterpretq_u16_u32(unsigned_bytes);
    int16x8_t right = vreinterpretq_s16_u32(signed_bytes);
    int16x8_t even = vmulq_s16(vreinterpretq_s16_u16(vandq_u16(left, vdupq_n_u16(UINT8_MAX))),
                               vshrq_n_s16(vshlq_n_s16(right, 8), 8));
    int16x8_t odd = vmulq_s16(vreinterpretq_s16_u16(vshrq_n_u16(left, 8)), vshrq_n_s16(right, 8));
    return vreinterpretq_u32_s32(vpadalq_s16(vpadalq_s16(vreinterpretq_s32_u32(sums), even), odd));
}

#endif
