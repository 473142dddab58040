/* The vector layer on AArch64's NEON. scalar.h states what each operation means. */
#ifndef RN_KERNELS_SIMD_NEON_AARCH64_H
#define RN_KERNELS_SIMD_NEON_AARCH64_H

#include "ops/kernels/simd/neon.h"

enum {
    /* Sixteen sums keep four FMA units busy, and leave registers for all of a step's inputs. */
    VEC_TILE_ROWS = 8,
};

#define VEC_TALL_TILES(TILE) TILE(7, 1) TILE(7, 2) TILE(8, 1) TILE(8, 2)

VEC_INLINE vec vec_div(vec left, vec right)
{
    return vdivq_f32(left, right);
}

VEC_INLINE vec vec_fma(vec left, vec right, vec addend)
{
    return vfmaq_f32(addend, left, right);
}

VEC_INLINE vec vec_sqrt(vec x)
{
    return vsqrtq_f32(x);
}

VEC_INLINE vec vec_floor(vec x)
{
    return vrndmq_f32(x);
}

VEC_INLINE vec vec_ceil(vec x)
{
    return vrndpq_f32(x);
}

VEC_INLINE vec vec_round(vec x)
{
    return vrndnq_f32(x);
}

VEC_INLINE bool vec_mask_any(vec_mask mask)
{
    return vmaxvq_u32(mask) != 0;
}

VEC_INLINE float vec_reduce_sum(vec x)
{
    return vaddvq_f32(x);
}

VEC_INLINE float vec_reduce_min(vec x)
{
    return vminvq_f32(x);
}

VEC_INLINE float vec_reduce_max(vec x)
{
    return vmaxvq_f32(x);
}

VEC_INLINE vec_int vec_to_int(vec x)
{
    return vreinterpretq_u32_s32(vcvtnq_s32_f32(x));
}

VEC_INLINE vec vec_load_halves(const uint16_t *source)
{
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(source)));
}

VEC_INLINE vec_int vec_dot_shorts(vec_int sums, vec_int left, vec_int right)
{
    int16x8_t lefts = vreinterpretq_s16_u32(left);
    int16x8_t rights = vreinterpretq_s16_u32(right);
    int32x4_t products = vpaddq_s32(vmull_s16(vget_low_s16(lefts), vget_low_s16(rights)),
                                    vmull_high_s16(lefts, rights));
    return vaddq_u32(sums, vreinterpretq_u32_s32(products));
}

enum {
    VEC_TABLE_PARTS = 4
};

/* An instruction looks into 64 entries, and passes over an index beyond them. */
typedef struct {
    uint8x16x4_t parts[VEC_TABLE_PARTS];
} vec_table;

VEC_INLINE void vec_table_load(vec_table *table, const uint8_t *entries)
{
    VEC_UNROLL
    for (size_t i = 0; i < VEC_TABLE_PARTS; i++) {
        table->parts[i] = vld1q_u8_x4(entries + i * sizeof table->parts[i]);
    }
}

VEC_INLINE vec_int vec_look_up(const vec_table *table, vec_int bytes)
{
    uint8x16_t index = vreinterpretq_u8_u32(bytes);
    uint8x16_t found = vdupq_n_u8(0);

    VEC_UNROLL
    for (size_t i = 0; i < VEC_TABLE_PARTS; i++) {
        found = vqtbx4q_u8(found, table->parts[i], index);
        index = vsubq_u8(index, vdupq_n_u8(sizeof table->parts[i]));
    }
    return vreinterpretq_u32_u8(found);
}

#if defined(__ARM_FEATURE_MATMUL_INT8)

VEC_INLINE vec_int vec_dot(vec_int sums, vec_int unsigned_bytes, vec_int signed_bytes)
{
    return vreinterpretq_u32_s32(vusdotq_s32(vreinterpretq_s32_u32(sums),
                                             vreinterpretq_u8_u32(unsigned_bytes),
                                             vreinterpretq_s8_u32(signed_bytes)));
}

/* A *square* is the sums of two rows by two columns, in one vector, with the upper row first. */
#define VEC_HAS_SQUARES

/* Turns four columns of two rows into a left and a right square, or those back into the rows. */
VEC_INLINE void vec_swap_squares(vec_int *first, vec_int *second)
{
    uint64x2_t one = vreinterpretq_u64_u32(*first);
    uint64x2_t other = vreinterpretq_u64_u32(*second);
    *first = vreinterpretq_u32_u64(vzip1q_u64(one, other));
    *second = vreinterpretq_u32_u64(vzip2q_u64(one, other));
}

/* Two lanes from each of two rows; or if `count` is 1, one lane twice. */
VEC_INLINE vec_int vec_load_square_rows(const void *upper, const void *lower, size_t count)
{
    return count == 1 ? vcombine_u32(vld1_dup_u32(upper), vld1_dup_u32(lower))
                      : vreinterpretq_u32_u8(vcombine_u8(vld1_u8(upper), vld1_u8(lower)));
}

/* Adds the products of two rows of eight unsigned bytes with two columns of eight signed ones. */
VEC_INLINE vec_int vec_dot_square(vec_int square, vec_int rows, vec_int columns)
{
    return vreinterpretq_u32_s32(vusmmlaq_s32(
        vreinterpretq_s32_u32(square), vreinterpretq_u8_u32(rows), vreinterpretq_s8_u32(columns)));
}

#elif defined(RN_TABLE_HAS_BYTE_DOT)

/*
 * SDOT takes two signed operands, so 128 comes off each unsigned byte, and the products that were
 * lost are given back. Those depend only on the signed bytes, so the sums of a tile share them.
 */
VEC_INLINE vec_int vec_dot(vec_int sums, vec_int unsigned_bytes, vec_int signed_bytes)
{
    int8x16_t lowest = vdupq_n_s8(INT8_MIN);
    int8x16_t left = veorq_s8(vreinterpretq_s8_u32(unsigned_bytes), lowest);
    int8x16_t right = vreinterpretq_s8_u32(signed_bytes);

    int32x4_t lowered = vdotq_s32(vreinterpretq_s32_u32(sums), left, right);
    int32x4_t shortfall = vdotq_s32(vdupq_n_s32(0), lowest, right);
    return vsubq_u32(vreinterpretq_u32_s32(lowered), vreinterpretq_u32_s32(shortfall));
}

#else

VEC_INLINE vec_int vec_dot(vec_int sums, vec_int unsigned_bytes, vec_int signed_bytes)
{
    return dot_in_shorts(sums, unsigned_bytes, signed_bytes);
}

#endif

#endif
