/* Planning and streaming an output that repeats a smaller tensor. */
#include "ops/movement/fill.h"

#include "ops/movement/copy.h"

rn_status rn_plan_fill(rn_plan *ctx)
{
    rn_region region = rn_region_of(ctx->outputs[0]);

    rn_copies *copies = NULL;
    RN_TRY(rn_copies_add(&copies, ctx, &region, ctx->outputs[0]->dtype));
    ctx->plan = copies;
    return RN_OK;
}

rn_status rn_fill_stream(rn_timing *ctx)
{
    int time = ctx->receptive_fields[0].axis;
    ctx->receptive_fields[ctx->infer->input_count - 1].is_shape = true;
    ctx->is_uniform = time == RN_NO_AXIS;

    /* The first frame of a signal, repeated a fixed number of times. */
    if (time != RN_NO_AXIS && ctx->output_axis == RN_NO_AXIS &&
        rn_dim_highest(ctx->infer->inputs[0]->shape[time]) == 1) {
        rn_timing_window(ctx, 0, 0, 0, 0);
        ctx->receptive_fields[0].is_exact = true;
        return RN_OK;
    }
    return rn_stream_each_frame(ctx);
}
