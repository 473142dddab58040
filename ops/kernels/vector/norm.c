/* Softmax and normalization. */
#include "ops/kernels/norm.h"

#include "ops/kernels/simd/functions.h"

enum {
    /* Sums are split over this many vectors, so that an addition need not wait for the last. */
    WAYS = 4,

    /* So many terms go into one f32 sum, before that is added to a longer one. */
    RUN = 32,
};

typedef enum {
    TERM_PLAIN,
    TERM_SQUARE,
    TERM_EXP_KEPT, /* also written to the output */

    /* A logarithm needs the small terms apart from the ones, beside which they would be lost. */
    TERM_EXP_BELOW_ONE,
    TERM_ONE,
} term_kind;

VEC_INLINE vec term_of(term_kind kind, vec x)
{
    switch (kind) {
    case TERM_PLAIN:
        return x;
    case TERM_SQUARE:
        return vec_mul(x, x);
    case TERM_EXP_KEPT:
        return vec_exp_nonpositive(x);
    case TERM_EXP_BELOW_ONE:
        return vec_select(vec_equal(x, vec_zero()), vec_zero(), vec_exp_nonpositive(x));
    default:
        return vec_select(vec_equal(x, vec_zero()), vec_splat(1.0f), vec_zero());
    }
}

/* One vector's terms, which are functions of x - shift; or fewer, with zeros after them. */
VEC_INLINE vec take_terms(term_kind kind, const float *input, float *output, size_t at,
                          size_t count, vec shift)
{
    vec term = term_of(kind, vec_sub(vec_load_up_to(input + at, count), shift));
    if (kind == TERM_EXP_KEPT) {
        vec_store_up_to(output + at, term, count);
    }
    return count >= VEC_LANES ? term : vec_select(vec_first_lanes(count), term, vec_zero());
}

VEC_INLINE double sum_row(term_kind kind, const float *input, float *output, size_t length,
                          float shift)
{
    const vec shifts = vec_splat(shift);
    double total = 0;

    for (size_t i = 0; i < length;) {
        size_t end = RN_MIN(length, i + (size_t)RUN * WAYS * VEC_LANES);
        vec sums[WAYS] = {vec_zero(), vec_zero(), vec_zero(), vec_zero()};

        for (; i + WAYS * VEC_LANES <= end; i += WAYS * VEC_LANES) {
            VEC_UNROLL
            for (size_t way = 0; way < WAYS; way++) {
                vec terms = take_terms(kind, input, output, i + way * VEC_LANES, VEC_LANES, shifts);
                sums[way] = vec_add(sums[way], terms);
            }
        }
        for (; i < end; i += VEC_LANES) {
            sums[0] = vec_add(sums[0], take_terms(kind, input, output, i, end - i, shifts));
        }
        total += vec_reduce_sum(vec_add(vec_add(sums[0], sums[1]), vec_add(sums[2], sums[3])));
    }
    return total;
}

static void affine(rn_affine map, const float *input, float *output, size_t length)
{
    vec mean = vec_splat(map.mean);
    vec factor = vec_splat(map.factor);
    vec bias = vec_splat(map.bias);

    size_t i = 0;
    for (; i + VEC_LANES <= length; i += VEC_LANES) {
        vec_store(output + i, vec_fma(vec_sub(vec_load(input + i), mean), factor, bias));
    }
    if (i < length) {
        vec centred = vec_sub(vec_load_partial(input + i, length - i), mean);
        vec_store_partial(output + i, vec_fma(centred, factor, bias), length - i);
    }
}

/* A NaN may be missed here, but it then reaches every result through the sum. */
static float largest_of_row(const float *input, size_t length)
{
    const vec lowest = vec_splat(-INFINITY);
    vec largest[WAYS] = {lowest, lowest, lowest, lowest};

    size_t i = 0;
    for (; i + WAYS * VEC_LANES <= length; i += WAYS * VEC_LANES) {
        VEC_UNROLL
        for (size_t way = 0; way < WAYS; way++) {
            largest[way] = vec_max(vec_load(input + i + way * VEC_LANES), largest[way]);
        }
    }
    for (; i < length; i += VEC_LANES) {
        vec x = vec_load_filled(input + i, RN_MIN(length - i, VEC_LANES), lowest);
        largest[0] = vec_max(x, largest[0]);
    }
    return vec_reduce_max(
        vec_max(vec_max(largest[0], largest[1]), vec_max(largest[2], largest[3])));
}

static void softmax_row(const float *input, float *output, size_t length, bool takes_log)
{
    float largest = largest_of_row(input, length);

    if (takes_log) {
        double rest = sum_row(TERM_ONE, input, NULL, length, largest) - 1 +
                      sum_row(TERM_EXP_BELOW_ONE, input, NULL, length, largest);
        affine((rn_affine){largest, 1.0f, (float)-log1p(rest)}, input, output, length);
    } else {
        float sum = (float)sum_row(TERM_EXP_KEPT, input, output, length, largest);
        affine((rn_affine){0.0f, 1.0f / sum, 0.0f}, output, output, length);
    }
}

