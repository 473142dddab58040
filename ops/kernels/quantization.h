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

enum {
    RN_BYTE_LEVELS = UINT8_MAX + 1
};

/* A sum or a product of two dequantized operands, which is quantized again. */
typedef struct rn_byte_arithmetic {
    rn_quantization left;
    rn_quantization right;
    rn_quantization result;
    bool multiplies;
    bool rectifies; /* a Relu comes before the rounding */
} rn_byte_arithmetic;

struct rn_quantization_kernels {
    /* Divides, rounds to nearest even, and saturates. NaN becomes the lowest level. */
    void (*quantize)(const rn_quantization *quantization, const float *input, uint8_t *output,
                     size_t count);

    void (*dequantize)(const rn_quantization *quantization, const uint8_t *input, float *output,
                       size_t count);

    /* Widens an interval to take in the numbers. NaN widens nothing. */
    void (*measure)(const float *input, size_t count, rn_interval *interval);

    /* There are RN_BYTE_LEVELS entries. Here and below, the output may be an input of its size. */
    void (*look_up)(const uint8_t *entries, const uint8_t *input, uint8_t *output, size_t count);

    /* Gives the bits that the float steps would. `right` has `period` bytes, which repeat. */
    void (*combine)(const rn_byte_arithmetic *arithmetic, const uint8_t *left, const uint8_t *right,
                    size_t period, uint8_t *output, size_t count);

    /*
     * Drops the fractions of floats at any alignment, and keeps their low bytes. Returns how many
     * it did: it stops short of a tail, and of a number that does not fit 16 bits.
     */
    size_t (*truncate)(const void *input, uint8_t *output, size_t count);

    /* As rn_transpose_kernels has it for floats. */
    void (*transpose)(uint8_t *target, ptrdiff_t target_stride, const uint8_t *source,
                      ptrdiff_t source_stride, ptrdiff_t rows, ptrdiff_t columns);
};

#endif
