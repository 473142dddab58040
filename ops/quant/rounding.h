/* The last step of every quantization: from real numbers to a narrow integer type. */
#ifndef RN_QUANT_ROUNDING_H
#define RN_QUANT_ROUNDING_H

#include "runtime/tensor/dtype.h"

enum {
    /* Elements are worked on in spans of at most this many, which fit on the stack. */
    RN_QUANT_SPAN = 256,

    /* The fewest elements that are worth handing to another thread. */
    RN_QUANT_GRAIN = 16 * 1024,
};

#define RN_QUANT_BYTES (RN_SET(RN_I8) | RN_SET(RN_U8))

/*
 * Rounds a span to nearest even, adds the zero points, and saturates to `dtype`, an integer type
 * of at most 16 bits. NaN becomes the lowest number.
 */
void rn_quant_round(void *target, rn_dtype dtype, const float *values, const float *zero_points,
                    size_t count);

static inline void rn_quant_fill(float *span, float value, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        span[i] = value;
    }
}

#endif
