/* The vector layer on AVX2 with FMA. scalar.h states what each operation means. */
#ifndef RN_KERNELS_SIMD_AVX2_H
#define RN_KERNELS_SIMD_AVX2_H

#include <immintrin.h>

#define VEC_ISA RN_ISA_AVX2

enum {
    VEC_LANES = 8,

    /* Twelve sums, two weights and an input fit the 16 registers. */
    VEC_TILE_ROWS = 6,
};

#define VEC_TALL_TILES(TILE)

typedef __m256 vec;
typedef __m256 vec_mask;

VEC_INLINE vec vec_zero(void)
{
    return _mm256_setzero_ps();
}

VEC_INLINE vec vec_splat(float value)
{
    return _mm256_set1_ps(value);
}

VEC_INLINE vec_mask vec_first_lanes(size_t count)
{
    __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_castsi256_ps(_mm256_cmpgt_epi32(_mm256_set1_epi32((int)count), lanes));
}

VEC_INLINE vec vec_load(const void *source)
{
    return _mm256_loadu_ps(source);
}

VEC_INLINE void vec_store(float *target, vec value)
{
    _mm256_storeu_ps(target, value);
}

VEC_INLINE vec vec_load_partial(const void *source, size_t count)
{
    return _mm256_maskload_ps(source, _mm256_castps_si256(vec_first_lanes(count)));
}

VEC_INLINE void vec_store_partial(float *target, vec value, size_t count)
{
    _mm256_maskstore_ps(target, _mm256_castps_si256(vec_first_lanes(count)), value);
}

VEC_INLINE vec vec_add(vec left, vec right)
{
    return _mm256_add_ps(left, right);
}

VEC_INLINE vec vec_sub(vec left, vec right)
{
    return _mm256_sub_ps(left, right);
}

VEC_INLINE vec vec_mul(vec left, vec right)
{
    return _mm256_mul_ps(left, right);
}

VEC_INLINE vec vec_div(vec left, vec right)
{
    return _mm256_div_ps(left, right);
}

VEC_INLINE vec vec_fma(vec left, vec right, vec addend)
{
    return _mm256_fmadd_ps(left, right, addend);
}

VEC_INLINE vec vec_sqrt(vec x)
{
    return _mm256_sqrt_ps(x);
}

VEC_INLINE vec vec_min(vec left, vec right)
{
    return _mm256_min_ps(left, right);
}

VEC_INLINE vec vec_max(vec left, vec right)
{
    return _mm256_max_ps(left, right);
}

VEC_INLINE vec vec_abs(vec x)
{
    return _mm256_andnot_ps(vec_splat(-0.0f), x);
}

VEC_INLINE vec vec_neg(vec x)
{
    return _mm256_xor_ps(vec_splat(-0.0f), x);
}

VEC_INLINE vec vec_copysign(vec magnitude, vec sign)
{
    return _mm256_or_ps(vec_abs(magnitude), _mm256_and_ps(vec_splat(-0.0f), sign));
}

VEC_INLINE vec vec_floor(vec x)
{
    return _mm256_floor_ps(x);
}

VEC_INLINE vec vec_ceil(vec x)
{
    return _mm256_ceil_ps(x);
}

VEC_INLINE vec vec_round(vec x)
{
    return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

VEC_INLINE vec_mask vec_less(vec left, vec right)
{
    return _mm256_cmp_ps(left, right, _CMP_LT_OQ);
}

VEC_INLINE vec_mask vec_less_equal(vec left, vec right)
{
    return _mm256_cmp_ps(left, right, _CMP_LE_OQ);
}

VEC_INLINE vec_mask vec_equal(vec left, vec right)
{
    return _mm256_cmp_ps(left, right, _CMP_EQ_OQ);
}

VEC_INLINE vec_mask vec_is_nan(vec x)
{
    return _mm256_cmp_ps(x, x, _CMP_UNORD_Q);
}

VEC_INLINE vec_mask vec_mask_and(vec_mask left, vec_mask right)
{
    return _mm256_and_ps(left, right);
}

VEC_INLINE vec_mask vec_mask_or(vec_mask left, vec_mask right)
{
    return _mm256_or_ps(left, right);
}

VEC_INLINE bool vec_mask_any(vec_mask mask)
{
    return _mm256_movemask_ps(mask) != 0;
}

VEC_INLINE vec vec_select(vec_mask mask, vec if_set, vec if_clear)
{
    return _mm256_blendv_ps(if_clear, if_set, mask);
}

VEC_INLINE float vec_reduce_sum(vec x)
{
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

VEC_INLINE float vec_reduce_min(vec x)
{
    __m128 four = _mm_min_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    __m128 two = _mm_min_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_min_ss(two, _mm_movehdup_ps(two)));
}

VEC_INLINE float vec_reduce_max(vec x)
{
    __m128 four = _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)));
}

