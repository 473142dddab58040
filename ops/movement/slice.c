/* Slice: evenly spaced elements from each axis, forwards or backwards. */
#include "ops/movement/slice.h"

#include "ops/movement/copy.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "runtime/dim/signal.h"

/* No tensor's axis is longer, and sums of a few such numbers do not overflow. */
static const int64_t longest_axis = INT64_MAX / sizeof(uint64_t);

/*
 * Counts a bound from the front. It may still lie outside the axis, but not far enough to overflow.
 */
static rn_dim from_front(rn_dims *dims, rn_dim bound, rn_dim size)
{
    rn_dim zero = rn_dim_int(0);

    if (rn_dim_is_int(bound)) {
        int64_t reach = RN_MIN(rn_dim_highest(size), longest_axis);

        /* Exporters write INT32_MAX, like INT64_MAX, to mean the end. */
        if (bound.constant >= reach || bound.constant == INT32_MAX) {
            return size;
        }
        if (bound.constant < -reach) {
            return rn_dim_int(-1);
        }
    }

    if (rn_dim_less_equal(dims, zero, bound) == RN_YES) {
        return bound;
    }
    if (rn_dim_less_equal(dims, bound, rn_dim_int(-1)) == RN_YES) {
        return rn_dim_add(dims, bound, size);
    }

    /* Such a bound is negative only when the axis is empty, and then it does not matter. */
    if (rn_dim_less_equal(dims, rn_dim_affine(dims, size, 1, -1), bound) == RN_YES) {
        return bound;
    }

    rn_dim shortfall = rn_dim_max(dims, rn_dim_sub(dims, zero, bound), zero);
    rn_dim is_negative = rn_dim_min(dims, shortfall, rn_dim_int(1));
    return rn_dim_add(dims, bound, rn_dim_mul(dims, is_negative, size));
}

static rn_slice_axis unknown_slice(rn_dims *dims, int64_t step)
{
    return (rn_slice_axis){rn_dim_opaque_size(dims), rn_dim_opaque_size(dims), step};
}

/* Both bounds are counted from the front. */
static rn_slice_axis slice_between(rn_dims *dims, rn_dim size, rn_dim start, rn_dim end,
                                   int64_t step)
{
    rn_dim zero = rn_dim_int(0);

    /* Each bound is clamped only on the side that the final max with 0 does not cover. */
    rn_dim first = rn_dim_max(dims, start, zero);
    rn_dim span;
    if (step > 0) {
        end = rn_dim_min(dims, end, size);
        span = rn_dim_min(dims, rn_dim_sub(dims, end, start), end);
    } else {
        first = rn_dim_min(dims, first, rn_dim_affine(dims, size, 1, -1));
        span = rn_dim_sub(dims, first, rn_dim_max(dims, end, rn_dim_int(-1)));
    }

    rn_dim stride = rn_dim_int(step > 0 ? step : -step);
    rn_dim length = rn_dim_ceil_div(dims, rn_dim_max(dims, span, zero), stride);
    return (rn_slice_axis){first, length, step};
}

/* A bound such as -len(y) counts from the end of a long signal, though -0 does not. */
static rn_dim from_front_when_long(rn_dims *dims, rn_dim bound, rn_dim size)
{
    if (!rn_dim_is_int(bound)) {
        rn_dim settled = rn_dim_when_long(dims, bound);
        if (rn_dim_is_at_most_when_long(dims, rn_dim_int(0), settled)) {
            return bound;
        }
        if (rn_dim_is_at_most_when_long(dims, settled, rn_dim_int(-1))) {
            return rn_dim_add(dims, bound, size);
        }
    }
    return from_front(dims, bound, size);
}

