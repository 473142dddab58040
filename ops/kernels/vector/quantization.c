/* Quantizing, dequantizing and measuring arrays. */
#include "ops/kernels/vector/quantization.h"

enum {
    /* Independent searches, enough to hide the latency of a comparison. */
    SEARCHES = 4
};

static void quantize(const rn_quantization *quantization, const float *input, uint8_t *output,
                     size_t count)
{
    vec_quantization wide = vec_quantization_of(quantization);
    vec_quantize_array(&wide, input, output, count);
}

static void dequantize(const rn_quantization *quantization, const uint8_t *input, float *output,
                       size_t count)
{
    vec_quantization wide = vec_quantization_of(quantization);

    for (size_t i = 0; i < count; i += VEC_LANES) {
        vec reals = vec_dequantize(&wide, vec_load_bytes_up_to(input + i, count - i));
        vec_store_up_to(output + i, reals, count - i);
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

RN_KERNELS(quantization) = {
    .quantize = quantize,
    .dequantize = dequantize,
    .measure = measure,
};
