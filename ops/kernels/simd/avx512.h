/* The vector layer on AVX-512 (F, BW, DQ and VL). scalar.h states what each operation means. */
#ifndef RN_KERNELS_SIMD_AVX512_H
#define RN_KERNELS_SIMD_AVX512_H

#include <immintrin.h>

#define VEC_ISA RN_ISA_AVX512

enum {
    VEC_LANES = 16,

    /* The vector registers would hold more, but each row's pointer needs a general one. */
    VEC_TILE_ROWS = 8,
};

#define VEC_TALL_TILES(TILE) TILE(7, 1) TILE(7, 2) TILE(8, 1) TILE(8, 2)

typedef __m512 vec;
typedef __mmask16 vec_mask;

VEC_INLINE vec vec_zero(void)
{
    return _mm512_setzero_ps();
}

VEC_INLINE vec vec_splat(float value)
{
    return _mm512_set1_ps(value);
}

VEC_INLINE vec_mask vec_first_lanes(size_t count)
{
    return (vec_mask)((1U << count) - 1);
}

VEC_INLINE vec vec_load(const void *source)
{
    return _mm512_loadu_ps(source);
}

VEC_INLINE void vec_store(float *target, vec value)
{
    _mm512_storeu_ps(target, value);
}

VEC_INLINE vec vec_load_partial(const void *source, size_t count)
{
    return _mm512_maskz_loadu_ps(vec_first_lanes(count), source);
}

VEC_INLINE void vec_store_partial(float *target, vec value, size_t count)
{
    _mm512_mask_storeu_ps(target, vec_first_lanes(count), value);
}

VEC_INLINE vec vec_add(vec left, vec right)
{
    return _mm512_add_ps(left, right);
}

VEC_INLINE vec vec_sub(vec left, vec right)
{
    return _mm512_sub_ps(left, right);
}

VEC_INLINE vec vec_mul(vec left, vec right)
{
    return _mm512_mul_ps(left, right);
}

VEC_INLINE vec vec_div(vec left, vec right)
{
    return _mm512_div_ps(left, right);
}

VEC_INLINE vec vec_fma(vec left, vec right, vec addend)
{
    return _mm512_fmadd_ps(left, right, addend);
}

VEC_INLINE vec vec_sqrt(vec x)
{
    return _mm512_sqrt_ps(x);
}

VEC_INLINE vec vec_min(vec left, vec right)
{
    return _mm512_min_ps(left, right);
}

VEC_INLINE vec vec_max(vec left, vec right)
{
    return _mm512_max_ps(left, right);
}

VEC_INLINE vec vec_abs(vec x)
{
    return _mm512_andnot_ps(vec_splat(-0.0f), x);
}

VEC_INLINE vec vec_neg(vec x)
{
    return _mm512_xor_ps(vec_splat(-0.0f), x);
}

VEC_INLINE vec vec_copysign(vec magnitude, vec sign)
{
    return _mm512_or_ps(vec_abs(magnitude), _mm512_and_ps(vec_splat(-0.0f), sign));
}

enum {
    VEC_ROUND_DOWN = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC,
    VEC_ROUND_UP = _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC,
    VEC_ROUND_TO_NEAREST = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC,
};

VEC_INLINE vec vec_floor(vec x)
{
    return _mm512_roundscale_ps(x, VEC_ROUND_DOWN);
}

VEC_INLINE vec vec_ceil(vec x)
{
    return _mm512_roundscale_ps(x, VEC_ROUND_UP);
}

VEC_INLINE vec vec_round(vec x)
{
    return _mm512_roundscale_ps(x, VEC_ROUND_TO_NEAREST);
}

VEC_INLINE vec_mask vec_less(vec left, vec right)
{
    return _mm512_cmp_ps_mask(left, right, _CMP_LT_OQ);
}

VEC_INLINE vec_mask vec_less_equal(vec left, vec right)
{
    return _mm512_cmp_ps_mask(left, right, _CMP_LE_OQ);
}

VEC_INLINE vec_mask vec_equal(vec left, vec right)
{
    return _mm512_cmp_ps_mask(left, right, _CMP_EQ_OQ);
}

VEC_INLINE vec_mask vec_is_nan(vec x)
{
    return _mm512_cmp_ps_mask(x, x, _CMP_UNORD_Q);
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
    return mask != 0;
}

VEC_INLINE vec vec_select(vec_mask mask, vec if_set, vec if_clear)
{
    return _mm512_mask_blend_ps(mask, if_clear, if_set);
}

/* Halves four times. The _mm512_reduce intrinsics would leave the order to the compiler. */
VEC_INLINE float vec_reduce(vec x, vec (*combine)(vec left, vec right))
{
    x = combine(x, _mm512_shuffle_f32x4(x, x, 0x4e));
    x = combine(x, _mm512_shuffle_f32x4(x, x, 0xb1));
    x = combine(x, _mm512_shuffle_ps(x, x, 0x4e));
    x = combine(x, _mm512_shuffle_ps(x, x, 0xb1));
    return _mm_cvtss_f32(_mm512_castps512_ps128(x));
}

