/* QuantizeLinear and DequantizeLinear. */
#include "ops/quant/scaling.h"
#include "ops/shared/operators.h"

#define QUANTIZED \
    (RN_QUANT_BYTES | RN_SET(RN_I16) | RN_SET(RN_U16) | (RN_TINY_NUMBERS & ~RN_SET(RN_F8E8M0)))
#define REALS (RN_FLOATS & ~RN_SET(RN_F64))
#define SCALES (REALS | RN_SET(RN_F8E8M0))

/* clang-format off */
#define SHARED_ATTRS                               \
    RN_ATTR_INT(rn_scaling_params, axis, 1),       \
    RN_ATTR_INT(rn_scaling_params, block_size, 0), \
    RN_ATTR_INT(rn_scaling_params, output_dtype, 0)
/* clang-format on */

static const rn_attr_spec quantize_attrs[] = {
    SHARED_ATTRS,
    RN_ATTR_INT(rn_scaling_params, precision, 0),
    RN_ATTR_BOOL(rn_scaling_params, saturate, true),
    {0},
};

static rn_status quantize_infer(rn_infer *ctx)
{
    const rn_scaling_params *params = ctx->params;
    const rn_fact *zero_point = ctx->inputs[RN_SCALING_ZERO_POINT];

    rn_dtype dtype = zero_point != NULL ? zero_point->dtype : RN_U8;
    if (params->output_dtype != 0) {
        RN_REQUIRE(ctx, zero_point == NULL || params->output_dtype == dtype,
                   "attribute \"output_dtype\" is not the zero point's type");
        RN_TRY(rn_attr_dtype("output_dtype", params->output_dtype, QUANTIZED, &dtype));
    }

    rn_dtype precision = RN_F32;
    if (params->precision != 0) {
        RN_TRY(rn_attr_dtype("precision", params->precision, REALS, &precision));
    }
    return rn_scaling_infer(ctx, dtype);
}

/* The type that the division is done in. Operands of two types meet in float32. */
static rn_dtype precision_of(const rn_run *ctx)
{
    const rn_scaling_params *params = ctx->params;
    if (params->precision != 0) {
        return (rn_dtype)params->precision;
    }

    rn_dtype dtype = ctx->inputs[RN_SCALING_SCALE]->dtype;
    bool is_shared = dtype == ctx->inputs[RN_SCALING_INPUT]->dtype && rn_dtype_is_float(dtype);
    return is_shared ? dtype : RN_F32;
}

static void round_to_precision(float *values, size_t count, rn_dtype precision)
{
    if (precision != RN_F32) {
        uint16_t narrow[RN_QUANT_SPAN];
        rn_convert(narrow, precision, values, RN_F32, count);
        rn_convert(values, RN_F32, narrow, precision, count);
    }
}

static void quantize_span(const rn_run *ctx, rn_scaled_span *span, void *target)
{
    const rn_scaling_params *params = ctx->params;
    rn_dtype precision = precision_of(ctx);
    size_t count = span->count;

    round_to_precision(span->values, count, precision);
    round_to_precision(span->scales, count, precision);
    for (size_t i = 0; i < count; i++) {
        span->values[i] /= span->scales[i];
    }
    round_to_precision(span->values, count, precision);

    rn_dtype dtype = ctx->outputs[0]->dtype;
    if (rn_dtype_is_integer(dtype)) {
        rn_quant_round(target, dtype, span->values, span->zero_points, count);
        return;
    }

    for (size_t i = 0; i < count; i++) {
        span->values[i] += span->zero_points[i];
    }
    rn_rounding rounding = {.saturate = params->saturate};
    rn_convert_rounded(target, dtype, span->values, RN_F32, count, rounding);
}

static rn_status quantize_run(const rn_run *ctx)
{
    rn_scaling_run(ctx, quantize_span);
    return RN_OK;
}

const rn_op rn_op_quantize_linear = {
    .id = RN_ID(quantize_linear),
    .name = "QuantizeLinear",
    .first_opset = 10,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({REALS | RN_SET(RN_I32), RN_UNALIGNED}, {SCALES | RN_SET(RN_I32), RN_UNALIGNED},
                 {QUANTIZED, RN_OPTIONAL | RN_UNALIGNED}),
    RN_OP_PARAMS(rn_scaling_params, quantize_attrs),
    .infer = quantize_infer,
    .run = quantize_run,
    .stream = rn_scaling_stream,
};

static const rn_attr_spec dequantize_attrs[] = {
    SHARED_ATTRS,
    {0},
};

static rn_status dequantize_infer(rn_infer *ctx)
{
    const rn_scaling_params *params = ctx->params;

    rn_dtype dtype = ctx->inputs[RN_SCALING_SCALE]->dtype;
    dtype = dtype == RN_F8E8M0 ? RN_F32 : dtype;
    if (params->output_dtype != 0) {
        RN_TRY(rn_attr_dtype("output_dtype", params->output_dtype, REALS, &dtype));
    }
    return rn_scaling_infer(ctx, dtype);
}

static void dequantize_span(const rn_run *ctx, rn_scaled_span *span, void *target)
{
    size_t count = span->count;
    for (size_t i = 0; i < count; i++) {
        span->values[i] = (span->values[i] - span->zero_points[i]) * span->scales[i];
    }
    rn_convert(target, ctx->outputs[0]->dtype, span->values, RN_F32, count);
}

static rn_status dequantize_run(const rn_run *ctx)
{
    rn_scaling_run(ctx, dequantize_span);
    return RN_OK;
}

const rn_op rn_op_dequantize_linear = {
    .id = RN_ID(dequantize_linear),
    .name = "DequantizeLinear",
    .first_opset = 10,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({QUANTIZED | RN_SET(RN_I32), RN_SAME_DTYPE | RN_UNALIGNED}, {SCALES, RN_UNALIGNED},
                 {QUANTIZED | RN_SET(RN_I32), RN_SAME_DTYPE | RN_OPTIONAL | RN_UNALIGNED}),
    RN_OP_PARAMS(rn_scaling_params, dequantize_attrs),
    .infer = dequantize_infer,
    .run = dequantize_run,
    .stream = rn_scaling_stream,
};
