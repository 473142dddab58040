/*
 * Winograd's transforms along one axis. The two points of a pair share their even and their odd
 * terms, which halves the work. Coefficients are worked out from the points as this is compiled.
 */
#include "ops/kernels/winograd.h"

#include "ops/kernels/simd/simd.h"

enum {
    MOST_PAIRS = RN_MOST_POINTS / 2 - 1
};

/*
 * Takes every second input for a coefficient, and multiplies by (y - p^2) for each pair p but one.
 * The result is the sum of the terms that are left.
 */
VEC_INLINE vec cancel_pairs(size_t points, size_t spared, const vec *inputs)
{
    size_t pairs = points / 2 - 1;
    size_t degree = 0;
    float polynomial[MOST_PAIRS + 1] = {1};

    VEC_UNROLL
    for (size_t pair = 0; pair < pairs; pair++) {
        float square = rn_winograd_point(points, pair) * rn_winograd_point(points, pair);
        degree += pair != spared;

        VEC_UNROLL
        for (size_t i = MOST_PAIRS; i > 0; i--) {
            polynomial[i] -= pair != spared ? square * polynomial[i - 1] : 0;
        }
    }

    vec sum = inputs[2 * degree];
    VEC_UNROLL
    for (size_t i = 1; i <= MOST_PAIRS; i++) {
        if (i <= degree) {
            sum = vec_fma(vec_splat(polynomial[i]), inputs[2 * (degree - i)], sum);
        }
    }
    return sum;
}

VEC_INLINE void spread_vector(size_t points, const vec *inputs, float *results, size_t stride)
{
    size_t pairs = points / 2 - 1;
    vec_store(results, cancel_pairs(points, pairs, inputs));

    VEC_UNROLL
    for (size_t pair = 0; pair < pairs; pair++) {
        float point = rn_winograd_point(points, pair);
        vec odd = cancel_pairs(points, pair, inputs + 1);
        vec even = cancel_pairs(points, pair, inputs + 2);
        vec_store(results + (2 * pair + 1) * stride, vec_fma(odd, vec_splat(point), even));
        vec_store(results + (2 * pair + 2) * stride, vec_fma(odd, vec_splat(-point), even));
    }

    vec_store(results + (points - 1) * stride, cancel_pairs(points, pairs, inputs + 1));
}

VEC_INLINE void spread_arrays(size_t points, const float *const *inputs, float *results,
                              size_t stride, size_t count)
{
    const float *arrays[RN_MOST_POINTS];
    vec vectors[RN_MOST_POINTS];
    VEC_UNROLL
    for (size_t j = 0; j < points; j++) {
        arrays[j] = inputs[j];
    }

    size_t i = 0;
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        VEC_UNROLL
        for (size_t j = 0; j < points; j++) {
            vectors[j] = vec_load(arrays[j] + i);
        }
        spread_vector(points, vectors, results + i, stride);
    }

    if (i < count) {
        VEC_UNROLL
        for (size_t j = 0; j < points; j++) {
            vectors[j] = vec_load_partial(arrays[j] + i, count - i);
        }
        spread_vector(points, vectors, results + i, stride);
    }
}

static void spread(size_t points, const float *const *inputs, float *results, size_t stride,
                   size_t count)
{
    if (points == 4) {
        spread_arrays(4, inputs, results, stride, count);
    } else if (points == 6) {
        spread_arrays(6, inputs, results, stride, count);
    } else {
        spread_arrays(RN_MOST_POINTS, inputs, results, stride, count);
    }
}

VEC_INLINE void measure_vector(size_t points, const float *const *inputs, const float *gains,
                               size_t first, size_t lanes, vec *largest)
{
    vec gain = vec_load_up_to(gains + first, lanes);
    VEC_UNROLL
    for (size_t j = 0; j < points; j++) {
        vec size = vec_abs(vec_mul(vec_load_up_to(inputs[j] + first, lanes), gain));
        largest[j] = vec_max(size, largest[j]);
    }
}

