/* Checks a window's attributes, and works out its pads and output sizes. */
#include "ops/conv/window.h"

#include "runtime/dim/monotone.h"

const char *const rn_auto_pad_names[] = {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", NULL};

static int64_t entry_or(const rn_int_list *list, int index, int64_t fallback)
{
    return list->count > 0 ? list->at[index] : fallback;
}

/* The upper limit keeps the product of any two from overflowing. */
static rn_status check_list(const char *name, const rn_int_list *list, int count, int64_t lowest)
{
    if (list->count != 0 && list->count != count) {
        return RN_FAIL(RN_INVALID_MODEL, "attribute \"%s\" has %d entries, but must have %d", name,
                       list->count, count);
    }

    for (int i = 0; i < list->count; i++) {
        if (list->at[i] < lowest || list->at[i] > INT32_MAX) {
            return RN_FAIL(RN_INVALID_MODEL,
                           "attribute \"%s\" holds %" PRId64 ", which is not from %" PRId64
                           " to %d",
                           name, list->at[i], lowest, INT32_MAX);
        }
    }
    return RN_OK;
}

static rn_status check_attributes(const rn_window *window, int rank)
{
    if (rank > RN_MAX_WINDOW_RANK) {
        return RN_FAIL(RN_LIMIT, "there may be at most %d spatial axes", RN_MAX_WINDOW_RANK);
    }

    RN_TRY(check_list("kernel_shape", &window->kernel_shape, rank, 1));
    RN_TRY(check_list("strides", &window->strides, rank, 1));
    RN_TRY(check_list("dilations", &window->dilations, rank, 1));
    RN_TRY(check_list("pads", &window->pads, 2 * rank, 0));
    RN_TRY(check_list("output_padding", &window->output_padding, rank, 0));

    /* Some exporters put the batch and the channels first. */
    bool is_whole_shape = window->output_shape.count == rank + 2;
    return check_list("output_shape", &window->output_shape, is_whole_shape ? rank + 2 : rank, 0);
}

rn_status rn_window_taps(const rn_window *window, int rank, const rn_dim *kernel, rn_taps *taps)
{
    RN_TRY(check_attributes(window, rank));
    if (kernel == NULL && window->kernel_shape.count == 0) {
        return RN_FAIL(RN_INVALID_MODEL, "attribute \"kernel_shape\" is missing");
    }

    *taps = (rn_taps){.rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        int64_t stated = entry_or(&window->kernel_shape, axis, 0);
        taps->kernel[axis] = stated;
        taps->strides[axis] = entry_or(&window->strides, axis, 1);
        taps->dilations[axis] = entry_or(&window->dilations, axis, 1);

        if (kernel != NULL && rn_dim_is_int(kernel[axis])) {
            taps->kernel[axis] = kernel[axis].constant;
        }
        if (stated != 0 && stated != taps->kernel[axis]) {
            return RN_FAIL(RN_INVALID_MODEL,
                           "attribute \"kernel_shape\" is not the weights' shape");
        }

        /* Pads follow from the span, so with it they stay far from overflowing. */
        if (taps->kernel[axis] - 1 > (INT32_MAX - 1) / taps->dilations[axis]) {
            return RN_FAIL(RN_LIMIT, "a window may span at most %d positions, dilation included",
                           INT32_MAX);
        }
    }
    return RN_OK;
}

static bool pads_to_same(const rn_window *window)
{
    return window->auto_pad == RN_AUTO_PAD_SAME_UPPER || window->auto_pad == RN_AUTO_PAD_SAME_LOWER;
}

static void take_stated_pads(const rn_window *window, int axis, rn_geometry *geometry)
{
    bool applies = window->auto_pad == RN_AUTO_PAD_NOTSET;
    int rank = geometry->taps.rank;
    geometry->pads[axis] = rn_dim_int(applies ? entry_or(&window->pads, axis, 0) : 0);
    geometry->pads_after[axis] = rn_dim_int(applies ? entry_or(&window->pads, rank + axis, 0) : 0);
}

/* An odd one goes to the end for SAME_UPPER, and otherwise to the start. */
static void split_pads(rn_dims *dims, const rn_window *window, rn_dim total, int axis,
                       rn_geometry *geometry)
{
    total = rn_dim_max(dims, total, rn_dim_int(0));
    rn_dim smaller = rn_dim_floor_div(dims, total, rn_dim_int(2));
    rn_dim larger = rn_dim_sub(dims, total, smaller);

    bool is_upper = window->auto_pad == RN_AUTO_PAD_SAME_UPPER;
    geometry->pads[axis] = is_upper ? smaller : larger;
    geometry->pads_after[axis] = is_upper ? larger : smaller;
}

/* How far `count` windows of the size `extent` reach, when they are `stride` apart. */
static rn_dim reach(rn_dims *dims, rn_dim count, int64_t stride, rn_dim extent)
{
    return rn_dim_add(dims, rn_dim_affine(dims, count, stride, -stride), extent);
}

static void resolve_forward(rn_dims *dims, const rn_window *window, rn_dim extent, int axis,
                            rn_geometry *geometry)
{
    rn_dim input = geometry->input[axis];
    rn_dim stride = rn_dim_int(geometry->taps.strides[axis]);
    rn_dim *output = &geometry->output[axis];

    if (pads_to_same(window)) {
        *output = rn_dim_ceil_div(dims, input, stride);
        rn_dim covered = reach(dims, *output, stride.constant, extent);
        split_pads(dims, window, rn_dim_sub(dims, covered, input), axis, geometry);
        return;
    }

    take_stated_pads(window, axis, geometry);
    rn_dim input_end = rn_dim_add(dims, input, geometry->pads[axis]);
    rn_dim overhang = rn_dim_sub(dims, geometry->pads_after[axis], extent);
    rn_dim last_start = rn_dim_add(dims, input_end, overhang);

    /* Rounding up adds a window that runs past the end, unless it would start after the input. */
    if (window->ceil_mode) {
        rn_dim rounded = rn_dim_affine(dims, overhang, 1, stride.constant - 1);
        last_start = rn_dim_add(dims, input_end, rn_dim_min(dims, rounded, rn_dim_int(-1)));
    }
    *output = rn_dim_affine(dims, rn_dim_floor_div(dims, last_start, stride), 1, 1);
}

/* How many windows `size` has room for, when the first needs `least` positions. */
static rn_dim count_windows(rn_dims *dims, rn_dim size, int64_t least, int64_t stride)
{
    return rn_dim_floor_div(dims, rn_dim_affine(dims, size, 1, stride - least), rn_dim_int(stride));
}

/*
 * As in ONNX Runtime, a pool keeps its first window if that runs past the padded input by less than
 * a stride, where the specification has none. An input that is empty still gives nothing.
 */
static void keep_overhanging_window(rn_dims *dims, int64_t extent, int axis, rn_geometry *geometry)
{
    int64_t stride = geometry->taps.strides[axis];
    int64_t pads = geometry->pads[axis].constant + geometry->pads_after[axis].constant;
    int64_t least_whole = extent - pads;
    int64_t least = RN_MAX(least_whole - stride + 1, 1);
    if (least >= least_whole) {
        return;
    }

    /*
     * The count names its input twice, so each pool of a chain would double the formula. But the
     * window that an earlier pool kept fills no whole one here, and one comparison stands for all.
     */
    rn_dim input = geometry->input[axis];
    rn_dim large;
    rn_dim small;
    rn_dim kept;
    if (!rn_dim_split_max(dims, input, &large, &small) || rn_dim_highest(small) > 1 ||
        !rn_dim_reaches(dims, input, least, &kept)) {
        large = input;
        kept = rn_dim_min(dims, count_windows(dims, input, least, stride), rn_dim_int(1));
    }
    geometry->output[axis] =
        rn_dim_max(dims, count_windows(dims, large, least_whole, stride), kept);
}

static void resolve_transposed(rn_dims *dims, const rn_window *window, rn_dim extent, int axis,
                               rn_geometry *geometry)
{
    int64_t stride = geometry->taps.strides[axis];
    rn_dim covered = reach(dims, geometry->input[axis], stride, extent);
    rn_dim whole = rn_dim_affine(dims, covered, 1, entry_or(&window->output_padding, axis, 0));
    rn_dim *output = &geometry->output[axis];

    const rn_int_list *stated = &window->output_shape;
    if (stated->count > 0) {
        *output = rn_dim_int(stated->at[stated->count - geometry->taps.rank + axis]);
    } else if (pads_to_same(window)) {
        *output = rn_dim_affine(dims, geometry->input[axis], stride, 0);
    } else {
        take_stated_pads(window, axis, geometry);
        *output = rn_dim_sub(dims, whole,
                             rn_dim_add(dims, geometry->pads[axis], geometry->pads_after[axis]));
        return;
    }
    split_pads(dims, window, rn_dim_sub(dims, whole, *output), axis, geometry);
}

/*
 * A stream's window and segment each start somewhere in the signal, which shifts the pad between
 * them.
 */
static void resolve_segment(const rn_infer *ctx, int axis, rn_geometry *geometry)
{
    const rn_segment *segment = ctx->segment;
    int64_t stride = geometry->taps.strides[axis];
    int64_t shift = rn_window_kind_of(ctx->op) == RN_WINDOW_TRANSPOSED
                        ? segment->output_start - segment->input_start * stride
                        : segment->input_start - segment->output_start * stride;

    geometry->output[axis] = rn_dim_int(segment->output_count);
    geometry->pads[axis] = rn_dim_int(segment->pads[0] + shift);
    geometry->pads_after[axis] = rn_dim_int(segment->pads[1]);
}

static rn_status resolve_axis(rn_infer *ctx, rn_dim kernel, int axis, rn_geometry *geometry)
{
    if (ctx->segment != NULL &&
        ctx->segment->axis == rn_window_first_spatial_axis(ctx->params) + axis) {
        resolve_segment(ctx, axis, geometry);
        return RN_OK;
    }

    rn_window_kind kind = rn_window_kind_of(ctx->op);
    int64_t dilation = geometry->taps.dilations[axis];
    rn_dim extent = rn_dim_affine(ctx->dims, kernel, dilation, 1 - dilation);

    const rn_window *window = ctx->params;
    if (kind == RN_WINDOW_TRANSPOSED) {
        resolve_transposed(ctx->dims, window, extent, axis, geometry);
    } else {
        resolve_forward(ctx->dims, window, extent, axis, geometry);
    }
    if (kind == RN_WINDOW_POOL && !window->ceil_mode && !pads_to_same(window)) {
        keep_overhanging_window(ctx->dims, extent.constant, axis, geometry);
    }

    RN_REQUIRE(ctx, rn_infer_may_be_at_most(ctx, rn_dim_int(0), geometry->output[axis]),
               "the input is too short along spatial axis %d for this kernel and these pads", axis);
    return RN_OK;
}

rn_status rn_window_resolve(rn_infer *ctx, rn_geometry *geometry)
{
    const rn_window *window = ctx->params;
    const rn_fact *input = ctx->inputs[0];
    RN_REQUIRE(ctx, input->rank >= 3,
               "the input needs a batch axis, a channel axis and a spatial axis");

    int rank = input->rank - 2;
    const rn_dim *spatial = input->shape + rn_window_first_spatial_axis(window);

    rn_window_kind kind = rn_window_kind_of(ctx->op);
    const rn_dim *kernel = kind == RN_WINDOW_GLOBAL ? spatial : NULL;
    if (kind == RN_WINDOW_CONV || kind == RN_WINDOW_TRANSPOSED) {
        RN_REQUIRE(ctx, ctx->inputs[1]->rank == input->rank,
                   "the input and the weights differ in rank");
        kernel = ctx->inputs[1]->shape + 2;
    }

    RN_TRY(rn_window_taps(window, rank, kernel, &geometry->taps));
    geometry->batch = input->shape[0];
    geometry->channels = input->shape[rn_window_channel_axis(window, input->rank)];

    for (int axis = 0; axis < rank; axis++) {
        int64_t known = geometry->taps.kernel[axis];
        geometry->input[axis] = spatial[axis];
        RN_TRY(resolve_axis(ctx, known > 0 || kernel == NULL ? rn_dim_int(known) : kernel[axis],
                            axis, geometry));
    }
    return RN_OK;
}

rn_status rn_window_infer_output(rn_infer *ctx, int index, rn_dtype dtype,
                                 const rn_geometry *geometry, rn_dim channels)
{
    const rn_window *window = ctx->params;
    int rank = geometry->taps.rank + 2;

    rn_dim shape[RN_MAX_RANK] = {geometry->batch};
    shape[rn_window_channel_axis(window, rank)] = channels;
    for (int axis = 0; axis < geometry->taps.rank; axis++) {
        shape[rn_window_first_spatial_axis(window) + axis] = geometry->output[axis];
    }
    return rn_infer_output(ctx, index, dtype, shape, rank);
}

rn_window_problem rn_geometry_problem(const rn_geometry *geometry)
{
    rn_window_problem problem = {.batch = (size_t)geometry->batch.constant};
    for (int axis = 0; axis < geometry->taps.rank; axis++) {
        problem.input_size[axis] = geometry->input[axis].constant;
        problem.output_size[axis] = geometry->output[axis].constant;
        problem.pads[axis] = geometry->pads[axis].constant;
        problem.pads_after[axis] = geometry->pads_after[axis].constant;
    }
    return problem;
}

rn_status rn_window_plan_relayout(rn_plan *ctx, const rn_tensor *tensor, bool is_output,
                                  rn_relayout *relayout)
{
    const rn_window *window = ctx->params;
    if (tensor == NULL || window->channels_last) {
        *relayout = (rn_relayout){0};
        return RN_OK;
    }

    size_t channels = (size_t)tensor->shape[1];
    size_t positions = rn_tensor_extent(tensor, 2, tensor->rank);
    return is_output ? rn_relayout_plan(ctx, tensor, positions, channels, relayout)
                     : rn_relayout_plan(ctx, tensor, channels, positions, relayout);
}
