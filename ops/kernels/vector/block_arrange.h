/* Puts a row of inputs in the form and order in which block_gemm.c's tiles meet them. */
#ifndef RN_KERNELS_VECTOR_BLOCK_ARRANGE_H
#define RN_KERNELS_VECTOR_BLOCK_ARRANGE_H

#include "ops/kernels/block_gemm.h"
#include "ops/kernels/simd/simd.h"

#include <float.h>
#include <math.h>

enum {
    BYTE_BITS = 8,
    WORD_BITS = 32,
    MOST_FIELDS = 16,
};

/* Outliers lie within `outlier_spread` of a row's largest input, and the rest `outlier_gap` below.
 */
static const float outlier_spread = 16;
static const float outlier_gap = 256;

/* Zeros take the place of numbers above `limit`. */
VEC_INLINE vec load_within(const float *numbers, size_t count, float limit)
{
    vec x = vec_load_up_to(numbers, count);
    return vec_select(vec_less(vec_splat(limit), vec_abs(x)), vec_zero(), x);
}

/* Of the numbers up to `limit`. NaN if any is NaN. */
VEC_INLINE float largest_magnitude(const float *numbers, size_t count, float limit)
{
    vec largest = vec_zero();
    vec_mask has_nan = vec_is_nan(largest);

    for (size_t i = 0; i < count; i += VEC_LANES) {
        vec x = load_within(numbers + i, count - i, limit);
        largest = vec_max(vec_abs(x), largest);
        has_nan = vec_mask_or(has_nan, vec_is_nan(x));
    }
    return vec_mask_any(has_nan) ? NAN : vec_reduce_max(largest);
}

/* Where inputs are rounded, the model asks for a finite outlier to swamp the rest of its block. */
static float outlier_limit(const rn_block_shape *shape, const float *row)
{
    float largest = largest_magnitude(row, shape->k, INFINITY);
    if (isinf(largest)) {
        return FLT_MAX;
    }
    if (shape->rounds_input) {
        return INFINITY;
    }

    float rest = largest_magnitude(row, shape->k, largest / outlier_spread);
    return rest > 0 && rest < largest / outlier_gap ? rest : INFINITY;
}

/*
 * A level is converted where it stands in its word, which saves a shift, and its input is scaled
 * down to make up for that. Only the last is shifted, since it holds the sign bit.
 */
static void arrange_floats(const rn_block_shape *shape, const float *row, float limit,
                           float *arranged)
{
    size_t fields = WORD_BITS / shape->bits;
    float factors[MOST_FIELDS];
    for (size_t i = 0; i < MOST_FIELDS; i++) {
        size_t field = i & (fields - 1);
        factors[i] = field + 1 < fields ? 1.0f / (float)(1U << field * shape->bits) : 1.0f;
    }

    for (size_t first = 0; first < shape->k; first += shape->block_size) {
        vec sum = vec_zero();

        for (size_t i = 0; i < shape->block_size; i += VEC_LANES) {
            size_t k = first + i;
            vec x = k < shape->k ? load_within(row + k, shape->k - k, limit) : vec_zero();
            vec_store(arranged + RN_ARRANGED_INPUTS + i,
                      vec_mul(x, vec_load(factors + i % MOST_FIELDS)));
            sum = vec_add(sum, x);
        }

        arranged[RN_ARRANGED_NEGATED_SUM] = -vec_reduce_sum(sum);
        arranged += rn_block_arranged_length(shape);
    }
}

VEC_INLINE bool rounds_to_shorts(size_t bits)
{
    return bits == BYTE_BITS && VEC_DOT_SATURATES;
}

/* The inputs that meet one field of a word are gathered into a word of their own. */
VEC_INLINE void sort_bytes(void *target, const int32_t *steps, size_t fields)
{
    int8_t bytes[RN_SMALLEST_BLOCK];
    VEC_UNROLL
    for (size_t i = 0; i < RN_SMALLEST_BLOCK; i++) {
        size_t span = fields * sizeof(float);
        bytes[i] =
            (int8_t)steps[i / span * span + i % sizeof(float) * fields + i % span / sizeof(float)];
    }
    memcpy(target, bytes, sizeof bytes);
}

/* The same for words of four levels, whose two fields are the even and the odd ones. */
VEC_INLINE void sort_shorts(void *target, const int32_t *steps)
{
    int16_t shorts[RN_SMALLEST_BLOCK];
    VEC_UNROLL
    for (size_t i = 0; i < RN_SMALLEST_BLOCK; i++) {
        shorts[i] = (int16_t)steps[i / 4 * 4 + i % 2 * 2 + i % 4 / 2];
    }
    memcpy(target, shorts, sizeof shorts);
}

VEC_INLINE void store_steps(float *inputs, size_t first, const int32_t *steps, size_t bits)
{
    if (rounds_to_shorts(bits)) {
        sort_shorts((char *)inputs + first * sizeof(int16_t), steps);
    } else if (bits == 2) {
        sort_bytes((char *)inputs + first, steps, 4);
    } else if (bits == 4) {
        sort_bytes((char *)inputs + first, steps, 2);
    } else {
        sort_bytes((char *)inputs + first, steps, 1);
    }
}

static void arrange_rounded_block(const rn_block_shape *shape, const float *inputs, size_t count,
                                  float limit, float *arranged)
{
    float largest = largest_magnitude(inputs, count, limit);
    float inverse = INT8_MAX / largest;
    bool can_round = isfinite(inverse);
    vec sum = vec_zero();

    for (size_t first = 0; first < shape->block_size; first += RN_SMALLEST_BLOCK) {
        int32_t integers[RN_SMALLEST_BLOCK];
        VEC_UNROLL
        for (size_t i = 0; i < RN_SMALLEST_BLOCK; i += VEC_LANES) {
            vec steps = vec_zero();
            if (can_round && first + i < count) {
                vec x = load_within(inputs + first + i, count - first - i, limit);
                steps = vec_round(vec_mul(x, vec_splat(inverse)));
            }

            vec_int whole = vec_to_int(steps);
            memcpy(integers + i, &whole, sizeof whole);
            sum = vec_add(sum, steps);
        }
        store_steps(arranged + RN_ARRANGED_INPUTS, first, integers, shape->bits);
    }

    arranged[RN_ARRANGED_NEGATED_SUM] = -vec_reduce_sum(sum);
    arranged[RN_ARRANGED_SCALE] = largest / INT8_MAX;
}

static float arrange(const rn_block_shape *shape, const float *row, float *arranged)
{
    float limit = outlier_limit(shape, row);
    if (!shape->rounds_input) {
        arrange_floats(shape, row, limit, arranged);
        return limit;
    }

    for (size_t first = 0; first < shape->k; first += shape->block_size) {
        arrange_rounded_block(shape, row + first, RN_MIN(shape->k - first, shape->block_size),
                              limit, arranged);
        arranged += rn_block_arranged_length(shape);
    }
    return limit;
}

#endif