/* What is taken from a stream's signal if that is long, provided that `exact` agrees at the end. */
static rn_slice_axis slice_of_signal(rn_dims *dims, rn_dim size, rn_dim start, rn_dim end,
                                     rn_slice_axis exact)
{
    start = from_front_when_long(dims, start, size);
    rn_dim settled = rn_dim_when_long(dims, start);
    rn_slice_axis cut = slice_between(dims, size, rn_dim_is_int(settled) ? settled : start,
                                      from_front_when_long(dims, end, size), exact.step);
    if (!rn_dim_grows(dims, cut.length)) {
        return exact;
    }

    rn_dim takes_any = rn_dim_min(dims, cut.length, rn_dim_int(1));
    rn_dim displacement = rn_dim_mul(dims, takes_any, rn_dim_sub(dims, exact.start, cut.start));
    if (rn_dim_is_opaque(exact.length) || rn_dim_is_opaque(displacement)) {
        return exact;
    }

    rn_dims_require(dims, cut.length, exact.length);
    rn_dims_require(dims, displacement, rn_dim_int(0));
    return cut;
}

rn_slice_axis rn_slice_along(rn_dims *dims, rn_dim size, rn_dim start, rn_dim end, int64_t step)
{
    step = rn_clamp(step, -longest_axis, longest_axis);
    if (rn_dim_is_opaque(start) || rn_dim_is_opaque(end)) {
        return unknown_slice(dims, step);
    }

    /* As in ONNX Runtime, the largest integer is the far end whichever way the steps go. */
    bool is_open = rn_dim_is(end, INT32_MAX) || rn_dim_is(end, INT64_MAX);
    rn_dim last = is_open && step < 0 ? rn_dim_int(-1) : from_front(dims, end, size);
    rn_slice_axis exact = slice_between(dims, size, from_front(dims, start, size), last, step);

    bool has_formula = !rn_dim_is_int(start) || !rn_dim_is_int(end);
    return has_formula && step > 0 && rn_dim_grows(dims, size)
               ? slice_of_signal(dims, size, start, end, exact)
               : exact;
}

rn_status rn_slice_resolve(rn_infer *ctx, rn_slice_axis axes[RN_MAX_RANK])
{
    const rn_fact *input = ctx->inputs[0];

    rn_dim_list starts;
    rn_dim_list ends;
    rn_dim_list steps;
    rn_axis_list listed;
    RN_TRY(rn_infer_list(ctx, RN_SLICE_STARTS, &starts));
    RN_TRY(rn_infer_list(ctx, RN_SLICE_ENDS, &ends));
    RN_TRY(rn_infer_list(ctx, RN_SLICE_STEPS, &steps));
    RN_TRY(rn_infer_axes_input(ctx, RN_SLICE_AXES, input->rank, RN_MAX(starts.count, 0), &listed));

    bool is_vague = starts.count < 0 || ends.count < 0 || steps.count < 0 || listed.count < 0;
    for (int axis = 0; axis < input->rank; axis++) {
        rn_slice_axis whole = {rn_dim_int(0), input->shape[axis], 1};
        axes[axis] = is_vague ? unknown_slice(ctx->dims, 0) : whole;
    }
    if (is_vague) {
        return RN_OK;
    }

    RN_REQUIRE(ctx,
               starts.count == listed.count && ends.count == listed.count &&
                   (steps.count == 0 || steps.count == listed.count),
               "starts, ends, axes and steps differ in length");

    for (int i = 0; i < listed.count; i++) {
        int axis = listed.at[i];
        rn_dim step = steps.count > 0 ? steps.at[i] : rn_dim_int(1);
        RN_REQUIRE(ctx, !rn_dim_is(step, 0), "the step along axis %d is 0", axis);

        axes[axis] = rn_dim_is_int(step) ? rn_slice_along(ctx->dims, input->shape[axis],
                                                          starts.at[i], ends.at[i], step.constant)
                                         : unknown_slice(ctx->dims, 0);
    }
    return RN_OK;
}

static rn_status slice_infer(rn_infer *ctx)
{
    rn_slice_axis axes[RN_MAX_RANK];
    RN_TRY(rn_slice_resolve(ctx, axes));

    rn_fact output = *ctx->inputs[0];
    for (int axis = 0; axis < output.rank; axis++) {
        output.shape[axis] = axes[axis].length;
    }
    return rn_infer_output_like(ctx, 0, &output);
}