/* Runs of RUN terms are added up with Kahan's compensation, since lanes cannot hold doubles. */
VEC_INLINE vec sum_columns(term_kind kind, const float *input, float *output, size_t length,
                           size_t stride, size_t count, vec shifts)
{
    vec total = vec_zero();
    vec lost = vec_zero();

    for (size_t j = 0; j < length;) {
        vec run = lost;
        for (size_t end = RN_MIN(length, j + RUN); j < end; j++) {
            run = vec_add(run, take_terms(kind, input, output, j * stride, count, shifts));
        }

        vec before = total;
        total = vec_add(total, run);
        lost = vec_sub(run, vec_sub(total, before));
    }
    return total;
}

/* What the sum's rounding dropped is added back, at the logarithm's slope. */
VEC_INLINE vec log_of_sum(vec whole, vec rest)
{
    vec sum = vec_add(whole, rest);
    return vec_add(vec_log(sum), vec_div(vec_sub(rest, vec_sub(sum, whole)), sum));
}

VEC_INLINE void softmax_strip(const float *input, float *output, size_t length, size_t stride,
                              size_t count, bool takes_log)
{
    vec largest = vec_splat(-INFINITY);
    for (size_t j = 0; j < length; j++) {
        largest = vec_max(vec_load_up_to(input + j * stride, count), largest);
    }

    if (takes_log) {
        vec ones = sum_columns(TERM_ONE, input, NULL, length, stride, count, largest);
        vec small = sum_columns(TERM_EXP_BELOW_ONE, input, NULL, length, stride, count, largest);
        vec offset = log_of_sum(ones, small);
        for (size_t j = 0; j < length; j++) {
            vec x = vec_sub(vec_load_up_to(input + j * stride, count), largest);
            vec_store_up_to(output + j * stride, vec_sub(x, offset), count);
        }
        return;
    }

    vec sums = sum_columns(TERM_EXP_KEPT, input, output, length, stride, count, largest);
    vec factor = vec_div(vec_splat(1.0f), sums);
    for (size_t j = 0; j < length; j++) {
        float *row = output + j * stride;
        vec_store_up_to(row, vec_mul(vec_load_up_to(row, count), factor), count);
    }
}

static void softmax_columns(const float *input, float *output, size_t length, size_t stride,
                            size_t count, bool takes_log)
{
    size_t i = 0;
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        softmax_strip(input + i, output + i, length, stride, VEC_LANES, takes_log);
    }
    if (i < count) {
        softmax_strip(input + i, output + i, length, stride, count - i, takes_log);
    }
}

static float mean_square_about(const float *input, size_t length, float centre)
{
    return (float)(sum_row(TERM_SQUARE, input, NULL, length, centre) / (double)length);
}

/* A short row is one chain of dependent steps, so each pass goes over all the rows. */
static void moments(const float *input, size_t length, size_t count, rn_moments *results)
{
    /* Summing distances from the first element keeps a large common offset out of the rounding. */
    double means[RN_MOST_MEASURED_ROWS];
    for (size_t i = 0; i < count; i++) {
        const float *row = input + i * length;
        float origin = isfinite(row[0]) ? row[0] : 0.0f;
        means[i] = origin + sum_row(TERM_PLAIN, row, NULL, length, origin) / (double)length;
    }

    /* The squares are taken about the rounded mean, which adds just the square of that rounding. */
    for (size_t i = 0; i < count; i++) {
        float rounded = (float)means[i];
        float excess = (float)((means[i] - rounded) * (means[i] - rounded));
        float variance = mean_square_about(input + i * length, length, rounded) - excess;
        results[i] = (rn_moments){rounded, variance < 0 ? 0.0f : variance};
    }
}

static float mean_square(const float *input, size_t length)
{
    return mean_square_about(input, length, 0.0f);
}

VEC_INLINE void normalize_part(vec mean, vec factor, const float *scales, const float *biases,
                               const float *input, float *output, size_t at, size_t count)
{
    vec normal = vec_mul(vec_sub(vec_load_up_to(input + at, count), mean), factor);
    vec bias = biases != NULL ? vec_load_up_to(biases + at, count) : vec_splat(-0.0f);
    vec_store_up_to(output + at, vec_fma(normal, vec_load_up_to(scales + at, count), bias), count);
}

static void normalize(float mean, float factor, const float *scales, const float *biases,
                      const float *input, float *output, size_t length)
{
    vec means = vec_splat(mean);
    vec factors = vec_splat(factor);

    size_t i = 0;
    for (; i + VEC_LANES <= length; i += VEC_LANES) {
        normalize_part(means, factors, scales, biases, input, output, i, VEC_LANES);
    }
    if (i < length) {
        normalize_part(means, factors, scales, biases, input, output, i, length - i);
    }
}

static void affine_each(const float *means, const float *factors, const float *biases,
                        const float *input, float *output, size_t length)
{
    for (size_t i = 0; i < length; i += VEC_LANES) {
        size_t rest = length - i;
        vec centred = vec_sub(vec_load_up_to(input + i, rest), vec_load_up_to(means + i, rest));
        vec result =
            vec_fma(centred, vec_load_up_to(factors + i, rest), vec_load_up_to(biases + i, rest));
        vec_store_up_to(output + i, result, rest);
    }
}

RN_KERNELS(norm) = {
    .softmax_row = softmax_row,
    .softmax_columns = softmax_columns,
    .moments = moments,
    .mean_square = mean_square,
    .affine = affine,
    .normalize = normalize,
    .affine_each = affine_each,
};
