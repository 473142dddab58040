/* Quantizing, dequantizing and measuring arrays, and elementwise work on their bytes. */
#include "ops/kernels/vector/quantization.h"

#include "ops/kernels/vector/byte_transpose.h"

enum {
    /* Independent searches, enough to hide the latency of a comparison. */
    SEARCHES = 4,

    VECTOR_BYTES = sizeof(vec_int),
    COMBINED_VECTORS = 4,
    SHORT_PERIOD = 15,
};

static void quantize(const rn_quantization *quantization, const float *input, uint8_t *output,
                     size_t count)
{
    vec_quantization wide = vec_quantization_of(quantization);

    size_t i = 0;
    for (; i + 2 * VEC_LANES <= count; i += 2 * VEC_LANES) {
        vec_store_bytes_of_two(output + i, vec_quantize(&wide, vec_load(input + i)),
                               vec_quantize(&wide, vec_load(input + i + VEC_LANES)));
    }
    for (; i < count; i += VEC_LANES) {
        vec_int levels = vec_quantize(&wide, vec_load_up_to(input + i, count - i));
        vec_store_bytes_up_to(output + i, levels, count - i);
    }
}

static void dequantize(const rn_quantization *quantization, const uint8_t *input, float *output,
                       size_t count)
{
    vec_quantization wide = vec_quantization_of(quantization);

    size_t i = 0;
#pragma GCC unroll 4
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        vec_store(output + i, vec_dequantize(&wide, vec_load_bytes(input + i)));
    }
    if (i < count) {
        vec reals = vec_dequantize(&wide, vec_load_bytes_up_to(input + i, count - i));
        vec_store_partial(output + i, reals, count - i);
    }
}

static void measure(const float *input, size_t count, rn_interval *interval)
{
    vec lowest[SEARCHES];
    vec highest[SEARCHES];
    VEC_UNROLL
    for (size_t s = 0; s < SEARCHES; s++) {
        lowest[s] = vec_splat(interval->lowest);
        highest[s] = vec_splat(interval->highest);
    }

    size_t i = 0;
    for (; i + SEARCHES * VEC_LANES <= count; i += SEARCHES * VEC_LANES) {
        VEC_UNROLL
        for (size_t s = 0; s < SEARCHES; s++) {
            vec x = vec_load(input + i + s * VEC_LANES);
            lowest[s] = vec_min(x, lowest[s]);
            highest[s] = vec_max(x, highest[s]);
        }
    }

    for (; i < count; i += VEC_LANES) {
        size_t lanes = RN_MIN(count - i, VEC_LANES);
        lowest[0] = vec_min(vec_load_filled(input + i, lanes, lowest[0]), lowest[0]);
        highest[0] = vec_max(vec_load_filled(input + i, lanes, highest[0]), highest[0]);
    }

    VEC_UNROLL
    for (size_t s = 1; s < SEARCHES; s++) {
        lowest[0] = vec_min(lowest[s], lowest[0]);
        highest[0] = vec_max(highest[s], highest[0]);
    }
    *interval = (rn_interval){vec_reduce_min(lowest[0]), vec_reduce_max(highest[0])};
}

static void look_up(const uint8_t *entries, const uint8_t *input, uint8_t *output, size_t count)
{
    size_t i = 0;
    if (count >= VECTOR_BYTES) {
        vec_table table;
        vec_table_load(&table, entries);
        for (; i + VECTOR_BYTES <= count; i += VECTOR_BYTES) {
            vec_int_store(output + i, vec_look_up(&table, vec_int_load(input + i)));
        }
    }
    for (; i < count; i++) {
        output[i] = entries[input[i]];
    }
}

/* An rn_byte_arithmetic in registers. */
typedef struct {
    vec_quantization left;
    vec_quantization right;
    vec_quantization result;
} byte_levels;

VEC_INLINE vec combine_bytes(const byte_levels *levels, bool multiplies, vec_int left,
                             vec_int right)
{
    vec x = vec_dequantize(&levels->left, left);
    vec y = vec_dequantize(&levels->right, right);
    return multiplies ? vec_mul(x, y) : vec_add(x, y);
}