static rn_status slice_plan(rn_plan *ctx)
{
    rn_slice_axis axes[RN_MAX_RANK] = {0};
    RN_TRY(rn_slice_resolve(ctx->infer, axes));

    /* A stream's window starts at the first frame that is taken. */
    if (ctx->infer->segment != NULL) {
        axes[ctx->infer->segment->axis].start = rn_dim_int(0);
    }

    rn_region region = rn_region_of(ctx->outputs[0]);
    region.source = rn_layout_of(ctx->inputs[0]);
    for (int axis = 0; axis < region.rank; axis++) {
        region.source.offset += axes[axis].start.constant * region.source.strides[axis];

        /* A step that is never taken may be large enough to overflow. */
        region.source.strides[axis] *= region.shape[axis] > 1 ? axes[axis].step : 1;
    }
    return rn_plan_rearrangement(ctx, &region);
}

static rn_status refuse_total_length(void)
{
    return RN_CANNOT_STREAM(
        RN_NEEDS_ALL_OF_TIME("what it takes depends on the total length of the signal",
                             "start a fixed way from either end. If only the remainder of that "
                             "length matters, as to a centred crop behind a stride, promise it"));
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

    ctx->receptive_fields[0].axis = axis;
    ctx->receptive_fields[0].is_exact = true;
    ctx->length = axes[axis].length;
    return RN_OK;
}

/* Whether all that it does is to drop a fixed number of frames from the front. */
static bool only_skips(const rn_timing *ctx, const rn_slice_axis *axes, int time)
{
    rn_dims *dims = ctx->infer->dims;
    const rn_fact *input = ctx->infer->inputs[0];
    const rn_slice_axis *cut = &axes[time];

    for (int axis = 0; axis < input->rank; axis++) {
        if (axes[axis].step != 1 ||
            (axis != time && !rn_dim_same(axes[axis].length, input->shape[axis]))) {
            return false;
        }
    }
    if (ctx->fold != 1 || !rn_dim_is_int(cut->start) || cut->start.constant > RN_MAX_SYMBOL ||
        !rn_dim_grows(dims, cut->length)) {
        return false;
    }

    rn_dim rest = rn_dim_max(dims, rn_dim_sub(dims, input->shape[time], cut->start), rn_dim_int(0));
    return rn_dim_equal(dims, cut->length, rest) == RN_YES;
}

static rn_status slice_stream(rn_timing *ctx)
{
    const rn_fact *input = ctx->infer->inputs[0];
    bool is_table = ctx->receptive_fields[0].axis == RN_NO_AXIS;
    int time = is_table ? ctx->output_axis : ctx->receptive_fields[0].axis;

    rn_slice_axis axes[RN_MAX_RANK] = {0};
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
    ctx->receptive_fields[RN_SLICE_STARTS].is_shape = true;
    ctx->receptive_fields[RN_SLICE_ENDS].is_shape = true;
    if (cut->step < 0) {
        return RN_CANNOT_STREAM(
            RN_NEEDS_ALL_OF_TIME("it runs backwards through time", "use only what runs forwards"));
    }
    if (!rn_dim_is_int(cut->start) && rn_dim_grows(ctx->infer->dims, cut->length)) {
        return refuse_total_length();
    }
    if (!is_table && only_skips(ctx, axes, time)) {
        ctx->is_alias = true;
        ctx->skipped = cut->start.constant;
        return RN_OK;
    }
    if (!is_table && cut->step == 1 && rn_dim_same(cut->length, input->shape[time])) {
        return RN_OK;
    }

    if (ctx->output_axis == RN_NO_AXIS) {
        rn_timing_window(ctx, 0, 0, 0, (cut->length.constant - 1) * cut->step);
        ctx->receptive_fields[0].is_exact = true;
    } else {
        rn_timing_window(ctx, 0, cut->step, 0, 0);
    }

    ctx->receptive_fields[0].shift = cut->start;
    ctx->may_end_early = true;
    ctx->waits_for_end = !rn_dim_is_int(cut->start);
    return is_table ? cut_table(ctx, cut) : RN_OK;
}

const rn_op rn_op_slice = {
    .id = RN_ID(slice),
    .name = "Slice",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED}, {RN_INDICES, 0}, {RN_INDICES, 0},
                 {RN_INDICES, RN_OPTIONAL}, {RN_INDICES, RN_OPTIONAL}),
    .infer = slice_infer,
    .plan = slice_plan,
    .run = rn_run_rearrangement,
    .stream = slice_stream,
};