VEC_INLINE vec vec_exponent_from_bits(vec x)
{
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(x), 23));
}

VEC_INLINE vec vec_exponent(vec x)
{
    __m256i biased = _mm256_srli_epi32(_mm256_castps_si256(x), 23);
    return vec_sub(_mm256_cvtepi32_ps(biased), vec_splat(127.0f));
}

VEC_INLINE vec vec_mantissa(vec x)
{
    vec fraction = _mm256_and_ps(x, _mm256_castsi256_ps(_mm256_set1_epi32(0x7fffff)));
    return _mm256_or_ps(fraction, vec_splat(1.0f));
}

VEC_INLINE vec vec_even_lanes(vec first, vec second)
{
    __m256d pairs = _mm256_castps_pd(_mm256_shuffle_ps(first, second, 0x88));
    return _mm256_castpd_ps(_mm256_permute4x64_pd(pairs, 0xd8));
}

VEC_INLINE void vec_zip(vec left, vec right, vec zipped[2])
{
    vec low = _mm256_unpacklo_ps(left, right);
    vec high = _mm256_unpackhi_ps(left, right);
    zipped[0] = _mm256_permute2f128_ps(low, high, 0x20);
    zipped[1] = _mm256_permute2f128_ps(low, high, 0x31);
}

VEC_INLINE void vec_splat_quads(vec x, vec quads[4])
{
    quads[0] = _mm256_shuffle_ps(x, x, 0x00);
    quads[1] = _mm256_shuffle_ps(x, x, 0x55);
    quads[2] = _mm256_shuffle_ps(x, x, 0xaa);
    quads[3] = _mm256_shuffle_ps(x, x, 0xff);
}

VEC_INLINE void vec_transpose(vec rows[VEC_LANES])
{
    vec pairs[VEC_LANES];
    VEC_UNROLL
    for (int i = 0; i < VEC_LANES; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    }

    vec quads[VEC_LANES];
    VEC_UNROLL
    for (int i = 0; i < VEC_LANES; i += 4) {
        quads[i] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0x44);
        quads[i + 1] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0xee);
        quads[i + 2] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0x44);
        quads[i + 3] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0xee);
    }

    VEC_UNROLL
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
}

typedef __m256i vec_int;

VEC_INLINE vec_int vec_as_int(vec x)
{
    return _mm256_castps_si256(x);
}

VEC_INLINE vec vec_as_float(vec_int x)
{
    return _mm256_castsi256_ps(x);
}

VEC_INLINE vec_int vec_to_int(vec x)
{
    return _mm256_cvtps_epi32(x);
}

VEC_INLINE vec vec_to_float(vec_int x)
{
    return _mm256_cvtepi32_ps(x);
}

VEC_INLINE vec_int vec_truncate(vec x)
{
    return _mm256_cvttps_epi32(x);
}

VEC_INLINE vec_int vec_int_splat(uint32_t value)
{
    return _mm256_set1_epi32((int)value);
}

VEC_INLINE vec_int vec_int_add(vec_int left, vec_int right)
{
    return _mm256_add_epi32(left, right);
}

VEC_INLINE vec_int vec_int_sub(vec_int left, vec_int right)
{
    return _mm256_sub_epi32(left, right);
}

VEC_INLINE vec_int vec_int_mul(vec_int left, vec_int right)
{
    return _mm256_mullo_epi32(left, right);
}

VEC_INLINE vec_int vec_int_and(vec_int left, vec_int right)
{
    return _mm256_and_si256(left, right);
}

VEC_INLINE vec_int vec_int_xor(vec_int left, vec_int right)
{
    return _mm256_xor_si256(left, right);
}

VEC_INLINE vec_int vec_int_shift_right(vec_int x, int bits)
{
    return _mm256_srli_epi32(x, bits);
}

VEC_INLINE vec_int vec_int_shift_left(vec_int x, int bits)
{
    return _mm256_slli_epi32(x, bits);
}

VEC_INLINE vec_int vec_int_shift_right_signed(vec_int x, int bits)
{
    return _mm256_srai_epi32(x, bits);
}

VEC_INLINE vec vec_load_halves(const uint16_t *source)
{
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)source));
}

VEC_INLINE vec_int vec_load_bytes(const uint8_t *source)
{
    return _mm256_cvtepu8_epi32(_mm_loadu_si64(source));
}

VEC_INLINE void vec_store_bytes(uint8_t *target, vec_int x)
{
    __m256i words = _mm256_shuffle_epi8(x, _mm256_set1_epi32(0x0c080400));
    __m128i high = _mm256_extracti128_si256(words, 1);
    _mm_storeu_si64(target, _mm_unpacklo_epi32(_mm256_castsi256_si128(words), high));
}

