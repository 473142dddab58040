/* Arithmetic over arrays of floats. */
#include "ops/kernels/elementwise.h"

#include "ops/kernels/simd/functions.h"

#include <string.h>

VEC_INLINE vec sign(vec x)
{
    return vec_select(vec_less(vec_zero(), vec_abs(x)), vec_copysign(vec_splat(1.0f), x), x);
}

VEC_INLINE vec reciprocal(vec x)
{
    return vec_div(vec_splat(1.0f), x);
}

VEC_INLINE vec half_power(vec x)
{
    vec root = vec_add(vec_sqrt(x), vec_zero());
    return vec_select(vec_equal(x, vec_splat(-INFINITY)), vec_splat(INFINITY), root);
}

VEC_INLINE vec cube(vec x)
{
    return vec_mul(vec_mul(x, x), x);
}

VEC_INLINE vec softsign(vec x)
{
    return vec_div(x, vec_add(vec_abs(x), vec_splat(1.0f)));
}

VEC_INLINE vec softplus(vec x)
{
    vec one = vec_splat(1.0f);
    vec decay = vec_exp_nonpositive(vec_neg(vec_abs(x)));

    /* log(1 + decay), with what the sum rounded away put back along the logarithm's slope. */
    vec sum = vec_add(one, decay);
    vec lost = vec_sub(decay, vec_sub(sum, one));
    return vec_add(vec_max(vec_zero(), x), vec_add(vec_log(sum), vec_div(lost, sum)));
}

/* With g = e^x, tanh(log(1 + g)) is g (g + 2) / (g (g + 2) + 2), which has reached 1 by x = 20. */
VEC_INLINE vec mish(vec x)
{
    vec two = vec_splat(2.0f);
    vec growth = vec_exp(vec_min(vec_splat(20.0f), x));
    vec rise = vec_mul(growth, vec_add(growth, two));
    return vec_mul(x, vec_div(rise, vec_add(rise, two)));
}

/* Up to here, a count of quarter turns times each piece of pi / 2 but the last is exact. */
#define LARGEST_REDUCED_ANGLE 8192.0f

/* sin(x + shift pi / 2). */
VEC_INLINE vec shifted_sine(vec x, float shift)
{
    static const float quarter_turn[] = {0x1.92p0f, 0x1.fb4p-12f, 0x1.444p-24f, 0x1.68c234p-39f};
    static const float sine_series[] = {1.0f / 362880, -1.0f / 5040, 1.0f / 120, -1.0f / 6};
    static const float cosine_series[] = {-1.0f / 3628800, 1.0f / 40320, -1.0f / 720,
                                          1.0f / 24,       -1.0f / 2,    1.0f};

    vec quarters = vec_round(vec_mul(x, vec_splat((float)M_2_PI)));
    vec rest = x;
    VEC_UNROLL
    for (size_t i = 0; i < RN_COUNT_OF(quarter_turn); i++) {
        rest = vec_fma(quarters, vec_splat(-quarter_turn[i]), rest);
    }

    vec square = vec_mul(rest, rest);
    vec curve = vec_polynomial(square, sine_series, RN_COUNT_OF(sine_series));
    vec sine = vec_fma(vec_mul(curve, square), rest, rest);
    vec cosine = vec_polynomial(square, cosine_series, RN_COUNT_OF(cosine_series));

    /* The four quadrants take sine, cosine, -sine and -cosine. */
    vec halves = vec_mul(vec_add(quarters, vec_splat(shift)), vec_splat(0.5f));
    vec turns = vec_mul(vec_floor(halves), vec_splat(0.5f));
    vec value = vec_select(vec_equal(halves, vec_floor(halves)), sine, cosine);
    return vec_select(vec_equal(turns, vec_floor(turns)), value, vec_neg(value));
}