/* An even number of vectors. They take each step together, which hides the steps' latencies. */
VEC_INLINE void combine_vectors(const byte_levels *levels, bool multiplies, const uint8_t *left,
                                const uint8_t *right, uint8_t *output, size_t count)
{
    vec x[COMBINED_VECTORS];
    VEC_UNROLL
    for (size_t v = 0; v < count; v++) {
        x[v] = combine_bytes(levels, multiplies, vec_load_bytes(left + v * VEC_LANES),
                             vec_load_bytes(right + v * VEC_LANES));
    }
    VEC_UNROLL
    for (size_t v = 0; v < count; v++) {
        x[v] = vec_steps_of(&levels->result, x[v]);
    }
    VEC_UNROLL
    for (size_t v = 0; v < count; v += 2) {
        vec_store_bytes_of_two(output + v * VEC_LANES, vec_level_of(&levels->result, x[v]),
                               vec_level_of(&levels->result, x[v + 1]));
    }
}

VEC_INLINE void combine_row(const byte_levels *levels, bool multiplies, const uint8_t *left,
                            const uint8_t *right, uint8_t *output, size_t count)
{
    size_t i = 0;
    for (; i + COMBINED_VECTORS * VEC_LANES <= count; i += COMBINED_VECTORS * VEC_LANES) {
        combine_vectors(levels, multiplies, left + i, right + i, output + i, COMBINED_VECTORS);
    }
    if (i + 2 * VEC_LANES <= count) {
        combine_vectors(levels, multiplies, left + i, right + i, output + i, 2);
        i += 2 * VEC_LANES;
    }

    for (; i < count; i += VEC_LANES) {
        vec x = combine_bytes(levels, multiplies, vec_load_bytes_up_to(left + i, count - i),
                              vec_load_bytes_up_to(right + i, count - i));
        vec_store_bytes_up_to(output + i, vec_quantize(&levels->result, x), count - i);
    }
}

static void combine(const rn_byte_arithmetic *arithmetic, const uint8_t *left, const uint8_t *right,
                    size_t period, uint8_t *output, size_t count)
{
    bool multiplies = arithmetic->multiplies;
    byte_levels levels = {vec_quantization_of(&arithmetic->left),
                          vec_quantization_of(&arithmetic->right),
                          vec_quantization_of(&arithmetic->result)};
    if (arithmetic->rectifies) {
        levels.result.fewest_steps = vec_zero();
    }

    /* A short period is written out until it fills whole vectors. */
    uint8_t repeated[SHORT_PERIOD * 2 * VEC_LANES];
    if (period <= SHORT_PERIOD && period < count) {
        size_t length = RN_MIN(period * 2 * VEC_LANES, count);
        for (size_t i = 0; i < length; i++) {
            repeated[i] = i < period ? right[i] : repeated[i - period];
        }
        right = repeated;
        period = length;
    }

    for (size_t i = 0; i < count; i += period) {
        size_t length = RN_MIN(period, count - i);
        if (multiplies) {
            combine_row(&levels, true, left + i, right, output + i, length);
        } else {
            combine_row(&levels, false, left + i, right, output + i, length);
        }
    }
}

static size_t truncate_floats(const void *input, uint8_t *output, size_t count)
{
    size_t i = 0;
    for (; i + 2 * VEC_LANES <= count; i += 2 * VEC_LANES) {
        vec x = vec_load((const char *)input + i * sizeof(float));
        vec y = vec_load((const char *)input + (i + VEC_LANES) * sizeof(float));

        /* The sum is NaN if either is. */
        vec size = vec_add(vec_abs(x), vec_abs(y));
        if (vec_mask_any(vec_mask_or(vec_is_nan(size), vec_less(vec_splat(INT16_MAX), size)))) {
            break;
        }
        vec_store_bytes_of_two(output + i, vec_truncate(x), vec_truncate(y));
    }
    return i;
}

RN_KERNELS(quantization) = {
    .quantize = quantize,
    .dequantize = dequantize,
    .measure = measure,
    .look_up = look_up,
    .combine = combine,
    .truncate = truncate_floats,
    .transpose = transpose_bytes,
};
