/* Between floats and the 256 levels of a byte, with one scale for a whole array. */
#ifndef RN_KERNELS_QUANTIZATION_H
#define RN_KERNELS_QUANTIZATION_H

#include "ops/kernels/kernels.h"

#include <stdbool.h>
#include <stdint.h>

/* A level stands for (level - zero_point) * scale. Where levels are optional, all zeros is none. */
typedef struct rn_quantization {
    float scale;
    int32_t zero_point;
    int32_t lowest; /* INT8_MIN for signed bytes, else 0 */
} rn_quantization;

static inline bool rn_quantization_is_given(const rn_quantization *quantization)
{
    return quantization->scale != 0;
}

typedef struct rn_interval {
    float lowest;
    float highest;
} rn_interval;

struct rn_quantization_kernels {
    /* Divides, rounds to nearest even, and saturates. NaN becomes the lowest level. */
    void (*quantize)(const rn_quantization *quantization, const float *input, uint8_t *output,
                     size_t count);

    void (*dequantize)(const rn_quantization *quantization, const uint8_t *input, float *output,
                       size_t count);

    /* Widens an interval to take in the numbers. NaN widens nothing. */
    void (*measure)(const float *input, size_t count, rn_interval *interval);
};

#endif