/* Puts the C library's result in the lanes of `near` whose angle is too large to reduce here. */
static vec mend_far_angles(vec x, vec near, float (*exact)(float))
{
    float angles[VEC_LANES];
    float results[VEC_LANES];
    vec_store(angles, x);
    vec_store(results, near);

    for (size_t i = 0; i < VEC_LANES; i++) {
        if (fabsf(angles[i]) > LARGEST_REDUCED_ANGLE) {
            results[i] = exact(angles[i]);
        }
    }
    return vec_load(results);
}

VEC_INLINE bool has_far_angle(vec x)
{
    return vec_mask_any(vec_less(vec_splat(LARGEST_REDUCED_ANGLE), vec_abs(x)));
}

VEC_INLINE vec sine(vec x)
{
    vec near = vec_select(vec_equal(x, vec_zero()), x, shifted_sine(x, 0.0f));
    return has_far_angle(x) ? mend_far_angles(x, near, sinf) : near;
}

VEC_INLINE vec cosine(vec x)
{
    vec near = shifted_sine(x, 1.0f);
    return has_far_angle(x) ? mend_far_angles(x, near, cosf) : near;
}

/* Turns the angle back by a quarter or an eighth of a turn, to where Taylor's series is short. */
VEC_INLINE vec arctangent(vec x)
{
    static const float series[] = {1.0f / 17, -1.0f / 15, 1.0f / 13, -1.0f / 11,
                                   1.0f / 9,  -1.0f / 7,  1.0f / 5,  -1.0f / 3};

    vec one = vec_splat(1.0f);
    vec size = vec_abs(x);
    vec_mask is_steep = vec_less(vec_splat((float)(M_SQRT2 + 1)), size);
    vec_mask is_flat = vec_less(size, vec_splat((float)(M_SQRT2 - 1)));

    vec rise = vec_select(is_steep, vec_neg(one), vec_select(is_flat, size, vec_sub(size, one)));
    vec run = vec_select(is_steep, size, vec_select(is_flat, one, vec_add(size, one)));
    vec turned = vec_select(is_steep, vec_splat((float)M_PI_2),
                            vec_select(is_flat, vec_zero(), vec_splat((float)M_PI_4)));

    vec slope = vec_div(rise, run);
    vec square = vec_mul(slope, slope);
    vec curve = vec_mul(vec_polynomial(square, series, RN_COUNT_OF(series)), square);
    return vec_copysign(vec_add(turned, vec_fma(curve, slope, slope)), x);
}

VEC_INLINE void map(vec (*apply)(vec), const float *input, float *output, size_t count)
{
    size_t i = 0;
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        vec_store(output + i, apply(vec_load(input + i)));
    }
    if (i < count) {
        vec_store_partial(output + i, apply(vec_load_partial(input + i, count - i)), count - i);
    }
}

#define UNARY(function)                                                         \
    static void map_##function(const float *input, float *output, size_t count) \
    {                                                                           \
        map(function, input, output, count);                                    \
    }

UNARY(vec_abs)
UNARY(vec_neg)
UNARY(sign)
UNARY(vec_floor)
UNARY(vec_ceil)
UNARY(vec_round)
UNARY(reciprocal)
UNARY(vec_sqrt)
UNARY(half_power)
UNARY(cube)
UNARY(sine)
UNARY(cosine)
UNARY(arctangent)
UNARY(softsign)
UNARY(softplus)
UNARY(mish)

static void map_elu(const rn_elu_curve *curve, const float *input, float *output, size_t count)
{
    vec slope = vec_splat(curve->slope);
    vec depth = vec_splat(curve->depth);
    vec rate = vec_splat(curve->rate);

    for (size_t i = 0; i < count; i += VEC_LANES) {
        vec x = vec_load_up_to(input + i, count - i);
        vec below = vec_mul(depth, vec_expm1_nonpositive(vec_min(vec_zero(), vec_mul(x, rate))));
        vec result = vec_select(vec_less(vec_zero(), x), vec_mul(slope, x), below);
        vec_store_up_to(output + i, result, count - i);
    }
}

