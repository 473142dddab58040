/* Which frames a Pad reads along a time axis. */
#include "ops/movement/pad.h"

static rn_status refuse_total_length(void)
{
    return RN_CANNOT_STREAM(
        RN_NEEDS_ALL_OF_TIME("what it adds depends on the total length of the signal",
                             "pad the front by a fixed amount. If only the remainder of that "
                             "length matters, promise it"));
}

/*
 * The frames that a border of this width is made from, and the cropped ones that may lie among
 * them.
 */
static int64_t frames_behind_border(rn_pad_mode mode, int64_t width, int64_t cropped)
{
    if (mode == RN_PAD_CONSTANT || width <= 0) {
        return 0;
    }
    return (mode == RN_PAD_REFLECT ? width + 1 : 1) + cropped;
}

rn_status rn_pad_stream(rn_timing *ctx)
{
    rn_pad_mode mode = ((const rn_pad_params *)ctx->infer->params)->mode;
    int time = ctx->receptive_fields[0].axis;

    rn_pad_axis axes[RN_MAX_RANK];
    RN_TRY(rn_pad_resolve(ctx->infer, axes));
    for (int axis = 0; axis < ctx->infer->inputs[0]->rank; axis++) {
        if (!rn_dim_is_int(axes[axis].before) ||
            (axis != time && !rn_dim_is_int(axes[axis].after))) {
            return refuse_total_length();
        }
    }
    if (time == RN_NO_AXIS || time != ctx->output_axis) {
        return refuse_total_length();
    }

    RN_TRY(rn_stream_outside_axes(ctx, 0, 0));

    /* A border that this shortens is still too wide to stream, and sums of it cannot overflow. */
    const int64_t widest = INT64_MAX / 4;
    int64_t before = rn_clamp(axes[time].before.constant, -widest, widest);
    int64_t least_after = rn_dim_lowest(axes[time].after);
    int64_t most_after = RN_MIN(rn_dim_highest(axes[time].after), widest);
    ctx->receptive_fields[RN_PAD_PADS].is_shape = true;
    if (before == 0 && least_after == 0 && most_after == 0) {
        return RN_OK;
    }

    if (mode == RN_PAD_WRAP && (before > 0 || most_after > 0)) {
        return RN_CANNOT_STREAM(
            RN_NEEDS_ALL_OF_TIME("it wraps one end of the signal round to the other",
                                 "pad with a constant, an edge or a reflection"));
    }
    if (mode != RN_PAD_CONSTANT && least_after != most_after &&
        (least_after < 0 || most_after > RN_MAX_SYMBOL)) {
        return refuse_total_length();
    }

    int64_t cropped = RN_MAX(-RN_MAX(least_after, -RN_MAX_SYMBOL), 0);
    rn_timing_window(ctx, 0, 1, -before, -before);
    ctx->receptive_fields[0].wait_for = frames_behind_border(mode, before, cropped);
    ctx->receptive_fields[0].keep_last = frames_behind_border(mode, most_after, 0);
    ctx->may_end_early = least_after < 0;
    ctx->is_positional = mode != RN_PAD_CONSTANT;
    ctx->pads[0] = before;
    ctx->pads[1] = cropped;
    return RN_OK;
}