VEC_INLINE void vec_store_bytes_of_two(uint8_t *target, vec_int first, vec_int second)
{
    __m256i shorts = _mm256_packs_epi32(first, second);
    __m256i bytes = _mm256_shuffle_epi8(shorts, _mm256_set1_epi64x(0x0e0c0a0806040200));
    __m128i high = _mm256_extracti128_si256(bytes, 1);
    _mm_storeu_si128((__m128i *)target, _mm_unpacklo_epi32(_mm256_castsi256_si128(bytes), high));
}

VEC_INLINE vec_int vec_load_bytes_as_shorts(const uint8_t *source)
{
    return _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)source));
}

VEC_INLINE void vec_load_byte_pairs(const uint8_t *low, const uint8_t *high, vec_int pairs[2])
{
    __m256i lows = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)low));
    __m256i highs = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)high));

    /* Lane i takes bytes i and i + 8, and a negative index gives zero. */
    __m256i order = vec_int_add(vec_int_splat(0x80088000),
                                _mm256_setr_epi16(0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7));
    pairs[0] = _mm256_shuffle_epi8(_mm256_unpacklo_epi64(lows, highs), order);
    pairs[1] = _mm256_shuffle_epi8(_mm256_unpackhi_epi64(lows, highs), order);
}

VEC_INLINE vec_int vec_high_bytes(vec_int x, bool is_signed)
{
    return is_signed ? _mm256_srai_epi16(x, 8) : _mm256_srli_epi16(x, 8);
}

VEC_INLINE vec_int vec_dot_shorts(vec_int sums, vec_int left, vec_int right)
{
    __m256i products = _mm256_madd_epi16(left, right);

    /* Given the intrinsic, GCC regroups a tile's additions and moves or spills its sums. */
    __asm__("vpaddd %1, %0, %0" : "+x"(sums) : "x"(products));
    return sums;
}

VEC_INLINE vec_int vec_max_bytes(vec_int left, vec_int right)
{
    return _mm256_max_epu8(left, right);
}

enum {
    VEC_TABLE_ROWS = 8,
    VEC_TABLE_COLUMNS = 16,
};

/*
 * A shuffle looks into 16 entries, and gives zero for a negative index. So each half of the table
 * is kept as rows that hold their difference from the row before, and an index that falls by 16
 * from row to row gathers the differences up to its own.
 */
typedef struct {
    vec_int rows[2][VEC_TABLE_ROWS];
} vec_table;

VEC_INLINE void vec_table_load(vec_table *table, const uint8_t *entries)
{
    for (int half = 0; half < 2; half++) {
        vec_int previous = vec_int_splat(0);
        for (int i = 0; i < VEC_TABLE_ROWS; i++, entries += VEC_TABLE_COLUMNS) {
            vec_int row = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)entries));
            table->rows[half][i] = vec_int_xor(row, previous);
            previous = row;
        }
    }
}

VEC_INLINE vec_int vec_look_up(const vec_table *table, vec_int bytes)
{
    vec_int index = vec_int_and(bytes, _mm256_set1_epi8(INT8_MAX));
    vec_int low = vec_int_splat(0);
    vec_int high = vec_int_splat(0);

    VEC_UNROLL
    for (int i = 0; i < VEC_TABLE_ROWS; i++) {
        low = vec_int_xor(low, _mm256_shuffle_epi8(table->rows[0][i], index));
        high = vec_int_xor(high, _mm256_shuffle_epi8(table->rows[1][i], index));
        index = _mm256_subs_epi8(index, _mm256_set1_epi8(VEC_TABLE_COLUMNS));
    }
    return _mm256_blendv_epi8(low, high, bytes);
}

#define VEC_DOT_SATURATES true

VEC_INLINE vec_int vec_dot(vec_int sums, vec_int unsigned_bytes, vec_int signed_bytes)
{
    __m256i pairs = _mm256_maddubs_epi16(unsigned_bytes, signed_bytes);
    return vec_dot_shorts(sums, pairs, _mm256_set1_epi16(1));
}

VEC_INLINE vec_int vec_dot_nibbles(vec_int tally, vec_int nibbles, vec_int signed_bytes)
{
    tally = _mm256_add_epi16(tally, _mm256_maddubs_epi16(nibbles, signed_bytes));

    /* This keeps GCC from regrouping a tile's additions, and still lets it drop one of zeros. */
    __asm__("" : "+x"(tally));
    return tally;
}

VEC_INLINE vec_int vec_tally_sums(vec_int tally)
{
    return _mm256_madd_epi16(tally, _mm256_set1_epi16(1));
}

#endif
