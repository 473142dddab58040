/* Between floats and the 256 levels of a byte, with one scale for a whole array. */
#ifndef RN_KERNELS_LEVELS_H
#define RN_KERNELS_LEVELS_H

#include "ops/kernels/kernels.h"

#include <stdbool.h>
#include <stdint.h>

/* A level stands for (level - zero_point) * scale. Where levels are optional, all zeros is none. */
typedef struct rn_levels {
    float scale;
    int32_t zero_point;
    int32_t lowest; /* INT8_MIN for signed bytes, else 0 */
} rn_levels;

static inline bool rn_levels_are_given(const rn_levels *levels)
{
    return levels->scale != 0;
}

typedef struct rn_interval {
    float lowest;
    float highest;
} rn_interval;

struct rn_levels_kernels {
    /* Divides, rounds to nearest even, and saturates. NaN becomes the lowest level. */
    void (*quantize)(const rn_levels *levels, const float *input, uint8_t *output, size_t count);

    void (*dequantize)(const rn_levels *levels, const uint8_t *input, float *output, size_t count);

    /* Widens an interval to take in the numbers. NaN widens nothing. */
    void (*measure)(const float *input, size_t count, rn_interval *interval);
};

#endif
