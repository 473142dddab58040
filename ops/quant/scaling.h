/*
 * How scales and zero points lie over a tensor: one for all of it, one for each index of an axis,
 * or one for each block along an axis. QuantizeLinear and DequantizeLinear share this.
 */
#ifndef RN_QUANT_SCALING_H
#define RN_QUANT_SCALING_H

#include "ops/quant/rounding.h"
#include "runtime/graph/op.h"

enum {
    RN_SCALING_INPUT,
    RN_SCALING_SCALE,
    RN_SCALING_ZERO_POINT,
};

/* The params of both operators. A dtype of 0 is one that the file leaves open. */
typedef struct {
    int64_t axis;
    int64_t block_size;
    int64_t output_dtype;
    int64_t precision; /* QuantizeLinear only */
    bool saturate;     /* QuantizeLinear only */
} rn_scaling_params;

/* Consecutive elements of the input, each with its scale and zero point. */
typedef struct {
    size_t count;
    float values[RN_QUANT_SPAN];
    float scales[RN_QUANT_SPAN];
    float zero_points[RN_QUANT_SPAN];
} rn_scaled_span;

/* Writes a span's part of the output to `target`. It may change the span's values. */
typedef void rn_scaled_fn(const rn_run *ctx, rn_scaled_span *span, void *target);

/* Checks the shapes of the scale and the zero point, and sets the output. */
RN_MUST_CHECK rn_status rn_scaling_infer(rn_infer *ctx, rn_dtype dtype);

/* Calls `finish` for spans that cover the tensor, on the machine's threads. */
void rn_scaling_run(const rn_run *ctx, rn_scaled_fn *finish);

RN_MUST_CHECK rn_status rn_scaling_stream(rn_timing *ctx);

#endif