VEC_INLINE float vec_reduce_sum(vec x)
{
    return vec_reduce(x, vec_add);
}

VEC_INLINE float vec_reduce_min(vec x)
{
    return vec_reduce(x, vec_min);
}

VEC_INLINE float vec_reduce_max(vec x)
{
    return vec_reduce(x, vec_max);
}

VEC_INLINE vec vec_exponent_from_bits(vec x)
{
    return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(x), 23));
}

VEC_INLINE vec vec_exponent(vec x)
{
    __m512i biased = _mm512_srli_epi32(_mm512_castps_si512(x), 23);
    return vec_sub(_mm512_cvtepi32_ps(biased), vec_splat(127.0f));
}

VEC_INLINE vec vec_mantissa(vec x)
{
    vec fraction = _mm512_and_ps(x, _mm512_castsi512_ps(_mm512_set1_epi32(0x7fffff)));
    return _mm512_or_ps(fraction, vec_splat(1.0f));
}

VEC_INLINE vec vec_even_lanes(vec first, vec second)
{
    __m512i evens = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    return _mm512_permutex2var_ps(first, evens, second);
}

VEC_INLINE void vec_zip(vec left, vec right, vec zipped[2])
{
    __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    __m512i high = _mm512_setr_epi32(8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    zipped[0] = _mm512_permutex2var_ps(left, low, right);
    zipped[1] = _mm512_permutex2var_ps(left, high, right);
}

VEC_INLINE void vec_splat_quads(vec x, vec quads[4])
{
    quads[0] = _mm512_shuffle_ps(x, x, 0x00);
    quads[1] = _mm512_shuffle_ps(x, x, 0x55);
    quads[2] = _mm512_shuffle_ps(x, x, 0xaa);
    quads[3] = _mm512_shuffle_ps(x, x, 0xff);
}

/* Transposes each square of four by four, and then the squares themselves. */
VEC_INLINE void vec_transpose(vec rows[VEC_LANES])
{
    vec quads[VEC_LANES];
    VEC_UNROLL
    for (int i = 0; i < VEC_LANES; i += 4) {
        vec low[] = {_mm512_unpacklo_ps(rows[i], rows[i + 1]),
                     _mm512_unpacklo_ps(rows[i + 2], rows[i + 3])};
        vec high[] = {_mm512_unpackhi_ps(rows[i], rows[i + 1]),
                      _mm512_unpackhi_ps(rows[i + 2], rows[i + 3])};
        quads[i] = _mm512_shuffle_ps(low[0], low[1], 0x44);
        quads[i + 1] = _mm512_shuffle_ps(low[0], low[1], 0xee);
        quads[i + 2] = _mm512_shuffle_ps(high[0], high[1], 0x44);
        quads[i + 3] = _mm512_shuffle_ps(high[0], high[1], 0xee);
    }

    VEC_UNROLL
    for (int i = 0; i < 4; i++) {
        vec even[] = {_mm512_shuffle_f32x4(quads[i], quads[i + 4], 0x88),
                      _mm512_shuffle_f32x4(quads[i + 8], quads[i + 12], 0x88)};
        vec odd[] = {_mm512_shuffle_f32x4(quads[i], quads[i + 4], 0xdd),
                     _mm512_shuffle_f32x4(quads[i + 8], quads[i + 12], 0xdd)};
        rows[i] = _mm512_shuffle_f32x4(even[0], even[1], 0x88);
        rows[i + 4] = _mm512_shuffle_f32x4(odd[0], odd[1], 0x88);
        rows[i + 8] = _mm512_shuffle_f32x4(even[0], even[1], 0xdd);
        rows[i + 12] = _mm512_shuffle_f32x4(odd[0], odd[1], 0xdd);
    }
}

typedef __m512i vec_int;

VEC_INLINE vec_int vec_as_int(vec x)
{
    return _mm512_castps_si512(x);
}

VEC_INLINE vec vec_as_float(vec_int x)
{
    return _mm512_castsi512_ps(x);
}

VEC_INLINE vec_int vec_to_int(vec x)
{
    return _mm512_cvtps_epi32(x);
}

VEC_INLINE vec vec_to_float(vec_int x)
{
    return _mm512_cvtepi32_ps(x);
}

VEC_INLINE vec_int vec_truncate(vec x)
{
    return _mm512_cvttps_epi32(x);
}

VEC_INLINE vec_int vec_int_splat(uint32_t value)
{
    return _mm512_set1_epi32((int)value);
}

VEC_INLINE vec_int vec_int_add(vec_int left, vec_int right)
{
    return _mm512_add_epi32(left, right);
}

VEC_INLINE vec_int vec_int_sub(vec_int left, vec_int right)
{
    return _mm512_sub_epi32(left, right);
}

VEC_INLINE vec_int vec_int_mul(vec_int left, vec_int right)
{
    return _mm512_mullo_epi32(left, right);
}

VEC_INLINE vec_int vec_int_and(vec_int left, vec_int right)
{
    return _mm512_and_si512(left, right);
}

VEC_INLINE vec_int vec_int_xor(vec_int left, vec_int right)
{
    return _mm512_xor_si512(left, right);
}

VEC_INLINE vec_int vec_int_shift_right(vec_int x, int bits)
{
    return _mm512_srli_epi32(x, bits);
}

VEC_INLINE vec_int vec_int_shift_left(vec_int x, int bits)
{
    return _mm512_slli_epi32(x, bits);
}

VEC_INLINE vec_int vec_int_shift_right_signed(vec_int x, int bits)
{
    return _mm512_srai_epi32(x, bits);
}

VEC_INLINE vec vec_load_halves(const uint16_t *source)
{
    return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)source));
}

