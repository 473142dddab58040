/*
 * The gradients of convolutions and pools. Each joins a wide side, which the windows slide over, to
 * a narrow one, with a position for each window. Conv goes from wide to narrow and ConvTranspose
 * the other way, so each is the other's gradient.
 */
#include "compiler/gradient/rule.h"
#include "ops/conv/conv.h"
#include "ops/conv/pool.h"

enum {
    FIRST_SPATIAL = 2
};

typedef struct {
    int rank;            /* of the spatial axes */
    rn_conv_params conv; /* the strides, dilations and groups, without pads */

    /* How far the windows reach before and after the wide side. The latter may be negative. */
    rn_dim before[RN_MAX_WINDOW_RANK];
    rn_dim after[RN_MAX_WINDOW_RANK];
} sliding;

static rn_status describe(const rn_backward *back, int64_t group, sliding *windows)
{
    rn_infer ctx;
    rn_geometry geometry;
    RN_TRY(rn_back_call(back, &ctx));
    RN_TRY(rn_window_resolve(&ctx, &geometry));

    const rn_taps *taps = &geometry.taps;
    rn_window_kind kind = rn_window_kind_of(ctx.op);
    const rn_dim *wide = kind == RN_WINDOW_TRANSPOSED ? geometry.output : geometry.input;
    const rn_dim *narrow = kind == RN_WINDOW_TRANSPOSED ? geometry.input : geometry.output;

    *windows = (sliding){.rank = taps->rank, .conv.group = group};
    rn_window *window = &windows->conv.window;
    window->strides.count = window->dilations.count = taps->rank;

    for (int axis = 0; axis < taps->rank; axis++) {
        int64_t stride = taps->strides[axis];
        int64_t dilation = taps->dilations[axis];
        window->strides.at[axis] = stride;
        window->dilations.at[axis] = dilation;

        rn_dim kernel = kind == RN_WINDOW_POOL ? rn_dim_int(taps->kernel[axis])
                                               : ctx.inputs[1]->shape[FIRST_SPATIAL + axis];

        rn_dim covered =
            rn_dim_add(ctx.dims, rn_dim_affine(ctx.dims, narrow[axis], stride, -stride),
                       rn_dim_affine(ctx.dims, kernel, dilation, 1 - dilation));
        windows->before[axis] = geometry.pads[axis];
        windows->after[axis] =
            rn_dim_sub(ctx.dims, covered, rn_dim_add(ctx.dims, geometry.pads[axis], wide[axis]));
    }
    return RN_OK;
}

static rn_value *spatial_axes(rn_backward *back, const sliding *windows)
{
    return rn_back_axis_list(back->rewrite,
                             rn_axes_between(FIRST_SPATIAL, FIRST_SPATIAL + windows->rank));
}

/* Pads or crops the wide side to just what the windows cover. */
static rn_value *covered_part(rn_backward *back, const sliding *windows, rn_value *wide)
{
    rn_dim pads[2 * RN_MAX_WINDOW_RANK];
    for (int axis = 0; axis < windows->rank; axis++) {
        pads[axis] = windows->before[axis];
        pads[windows->rank + axis] = windows->after[axis];
    }
    return APPLY(pad, wide, rn_back_formulas(back->rewrite, pads, 2 * windows->rank), NULL,
                 spatial_axes(back, windows));
}

static rn_value *to_narrow(rn_backward *back, const sliding *windows, rn_value *wide,
                           rn_value *weights)
{
    return RN_EMIT(back->rewrite, conv, &windows->conv, covered_part(back, windows, wide), weights);
}

/*
 * Gives the spatial sizes of input 0. Attributes cannot hold formulas, so where the windows' reach
 * varies it makes as much as could be needed, and cuts that to size.
 */
static rn_value *to_wide(rn_backward *back, const sliding *windows, rn_value *narrow,
                         rn_value *weights)
{
    rn_rewrite *rewrite = back->rewrite;
    int rank = windows->rank;
    rn_conv_params params = windows->conv;
    rn_window *window = &params.window;
    window->pads.count = 2 * rank;
    window->output_padding.count = rank;

    bool is_exact = true;
    rn_dim starts[RN_MAX_WINDOW_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) {
        rn_dim before = windows->before[axis];
        rn_dim after = windows->after[axis];
        if (rn_dim_is_int(before) && rn_dim_is_int(after)) {
            window->pads.at[axis] = before.constant;
            window->pads.at[rank + axis] = RN_MAX(after.constant, 0);
            window->output_padding.at[axis] = RN_MAX(-after.constant, 0);
        } else {
            window->output_padding.at[axis] = window->strides.at[axis] - 1;
            starts[axis] = before;
            is_exact = false;
        }
    }

    rn_value *wide = RN_EMIT(rewrite, conv_transpose, &params, narrow, weights);
    if (is_exact) {
        return wide;
    }

    rn_value *first = rn_back_formulas(rewrite, starts, rank);
    rn_value *sizes = rn_back_sizes(rewrite, back->x, FIRST_SPATIAL, FIRST_SPATIAL + rank);
    return APPLY(slice, wide, first, ADD(first, sizes), spatial_axes(back, windows));
}

/*
 * The weights' gradient is a convolution too, of the wide side with the narrow one as its kernel.
 * The batch is summed over, so it takes the place of the channels, and strides swap with dilations.
 */
