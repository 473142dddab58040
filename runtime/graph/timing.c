/* The helpers that an operator's `stream` calls. */
#include "runtime/graph/timing.h"

#include "runtime/tensor/indirect.h"

void rn_timing_window(rn_timing *ctx, int input, int64_t stride, int64_t low, int64_t high)
{
    ctx->receptive_fields[input] = (rn_receptive_field){
        .scale = stride,
        .divisor = 1,
        .low = low,
        .high = high,
        .axis = ctx->receptive_fields[input].axis,
    };
    ctx->mixes_frames = true;
}

void rn_timing_carry(rn_timing *ctx, int output, int input)
{
    ctx->carries[ctx->carry_count++] = (rn_carry){output, input};
    ctx->mixes_frames = true;
}

rn_status rn_timing_check_dtype(rn_dtype dtype)
{
    if (rn_dtype_is_indirect(dtype)) {
        return RN_CANNOT_STREAM(
            "it has %s values, and Runnel streams only numbers: handle them outside the model",
            rn_dtype_name(dtype));
    }
    return RN_OK;
}

static rn_status refuse_mixing(void)
{
    return RN_CANNOT_STREAM(RN_NEEDS_ALL_OF_TIME("it works across the time axis",
                                                 "use a causal form, such as a running mean or a "
                                                 "norm over channels, or " RN_EXPORT_THE_REST));
}

rn_status rn_timing_avoid_axes(const rn_timing *ctx, int first, int end)
{
    for (int i = 0; i < ctx->infer->input_count; i++) {
        if (ctx->receptive_fields[i].axis >= first && ctx->receptive_fields[i].axis < end) {
            return refuse_mixing();
        }
    }
    return RN_OK;
}

rn_status rn_stream_each_frame(rn_timing *ctx)
{
    return ctx->output_axis != RN_NO_AXIS ? RN_OK : refuse_mixing();
}

rn_status rn_stream_outside_axes(rn_timing *ctx, int first, int end)
{
    for (int i = 1; i < ctx->infer->input_count; i++) {
        if (ctx->receptive_fields[i].axis != RN_NO_AXIS) {
            return RN_CANNOT_STREAM(
                RN_LACKS_RULE("input %d has a time axis", "make it a constant or a static input"),
                i);
        }
    }

    RN_TRY(rn_timing_avoid_axes(ctx, first, end));
    return rn_stream_each_frame(ctx);
}