VEC_INLINE vec prelu(vec x, vec slope)
{
    return vec_select(vec_less(x, vec_zero()), vec_mul(x, slope), x);
}

/* The steps are constants once this is inlined. */
VEC_INLINE void zip_steps(vec (*apply)(vec, vec), const float *left, size_t left_step,
                          const float *right, size_t right_step, float *output, size_t count)
{
    vec left_value = left_step ? vec_zero() : vec_splat(*left);
    vec right_value = right_step ? vec_zero() : vec_splat(*right);

    size_t i = 0;
    for (; i + 2 * VEC_LANES <= count; i += 2 * VEC_LANES) {
        VEC_UNROLL
        for (size_t part = 0; part < 2; part++) {
            size_t at = i + part * VEC_LANES;
            vec_store(output + at, apply(left_step ? vec_load(left + at) : left_value,
                                         right_step ? vec_load(right + at) : right_value));
        }
    }

    for (; i < count; i += VEC_LANES) {
        vec result = apply(left_step ? vec_load_up_to(left + i, count - i) : left_value,
                           right_step ? vec_load_up_to(right + i, count - i) : right_value);
        vec_store_up_to(output + i, result, count - i);
    }
}

VEC_INLINE void zip(vec (*apply)(vec, vec), rn_elements left, rn_elements right, float *output,
                    size_t count)
{
    if (right.step == 0) {
        zip_steps(apply, left.data, 1, right.data, 0, output, count);
    } else if (left.step == 0) {
        zip_steps(apply, left.data, 0, right.data, 1, output, count);
    } else {
        zip_steps(apply, left.data, 1, right.data, 1, output, count);
    }
}

#define BINARY(function)                                                                         \
    static void zip_##function(rn_elements left, rn_elements right, float *output, size_t count) \
    {                                                                                            \
        zip(function, left, right, output, count);                                               \
    }

BINARY(vec_add)
BINARY(vec_sub)
BINARY(vec_mul)
BINARY(vec_div)
BINARY(vec_min_or_nan)
BINARY(vec_max_or_nan)
BINARY(prelu)

/* The vector layer has no bytes, so loops over bools are left for the compiler to vectorize. */
VEC_INLINE void compare_steps(rn_compare_kind kind, const float *left, size_t left_step,
                              const float *right, size_t right_step, uint8_t *restrict output,
                              size_t count)
{
    for (size_t i = 0; i < count; i++) {
        float x = left[i * left_step];
        float y = right[i * right_step];
        output[i] = kind == RN_COMPARE_EQUAL ? x == y : kind == RN_COMPARE_LESS ? x < y : x <= y;
    }
}

VEC_INLINE void compare(rn_compare_kind kind, rn_elements left, rn_elements right, uint8_t *output,
                        size_t count)
{
    if (right.step == 0) {
        compare_steps(kind, left.data, 1, right.data, 0, output, count);
    } else if (left.step == 0) {
        compare_steps(kind, left.data, 0, right.data, 1, output, count);
    } else {
        compare_steps(kind, left.data, 1, right.data, 1, output, count);
    }
}

static void compare_equal(rn_elements left, rn_elements right, uint8_t *output, size_t count)
{
    compare(RN_COMPARE_EQUAL, left, right, output, count);
}

static void compare_less(rn_elements left, rn_elements right, uint8_t *output, size_t count)
{
    compare(RN_COMPARE_LESS, left, right, output, count);
}

static void compare_less_equal(rn_elements left, rn_elements right, uint8_t *output, size_t count)
{
    compare(RN_COMPARE_LESS_EQUAL, left, right, output, count);
}

VEC_INLINE uint32_t word_at(const char *words, size_t index)
{
    uint32_t word = 0;
    memcpy(&word, words + index * sizeof word, sizeof word);
    return word;
}