static rn_value *to_weights(rn_backward *back, const sliding *windows, rn_value *wide,
                            rn_value *narrow)
{
    rn_rewrite *rewrite = back->rewrite;
    int rank = FIRST_SPATIAL + windows->rank;
    wide = covered_part(back, windows, wide);

    rn_value *batch = rn_back_sizes(rewrite, wide, 0, 1);
    rn_value *groups = RN_EMIT_INTS(rewrite, windows->conv.group);
    rn_value *members = DIV(rn_back_sizes(rewrite, wide, 1, 2), groups);
    rn_value *sizes = rn_back_sizes(rewrite, wide, FIRST_SPATIAL, rank);

    /* From [batch, group, member, ...] to [member, group, batch, ...]. */
    wide = RESHAPE(wide, batch, groups, members, sizes);
    wide = rn_emit_move_axis(rewrite, wide, rank + 1, 0, 2);
    wide = rn_emit_move_axis(rewrite, wide, rank + 1, 1, 0);
    wide = RESHAPE(wide, members, MUL(groups, batch), sizes);

    rn_conv_params params = windows->conv;
    params.window.strides = windows->conv.window.dilations;
    params.window.dilations = windows->conv.window.strides;
    rn_value *kernel = rn_emit_move_axis(rewrite, narrow, rank, 0, 1);
    return rn_emit_move_axis(rewrite, RN_EMIT(rewrite, conv, &params, wide, kernel), rank, 0, 1);
}

static rn_value *conv_share(rn_backward *back)
{
    const rn_node *node = back->node;
    if (back->index == RN_PRODUCT_BIAS) {
        unsigned axes = 1 | rn_axes_between(FIRST_SPATIAL, back->y->fact.rank);
        return REDUCE(sum, back->gradient, axes);
    }

    sliding windows;
    back->rewrite->status = describe(back, ((const rn_conv_params *)node->params)->group, &windows);
    if (back->rewrite->status != RN_OK) {
        return NULL;
    }

    rn_value *weights = node->inputs[RN_PRODUCT_WEIGHTS];
    if (node->op->id == RN_ID(conv)) {
        return back->index == RN_PRODUCT_INPUT
                   ? to_wide(back, &windows, back->gradient, weights)
                   : to_weights(back, &windows, back->x, back->gradient);
    }
    return back->index == RN_PRODUCT_INPUT ? to_narrow(back, &windows, back->gradient, weights)
                                           : to_weights(back, &windows, back->gradient, back->x);
}

/*
 * An average is a convolution with ones, over a divisor that depends on the place and on the
 * attributes. Pooling a plane of ones shows it: that gives a window's count over its divisor.
 */
static rn_value *average_pool_share(rn_backward *back)
{
    rn_rewrite *rewrite = back->rewrite;
    const rn_pool_params *params = back->node->params;
    int rank = back->x->fact.rank;

    sliding windows;
    rewrite->status = describe(back, 1, &windows);
    if (rewrite->status != RN_OK) {
        return NULL;
    }

    int64_t kernel_shape[RN_MAX_RANK] = {1, 1};
    for (int axis = FIRST_SPATIAL; axis < rank; axis++) {
        kernel_shape[axis] = params->window.kernel_shape.at[axis - FIRST_SPATIAL];
    }
    rn_value *kernel = APPLY(expand, NUMBER(1), rn_emit_ints(rewrite, kernel_shape, (size_t)rank));
    rn_value *plane =
        APPLY(expand, NUMBER(1), rn_back_sizes(rewrite, back->x, FIRST_SPATIAL, rank));
    plane = APPLY(unsqueeze, plane, RN_EMIT_INTS(rewrite, 0, 1));

    rn_value *counts = to_narrow(back, &windows, plane, kernel);
    rn_value *factors = DIV(RN_EMIT(rewrite, average_pool, params, plane), counts);
    factors = ONLY_WHERE(APPLY(greater, counts, NUMBER(0)), factors);

    rn_value *planes =
        RESHAPE(MUL(back->gradient, factors), rn_back_extent(rewrite, back->y, 0, FIRST_SPATIAL),
                RN_EMIT_INTS(rewrite, 1), rn_back_sizes(rewrite, back->y, FIRST_SPATIAL, rank));
    return to_wide(back, &windows, planes, kernel);
}

/* The first of equal elements has it all. A window that lies in the padding has the index -1. */
static rn_value *max_pool_share(rn_backward *back)
{
    rn_rewrite *rewrite = back->rewrite;
    int rank = back->x->fact.rank;

    rn_pool_params params = *(const rn_pool_params *)back->node->params;
    params.storage_order = false;
    rn_node_spec spec = {RN_NEED(rewrite, max_pool), &params, &back->x, 1, .output_count = 2};
    const rn_node *pool = rn_rewrite_emit_node(rewrite, &spec);
    rn_value *indices = pool != NULL ? pool->outputs[1] : NULL;

    rn_value *is_outside = APPLY(less, indices, rn_rewrite_scalar(rewrite, RN_I64, 0));
    rn_value *count = rn_back_extent(rewrite, back->y, 0, rank);
    return rn_back_scatter(rewrite, RESHAPE(back->x, rn_back_extent(rewrite, back->x, 0, rank)), 0,
                           RESHAPE(indices, count),
                           RESHAPE(EXCEPT_WHERE(is_outside, back->gradient), count));
}

const rn_gradient_rule rn_window_gradients[] = {
    RN_GRADIENT(average_pool, average_pool_share),
    RN_GRADIENT(conv, conv_share),
    RN_GRADIENT(conv_transpose, conv_share),
    RN_GRADIENT(max_pool, max_pool_share),
    {0},
};
