/* How the movement operators move along a time axis. */
#include "ops/movement/timing.h"

#include "ops/movement/concat.h"
#include "ops/movement/gather.h"
#include "ops/movement/pad.h"
#include "ops/movement/resize.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"

#include <math.h>

static rn_status refuse_total_length(void)
{
    return RN_CANNOT_STREAM("what it takes depends on the total length of the signal");
}

/* Only for axes that are not time, whose sizes are integers. */
static int64_t extent_of(const rn_timing *ctx, const rn_fact *fact, int first, int end)
{
    return rn_dim_product(ctx->infer->dims, fact->shape + first, end - first).constant;
}

/* Time may take in axes that follow it, or give some up; axes before it may be folded into it. */
rn_status rn_reshape_stream(rn_timing *ctx)
{
    const rn_fact *input = ctx->infer->inputs[0];
    const rn_fact *output = &ctx->infer->outputs[0];
    int from = ctx->reaches[0].axis;
    int to = ctx->output_axis;
    if (from == RN_NO_AXIS || to == RN_NO_AXIS) {
        return RN_CANNOT_STREAM(
            "its shape is fixed to one length of signal: export the model with a "
            "dynamic time axis");
    }

    int64_t outer_before = ctx->fold * extent_of(ctx, input, 0, from);
    int64_t outer_after = extent_of(ctx, output, 0, to);
    int64_t inner_before = extent_of(ctx, input, from + 1, input->rank);
    int64_t inner_after = extent_of(ctx, output, to + 1, output->rank);
    if (outer_before * inner_before == 0 || outer_after * inner_after == 0 ||
        outer_before % outer_after != 0) {
        return RN_CANNOT_STREAM(
            "it cuts the signal into parts whose places depend on its total length");
    }

    ctx->reaches[1].is_shape = true;
    ctx->output_fold = outer_before / outer_after;
    ctx->is_alias = inner_before == inner_after;

    int64_t common = rn_gcd(inner_before, inner_after);
    rn_timing_window(ctx, 0, inner_after / common, 0, inner_after / common - 1);
    ctx->reaches[0].divisor = inner_before / common;
    ctx->reaches[0].is_exact = true;
    ctx->multiple = inner_before / common;
    return RN_OK;
}

/* A frame stays as it is when only time, and axes of size 1, change places. */
rn_status rn_transpose_stream(rn_timing *ctx)
{
    const rn_fact *input = ctx->infer->inputs[0];
    int last = -1;
    ctx->is_alias = ctx->fold == 1;

    for (int axis = 0; axis < input->rank; axis++) {
        int source = rn_transpose_source_axis(ctx->infer->params, input->rank, axis);
        if (source != ctx->reaches[0].axis && !rn_dim_is(input->shape[source], 1)) {
            ctx->is_alias &= source > last;
            last = source;
        }
    }
    return rn_stream_each_frame(ctx);
}

rn_status rn_fill_stream(rn_timing *ctx)
{
    int time = ctx->reaches[0].axis;
    ctx->reaches[ctx->infer->input_count - 1].is_shape = true;
    ctx->is_uniform = time == RN_NO_AXIS;

    /* The first frame of a signal, repeated a fixed number of times. */
    if (time != RN_NO_AXIS && ctx->output_axis == RN_NO_AXIS &&
        rn_dim_highest(ctx->infer->inputs[0]->shape[time]) == 1) {
        rn_timing_window(ctx, 0, 0, 0, 0);
        ctx->reaches[0].is_exact = true;
        return RN_OK;
    }
    return rn_stream_each_frame(ctx);
}

/*
 * A table of positions, cut to the signal's length. A longer signal is an error, not a shorter cut.
 */
static rn_status cut_table(rn_timing *ctx, const rn_slice_axis *cut)
{
    const int64_t endless = (int64_t)1 << 50;
    int axis = ctx->output_axis;

    rn_fact table = *ctx->infer->inputs[0];
    table.shape[axis] = rn_dim_int(endless);
    const rn_fact *inputs[RN_SLICE_STEPS + 1];
    for (int i = 0; i <= RN_SLICE_STEPS; i++) {
        inputs[i] = i == 0 ? &table : ctx->infer->inputs[i];
    }

    rn_infer unclamped = *ctx->infer;
    unclamped.inputs = inputs;
    rn_slice_axis axes[RN_MAX_RANK];
    RN_TRY(rn_slice_resolve(&unclamped, axes));
    if (!rn_dim_is_int(cut->start) || !rn_dim_same(axes[axis].start, cut->start) ||
        rn_dim_lowest(axes[axis].length) > RN_MAX_SYMBOL) {
        return refuse_total_length();
    }

    ctx->reaches[0].axis = axis;
    ctx->reaches[0].is_exact = true;
    ctx->length = axes[axis].length;
    return RN_OK;
}