VEC_INLINE void measure_arrays(size_t points, const float *const *inputs, const float *gains,
                               float *magnitudes, size_t count)
{
    vec largest[RN_MOST_POINTS];
    VEC_UNROLL
    for (size_t j = 0; j < points; j++) {
        largest[j] = vec_splat(magnitudes[j]);
    }

    size_t i = 0;
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        measure_vector(points, inputs, gains, i, VEC_LANES, largest);
    }
    if (i < count) {
        measure_vector(points, inputs, gains, i, count - i, largest);
    }

    VEC_UNROLL
    for (size_t j = 0; j < points; j++) {
        magnitudes[j] = vec_reduce_max(largest[j]);
    }
}

static void measure(size_t points, const float *const *inputs, const float *gains,
                    float *magnitudes, size_t count)
{
    if (points == 4) {
        measure_arrays(4, inputs, gains, magnitudes, count);
    } else if (points == 6) {
        measure_arrays(6, inputs, gains, magnitudes, count);
    } else {
        measure_arrays(RN_MOST_POINTS, inputs, gains, magnitudes, count);
    }
}

/* Output j is the sum of each point's value times the point to the power of j. */
VEC_INLINE vec gather_vector(size_t points, size_t outputs, float *sums, size_t stride)
{
    size_t pairs = points / 2 - 1;
    vec halves[2][MOST_PAIRS];
    float powers[MOST_PAIRS];
    vec first = vec_load(sums);
    vec infinity = vec_load(sums + (points - 1) * stride);

    VEC_UNROLL
    for (size_t pair = 0; pair < pairs; pair++) {
        vec positive = vec_load(sums + (2 * pair + 1) * stride);
        vec negative = vec_load(sums + (2 * pair + 2) * stride);
        halves[0][pair] = vec_add(positive, negative);
        halves[1][pair] = vec_sub(positive, negative);
        first = vec_add(first, halves[0][pair]);
        powers[pair] = 1;
    }
    vec_store(sums, first);

    VEC_UNROLL
    for (size_t j = 1; j < points - 2; j++) {
        vec output = j + 1 == outputs ? infinity : vec_zero();
        VEC_UNROLL
        for (size_t pair = 0; pair < pairs; pair++) {
            powers[pair] *= rn_winograd_point(points, pair);
            output = vec_fma(vec_splat(powers[pair]), halves[j % 2][pair], output);
        }

        vec_store(sums + j * stride, output);
        if (j + 1 == outputs) {
            /* Between them, the first and the last output hold every point. */
            return vec_add(first, output);
        }
    }
    return first;
}

VEC_INLINE bool gather_arrays(size_t points, size_t outputs, float *sums, size_t stride,
                              size_t count)
{
    vec poison = vec_zero();
    for (size_t i = 0; i < count; i += VEC_LANES) {
        poison = vec_fma(gather_vector(points, outputs, sums + i, stride), vec_zero(), poison);
    }
    return !vec_mask_any(vec_is_nan(poison));
}

static bool gather(const rn_winograd_axis *axis, float *sums, size_t stride, size_t count)
{
    if (axis->points == 4) {
        return gather_arrays(4, 2, sums, stride, count);
    }
    if (axis->points == 6) {
        return gather_arrays(6, axis->outputs, sums, stride, count);
    }
    return gather_arrays(RN_MOST_POINTS, axis->outputs, sums, stride, count);
}

static void combine(const float *factors, size_t terms, const float *arrays, size_t stride,
                    float *result, size_t count)
{
    for (size_t i = 0; i < count; i += RN_PANEL_VECTORS * VEC_LANES) {
        vec sums[RN_PANEL_VECTORS];
        VEC_UNROLL
        for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
            sums[v] = vec_zero();
        }

        for (size_t term = 0; term < terms; term++) {
            VEC_UNROLL
            for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
                vec x = vec_load(arrays + term * stride + i + v * VEC_LANES);
                sums[v] = vec_fma(vec_splat(factors[term]), x, sums[v]);
            }
        }

        VEC_UNROLL
        for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
            vec_store(result + i + v * VEC_LANES, sums[v]);
        }
    }
}

RN_KERNELS(winograd) = {
    .measure = measure,
    .spread = spread,
    .gather = gather,
    .combine = combine,
};