VEC_INLINE vec_int vec_load_bytes(const uint8_t *source)
{
    return _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)source));
}

VEC_INLINE void vec_store_bytes(uint8_t *target, vec_int x)
{
    _mm_storeu_si128((__m128i *)target, _mm512_cvtepi32_epi8(x));
}

VEC_INLINE void vec_store_bytes_of_two(uint8_t *target, vec_int first, vec_int second)
{
    vec_store_bytes(target, first);
    vec_store_bytes(target + VEC_LANES, second);
}

VEC_INLINE vec_int vec_load_bytes_as_shorts(const uint8_t *source)
{
    return _mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i *)source));
}

VEC_INLINE void vec_load_byte_pairs(const uint8_t *low, const uint8_t *high, vec_int pairs[2])
{
    VEC_UNROLL
    for (size_t v = 0; v < 2; v++) {
        vec_int highs = vec_int_shift_left(vec_load_bytes(high + v * VEC_LANES), 16);
        pairs[v] = vec_int_xor(vec_load_bytes(low + v * VEC_LANES), highs);
    }
}

VEC_INLINE vec_int vec_high_bytes(vec_int x, bool is_signed)
{
    return is_signed ? _mm512_srai_epi16(x, 8) : _mm512_srli_epi16(x, 8);
}

VEC_INLINE vec_int vec_dot_shorts(vec_int sums, vec_int left, vec_int right)
{
    return vec_int_add(sums, _mm512_madd_epi16(left, right));
}

VEC_INLINE vec_int vec_max_bytes(vec_int left, vec_int right)
{
    return _mm512_max_epu8(left, right);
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
            vec_int row = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)entries));
            table->rows[half][i] = vec_int_xor(row, previous);
            previous = row;
        }
    }
}

VEC_INLINE vec_int vec_look_up(const vec_table *table, vec_int bytes)
{
    vec_int index = vec_int_and(bytes, _mm512_set1_epi8(INT8_MAX));
    vec_int low = vec_int_splat(0);
    vec_int high = vec_int_splat(0);

    VEC_UNROLL
    for (int i = 0; i < VEC_TABLE_ROWS; i++) {
        low = vec_int_xor(low, _mm512_shuffle_epi8(table->rows[0][i], index));
        high = vec_int_xor(high, _mm512_shuffle_epi8(table->rows[1][i], index));
        index = _mm512_subs_epi8(index, _mm512_set1_epi8(VEC_TABLE_COLUMNS));
    }
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(bytes), low, high);
}

#ifdef RN_TABLE_HAS_BYTE_DOT

#define VEC_DOT_SATURATES false

VEC_INLINE vec_int vec_dot(vec_int sums, vec_int unsigned_bytes, vec_int signed_bytes)
{
    return _mm512_dpbusd_epi32(sums, unsigned_bytes, signed_bytes);
}

#else

#define VEC_DOT_SATURATES true

VEC_INLINE vec_int vec_dot(vec_int sums, vec_int unsigned_bytes, vec_int signed_bytes)
{
    __m512i pairs = _mm512_maddubs_epi16(unsigned_bytes, signed_bytes);
    return vec_dot_shorts(sums, pairs, _mm512_set1_epi16(1));
}

VEC_INLINE vec_int vec_dot_nibbles(vec_int tally, vec_int nibbles, vec_int signed_bytes)
{
    return _mm512_add_epi16(tally, _mm512_maddubs_epi16(nibbles, signed_bytes));
}

VEC_INLINE vec_int vec_tally_sums(vec_int tally)
{
    return _mm512_madd_epi16(tally, _mm512_set1_epi16(1));
}

#endif

#endif