rn_status rn_slice_stream(rn_timing *ctx)
{
    const rn_fact *input = ctx->infer->inputs[0];
    bool is_table = ctx->reaches[0].axis == RN_NO_AXIS;
    int time = is_table ? ctx->output_axis : ctx->reaches[0].axis;

    rn_slice_axis axes[RN_MAX_RANK];
    RN_TRY(rn_slice_resolve(ctx->infer, axes));
    for (int axis = 0; axis < input->rank; axis++) {
        if (axis != time &&
            !(rn_dim_is_int(axes[axis].start) && rn_dim_is_int(axes[axis].length))) {
            return refuse_total_length();
        }
    }
    if (time == RN_NO_AXIS) {
        return refuse_total_length();
    }

    const rn_slice_axis *cut = &axes[time];
    ctx->reaches[RN_SLICE_STARTS].is_shape = true;
    ctx->reaches[RN_SLICE_ENDS].is_shape = true;
    if (cut->step < 0) {
        return RN_CANNOT_STREAM("it runs backwards through time");
    }
    if (!is_table && cut->step == 1 && rn_dim_same(cut->length, input->shape[time])) {
        return RN_OK;
    }

    if (ctx->output_axis == RN_NO_AXIS) {
        rn_timing_window(ctx, 0, 0, 0, (cut->length.constant - 1) * cut->step);
        ctx->reaches[0].is_exact = true;
    } else {
        rn_timing_window(ctx, 0, cut->step, 0, 0);
    }

    ctx->reaches[0].shift = cut->start;
    ctx->may_end_early = true;
    ctx->waits_for_end = !rn_dim_is_int(cut->start);
    return is_table ? cut_table(ctx, cut) : RN_OK;
}

/* Along time it can pick fixed frames, all counted from the start or all from the end. */
rn_status rn_gather_stream(rn_timing *ctx)
{
    const rn_gather_params *params = ctx->infer->params;
    const rn_fact *data = ctx->infer->inputs[0];
    const rn_fact *indices = ctx->infer->inputs[1];
    int time = ctx->reaches[0].axis;
    if (time != rn_axis(params->axis, data->rank)) {
        return rn_stream_each_frame(ctx);
    }

    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
    for (int64_t i = 0; indices->data != NULL && i < rn_fact_count(indices); i++) {
        lowest = RN_MIN(lowest, rn_fact_int(indices, i));
        highest = RN_MAX(highest, rn_fact_int(indices, i));
    }
    if (lowest > highest || (lowest < 0 && highest >= 0) || lowest < -RN_MAX_SYMBOL ||
        highest > RN_MAX_SYMBOL) {
        return RN_CANNOT_STREAM("it may pick any frame, so it sees all of time");
    }

    rn_timing_window(ctx, 0, 0, 0, lowest < 0 ? -lowest - 1 : highest);
    if (lowest < 0) {
        ctx->reaches[0].shift = rn_dim_affine(ctx->infer->dims, data->shape[time], 1, lowest);
        ctx->waits_for_end = true;
    }
    return RN_OK;
}

/* Along time, each piece starts where those before it end. */
rn_status rn_concat_stream(rn_timing *ctx)
{
    const rn_concat_params *params = ctx->infer->params;
    int axis = rn_axis(params->axis, ctx->infer->outputs[0].rank);
    if (axis != ctx->output_axis) {
        return rn_stream_each_frame(ctx);
    }

    rn_dim shift = rn_dim_int(0);
    for (int i = 0; i < ctx->infer->input_count; i++) {
        if (ctx->reaches[i].axis != RN_NO_AXIS && ctx->reaches[i].axis != axis) {
            return RN_CANNOT_STREAM("input %d does not fit the others at every length of signal",
                                    i);
        }

        rn_timing_window(ctx, i, 1, 0, 0);
        ctx->reaches[i].axis = axis;
        ctx->reaches[i].shift = shift;
        shift = rn_dim_sub(ctx->infer->dims, shift, ctx->infer->inputs[i]->shape[axis]);
    }

    ctx->may_end_early = true;
    return RN_OK;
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
    int time = ctx->reaches[0].axis;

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
    ctx->reaches[RN_PAD_PADS].is_shape = true;
    if (before == 0 && least_after == 0 && most_after == 0) {
        return RN_OK;
    }

    if (mode == RN_PAD_WRAP && (before > 0 || most_after > 0)) {
        return RN_CANNOT_STREAM("it wraps one end of the signal round to the other");
    }
    if (mode != RN_PAD_CONSTANT && least_after != most_after &&
        (least_after < 0 || most_after > RN_MAX_SYMBOL)) {
        return refuse_total_length();
    }

    int64_t cropped = RN_MAX(-RN_MAX(least_after, -RN_MAX_SYMBOL), 0);
    rn_timing_window(ctx, 0, 1, -before, -before);
    ctx->reaches[0].wait_for = frames_behind_border(mode, before, cropped);
    ctx->reaches[0].keep_last = frames_behind_border(mode, most_after, 0);
    ctx->may_end_early = least_after < 0;
    ctx->is_positional = mode != RN_PAD_CONSTANT;
    ctx->pads[0] = before;
    ctx->pads[1] = cropped;
    return RN_OK;
}

