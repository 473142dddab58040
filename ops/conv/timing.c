/* How convolutions and pools move along a time axis. */
#include "ops/conv/window.h"
#include "ops/linalg/fused.h"
#include "runtime/graph/graph.h"

static rn_status check_operands(const rn_timing *ctx)
{
    const rn_node *node = ctx->infer->node;

    if (ctx->receptive_fields[0].axis == RN_NO_AXIS) {
        return RN_CANNOT_STREAM(RN_LACKS_RULE("its input is not streamed, but another operand is",
                                              "make the signal its first input"));
    }
    for (int i = RN_PRODUCT_WEIGHTS; i <= RN_PRODUCT_BIAS && i < node->input_count; i++) {
        if (ctx->receptive_fields[i].axis != RN_NO_AXIS) {
            return RN_CANNOT_STREAM(RN_WEIGHTS_VARY);
        }
    }
    if (node->output_count > 1 && node->outputs[1] != NULL) {
        return RN_CANNOT_STREAM(RN_LACKS_RULE("its indices count through the whole tensor",
                                              "export it without that output"));
    }
    return RN_OK;
}

rn_status rn_window_stream(rn_timing *ctx)
{
    RN_TRY(check_operands(ctx));

    rn_geometry geometry;
    RN_TRY(rn_window_resolve(ctx->infer, &geometry));

    rn_window_kind kind = rn_window_kind_of(ctx->infer->op);
    int axis = ctx->receptive_fields[0].axis - rn_window_first_spatial_axis(ctx->infer->params);
    if (axis < 0 || axis >= geometry.taps.rank || kind == RN_WINDOW_GLOBAL) {
        return rn_stream_each_frame(ctx);
    }

    int64_t stride = geometry.taps.strides[axis];
    int64_t extent = (geometry.taps.kernel[axis] - 1) * geometry.taps.dilations[axis] + 1;
    int64_t pad = 0;
    if (!rn_dim_get_int(geometry.pads[axis], &pad) || ctx->output_axis == RN_NO_AXIS) {
        return RN_CANNOT_STREAM(
            "its padding depends on the signal's total length; for SAME padding, "
            "promise the remainder of that length by the product of the strides");
    }

    /* SAME pads the end by just what the last window needs, so there any larger amount does too. */
    ctx->pads[0] = pad;
    ctx->pads[1] = extent;
    rn_dim_get_int(geometry.pads_after[axis], &ctx->pads[1]);

    if (kind != RN_WINDOW_TRANSPOSED) {
        rn_timing_window(ctx, 0, stride, -pad, extent - 1 - pad);
        return RN_OK;
    }

    /* Output j takes from the inputs i with 0 <= j + pad - i stride < extent. */
    rn_timing_window(ctx, 0, 1, RN_MIN(pad + stride - extent, pad), pad);
    ctx->receptive_fields[0].divisor = stride;
    ctx->may_end_early = true;
    return RN_OK;
}
