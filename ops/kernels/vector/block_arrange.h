/* Puts a row of inputs in the form and order in which block_gemm.c's tiles meet them. */
#ifndef RN_KERNELS_VECTOR_BLOCK_ARRANGE_H
#define RN_KERNELS_VECTOR_BLOCK_ARRANGE_H

#include "ops/kernels/block_gemm.h"
#include "ops/kernels/simd/simd.h"

#include <float.h>
#include <math.h>

enum {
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

/* The inputs that meet one field of a word are gathered into a word of their own. */
VEC_INLINE void sort_by_field(uint8_t *target, const uint8_t *bytes, size_t fields)
{
    VEC_UNROLL
    for (size_t i = 0; i < RN_SMALLEST_BLOCK; i++) {
        size_t span = fields * sizeof(float);
        target[i / span * span + i % fields * sizeof(float) + i % span / fields] = bytes[i];
    }
}

VEC_INLINE void arrange_rounded_block(const rn_block_shape *shape, const float *inputs,
                                      size_t count, float limit, float *arranged)
{
    float largest = largest_magnitude(inputs, count, limit);
    float inverse = INT8_MAX / largest;
    bool can_round = isfinite(inverse);
    vec sum = vec_zero();

    for (size_t first = 0; first < shape->block_size; first += RN_SMALLEST_BLOCK) {
        uint8_t bytes[RN_SMALLEST_BLOCK] = {0};
        for (size_t i = 0; i < RN_SMALLEST_BLOCK; i += VEC_LANES) {
            vec steps = vec_zero();
            if (can_round && first + i < count) {
                vec x = load_within(inputs + first + i, count - first - i, limit);
                steps = vec_round(vec_mul(x, vec_splat(inverse)));
            }
            vec_store_bytes(bytes + i, vec_to_int(steps));
            sum = vec_add(sum, steps);
        }

        uint8_t *target = (uint8_t *)(arranged + RN_ARRANGED_INPUTS) + first;
        if (shape->bits == 2) {
            sort_by_field(target, bytes, 4);
        } else if (shape->bits == 4) {
            sort_by_field(target, bytes, 2);
        } else {
            sort_by_field(target, bytes, 1);
        }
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