/* The scale as up / down. False if it is no such fraction. */
static bool find_fraction(double scale, int64_t *up, int64_t *down)
{
    enum {
        LARGEST_DENOMINATOR = 4096
    };

    for (*down = 1; scale > 0 && scale <= INT32_MAX && *down <= LARGEST_DENOMINATOR; ++*down) {
        *up = (int64_t)round(scale * (double)*down);
        if ((double)*up / (double)*down == scale) {
            return true;
        }
    }
    return false;
}

/* Output j lies at the input's (2 down j + offset) / (2 up). */
static rn_status find_offset(rn_resize_transform transform, int64_t up, int64_t down,
                             int64_t *offset)
{
    *offset = down - up;
    if (transform == RN_RESIZE_ASYMMETRIC || transform == RN_RESIZE_TF_HALF_PIXEL_FOR_NN) {
        *offset = transform == RN_RESIZE_ASYMMETRIC ? 0 : down;
        return RN_OK;
    }

    /*
     * These are plain half_pixel when no fraction of a frame is lost, or the output is never one
     * frame.
     */
    if (transform == RN_RESIZE_HALF_PIXEL ||
        (transform == RN_RESIZE_HALF_PIXEL_SYMMETRIC && down == 1) ||
        (transform == RN_RESIZE_PYTORCH_HALF_PIXEL && up >= 2 * down)) {
        return RN_OK;
    }
    return RN_CANNOT_STREAM(
        "its coordinates, as with align_corners, depend on the signal's total length");
}

/* What to add to the coordinate's numerator so that rounding down gives the nearest frame. */
static int64_t rounding_offset(rn_resize_rounding rounding, int64_t up, int64_t down)
{
    switch (rounding) {
    case RN_RESIZE_ROUND_PREFER_FLOOR:
        return up - 1;
    case RN_RESIZE_ROUND_PREFER_CEIL:
        return up;
    case RN_RESIZE_CEIL:
        return 2 * up - 1;
    case RN_RESIZE_CEIL_IF_SHRINKING:
        return up < down ? 2 * up - 1 : 0;
    default:
        return 0;
    }
}

rn_status rn_resize_stream(rn_timing *ctx)
{
    const rn_resize_params *params = ctx->infer->params;
    int time = ctx->reaches[0].axis;

    rn_resize_axis axes[RN_MAX_RANK];
    RN_TRY(rn_resize_resolve(ctx->infer, axes));

    int64_t up = 1;
    int64_t down = 1;
    if (time == RN_NO_AXIS || time != ctx->output_axis ||
        !find_fraction(axes[time].scale, &up, &down)) {
        return RN_CANNOT_STREAM("its scale depends on the total length of the signal");
    }
    RN_TRY(rn_stream_outside_axes(ctx, 0, 0));

    ctx->reaches[RN_RESIZE_SIZES].is_shape = true;
    ctx->pads[0] = up;
    ctx->pads[1] = down;
    if (rn_resize_keeps(&axes[time])) {
        return RN_OK;
    }

    int64_t low = 0;
    RN_TRY(find_offset(params->coordinate_transformation_mode, up, down, &low));
    int64_t taps = 1;
    if (params->mode == RN_RESIZE_NEAREST) {
        low += rounding_offset(params->nearest_mode, up, down);
    } else {
        /* In the same unit as the offset. Antialiasing widens the filter when it shrinks. */
        int64_t radius =
            (params->mode == RN_RESIZE_CUBIC ? 4 : 2) * (params->antialias ? RN_MAX(up, down) : up);
        low += 2 * up - radius;
        taps = rn_ceil_div(radius, up);
    }

    rn_timing_window(ctx, 0, 2 * down, low, low + (taps - 1) * 2 * up);
    ctx->reaches[0].divisor = 2 * up;
    ctx->reaches[0].wait_for = 1;
    ctx->reaches[0].keep_last = 1;
    ctx->may_end_early = true;
    ctx->is_positional = true;
    return RN_OK;
}