VEC_INLINE void select_steps(const uint8_t *restrict conditions, const char *if_true,
                             size_t true_step, const char *if_false, size_t false_step,
                             char *output, size_t count)
{
    uint32_t first_true = word_at(if_true, 0);
    uint32_t first_false = word_at(if_false, 0);

    for (size_t i = 0; i < count; i++) {
        uint32_t mask = conditions[i] != 0 ? UINT32_MAX : 0;
        uint32_t word = (mask & (true_step ? word_at(if_true, i) : first_true)) |
                        (~mask & (false_step ? word_at(if_false, i) : first_false));
        memcpy(output + i * sizeof word, &word, sizeof word);
    }
}

static void select_words(const uint8_t *conditions, rn_elements if_true, rn_elements if_false,
                         void *output, size_t count)
{
    if (if_true.step == 0 && if_false.step == 0) {
        select_steps(conditions, if_true.data, 0, if_false.data, 0, output, count);
    } else if (if_true.step == 0) {
        select_steps(conditions, if_true.data, 0, if_false.data, 1, output, count);
    } else if (if_false.step == 0) {
        select_steps(conditions, if_true.data, 1, if_false.data, 0, output, count);
    } else {
        select_steps(conditions, if_true.data, 1, if_false.data, 1, output, count);
    }
}

VEC_INLINE vec blend_vector(const float *column, const double *weights, size_t row_count,
                            size_t length, size_t lanes)
{
    vec sum = vec_mul(vec_splat((float)weights[0]), vec_load_up_to(column, lanes));
    for (size_t row = 1; row < row_count; row++) {
        vec x = vec_load_up_to(column + row * length, lanes);
        sum = vec_add(sum, vec_mul(vec_splat((float)weights[row]), x));
    }
    return sum;
}

static void blend(const float *rows, const double *weights, size_t row_count,
                  float *restrict output, size_t length)
{
    size_t i = 0;
    for (; i + VEC_LANES <= length; i += VEC_LANES) {
        vec_store(output + i, blend_vector(rows + i, weights, row_count, length, VEC_LANES));
    }
    if (i < length) {
        vec last = blend_vector(rows + i, weights, row_count, length, length - i);
        vec_store_piecewise(output + i, last, length - i);
    }
}

RN_KERNELS(elementwise) = {
    .unary[RN_UNARY_ABS] = map_vec_abs,
    .unary[RN_UNARY_NEG] = map_vec_neg,
    .unary[RN_UNARY_SIGN] = map_sign,
    .unary[RN_UNARY_FLOOR] = map_vec_floor,
    .unary[RN_UNARY_CEIL] = map_vec_ceil,
    .unary[RN_UNARY_ROUND] = map_vec_round,
    .unary[RN_UNARY_RECIPROCAL] = map_reciprocal,
    .unary[RN_UNARY_SQRT] = map_vec_sqrt,
    .unary[RN_UNARY_HALF_POWER] = map_half_power,
    .unary[RN_UNARY_CUBE] = map_cube,
    .unary[RN_UNARY_SIN] = map_sine,
    .unary[RN_UNARY_COS] = map_cosine,
    .unary[RN_UNARY_ATAN] = map_arctangent,
    .unary[RN_UNARY_SOFTSIGN] = map_softsign,
    .unary[RN_UNARY_SOFTPLUS] = map_softplus,
    .unary[RN_UNARY_MISH] = map_mish,
    .binary[RN_BINARY_ADD] = zip_vec_add,
    .binary[RN_BINARY_SUB] = zip_vec_sub,
    .binary[RN_BINARY_MUL] = zip_vec_mul,
    .binary[RN_BINARY_DIV] = zip_vec_div,
    .binary[RN_BINARY_MIN] = zip_vec_min_or_nan,
    .binary[RN_BINARY_MAX] = zip_vec_max_or_nan,
    .binary[RN_BINARY_PRELU] = zip_prelu,
    .compare[RN_COMPARE_EQUAL] = compare_equal,
    .compare[RN_COMPARE_LESS] = compare_less,
    .compare[RN_COMPARE_LESS_EQUAL] = compare_less_equal,
    .select = select_words,
    .elu = map_elu,
    .blend = blend,
};
