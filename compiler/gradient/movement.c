/* The gradients of operators that move elements: each goes back to where its element came from. */
#include "compiler/gradient/rule.h"
#include "compiler/rules/emit.h"
#include "ops/movement/concat.h"
#include "ops/movement/pad.h"
#include "ops/movement/scatter.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"
#include "ops/select/top_k.h"
#include "ops/shared/params.h"

static rn_value *view_share(rn_backward *back)
{
    return back->gradient;
}

static rn_value *dropout_share(rn_backward *back)
{
    enum {
        TRAINING_MODE = 2
    };

    const rn_value *mode = back->node->inputs[TRAINING_MODE];
    if (mode != NULL && (mode->fact.data == NULL || rn_fact_int(&mode->fact, 0) != 0)) {
        return rn_back_refuse(back->rewrite, "for it in training mode");
    }
    return back->index == 0 ? back->gradient : NULL;
}

static rn_value *transpose_share(rn_backward *back)
{
    rn_permutation there = rn_permutation_of(back->node);
    rn_permutation inverse = rn_permutation_inverse(&there);
    return rn_emit_transpose(back->rewrite, back->gradient, &inverse);
}

static rn_value *expand_share(rn_backward *back)
{
    return rn_back_unbroadcast(back->rewrite, back->gradient, back->x, 0);
}

static rn_value *tile_share(rn_backward *back)
{
    rn_value *share = back->gradient;
    for (int axis = 0; axis < back->x->fact.rank; axis++) {
        share = rn_back_sum_copies(back->rewrite, share, axis, back->x, axis);
    }
    return share;
}

static rn_node *split_like_inputs(rn_backward *back)
{
    rn_rewrite *rewrite = back->rewrite;
    const rn_node *node = back->node;
    int axis = rn_axis(((const rn_concat_params *)node->params)->axis, back->y->fact.rank);

    rn_value **sizes = rn_new_input_list(rewrite, node->input_count);
    for (int i = 0; sizes != NULL && i < node->input_count; i++) {
        sizes[i] = rn_back_sizes(rewrite, node->inputs[i], axis, axis + 1);
    }

    rn_value *inputs[] = {
        back->gradient,
        RN_EMIT_LIST(rewrite, concat, &(rn_concat_params){0}, sizes, node->input_count),
    };
    rn_split_params params = {.axis = axis, .num_outputs = RN_ATTR_ABSENT};
    rn_node_spec spec = {RN_NEED(rewrite, split), &params, inputs, RN_COUNT_OF(inputs),
                         .output_count = node->input_count};
    return rn_rewrite_emit_node(rewrite, &spec);
}

static rn_value *concat_share(rn_backward *back)
{
    back->kept = back->kept != NULL ? back->kept : split_like_inputs(back);
    return back->kept != NULL ? back->kept->outputs[back->index] : NULL;
}

static rn_value *split_share(rn_backward *back)
{
    const rn_node *node = back->node;
    if (back->index != 0) {
        return NULL;
    }

    rn_value **pieces = rn_new_input_list(back->rewrite, node->output_count);
    for (int i = 0; pieces != NULL && i < node->output_count; i++) {
        pieces[i] = back->gradients[i] != NULL ? back->gradients[i]
                                               : rn_back_full(back->rewrite, 0, node->outputs[i]);
    }

    rn_concat_params params = {((const rn_split_params *)node->params)->axis};
    return RN_EMIT_LIST(back->rewrite, concat, &params, pieces, node->output_count);
}

/*
 * The operator itself moves the elements' numbers, from 1 up, and each part of the gradient is
 * added at the number that lands in its place. Entry 0 so gets the gradient of what was filled in.
 */
static rn_value *sum_by_origin(rn_backward *back)
{
    rn_rewrite *rewrite = back->rewrite;
    const rn_node *node = back->node;
    rn_value **inputs = rn_new_input_list(rewrite, node->input_count);
    if (inputs == NULL) {
        return NULL;
    }

    rn_value *one = rn_rewrite_scalar(rewrite, RN_I64, 1);
    rn_value *end = ADD(APPLY(size, back->x), one);
    inputs[0] = rn_back_reshape_like(rewrite, APPLY(range, one, end, one), back->x);
    for (int i = 1; i < node->input_count; i++) {
        inputs[i] = node->op->id == RN_ID(pad) && i == RN_PAD_VALUE ? NULL : node->inputs[i];
    }
    rn_value *origins = rn_rewrite_emit(rewrite, node->op, node->params, inputs, node->input_count);

    rn_value *count = rn_back_extent(rewrite, back->y, 0, back->y->fact.rank);
    rn_value *zeros = APPLY(expand, NUMBER(0), APPLY(unsqueeze, end, RN_EMIT_INTS(rewrite, 0)));
    return rn_back_scatter(rewrite, zeros, 0, RESHAPE(origins, count),
                           RESHAPE(back->gradient, count));
}

rn_value *rn_back_moved_share(rn_backward *back)
{
    rn_rewrite *rewrite = back->rewrite;
    return APPLY(slice, sum_by_origin(back), RN_EMIT_INTS(rewrite, 1),
                 RN_EMIT_INTS(rewrite, INT64_MAX));
}

/* A block of adjacent elements only needs zeros around it. */
static rn_value *slice_share(rn_backward *back)
{
    rn_rewrite *rewrite = back->rewrite;
    int rank = back->x->fact.rank;

    rn_infer ctx;
    rn_slice_axis axes[RN_MAX_RANK];
    rewrite->status = rn_back_call(back, &ctx);
    rewrite->status = rewrite->status == RN_OK ? rn_slice_resolve(&ctx, axes) : rewrite->status;
    if (rewrite->status != RN_OK) {
        return NULL;
    }

    rn_dim pads[2 * RN_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        rn_dim end = rn_dim_add(rewrite->dims, axes[axis].start, axes[axis].length);
        pads[axis] = axes[axis].start;
        pads[rank + axis] = rn_dim_sub(rewrite->dims, back->x->fact.shape[axis], end);

        if (axes[axis].step != 1 || rn_dim_is_opaque(pads[axis]) ||
            rn_dim_is_opaque(pads[rank + axis])) {
            return rn_back_moved_share(back);
        }
    }
    return APPLY(pad, back->gradient, rn_rewrite_dims(rewrite, pads, 2 * rank));
}

static rn_value *pad_share(rn_backward *back)
{
    rn_value *const *inputs = back->node->inputs;
    bool is_constant = ((const rn_pad_params *)back->node->params)->mode == RN_PAD_CONSTANT;

    if (back->index == RN_PAD_VALUE) {
        return rn_emit_pick(back->rewrite, sum_by_origin(back), 0, 0);
    }
    if (!is_constant) {
        return rn_back_moved_share(back);
    }
    return APPLY(pad, back->gradient, APPLY(neg, inputs[RN_PAD_PADS]), NULL, inputs[RN_PAD_AXES]);
}

/* Whole slices are added at a time, which needs the axis in front. */
static rn_value *gather_share(rn_backward *back)
{
    rn_rewrite *rewrite = back->rewrite;
    rn_value *indices = back->node->inputs[1];
    int rank = back->x->fact.rank;
    int axis = rn_axis(((const rn_gather_params *)back->node->params)->axis, rank);

    rn_value *count = rn_back_extent(rewrite, indices, 0, indices->fact.rank);
    rn_value *slices = RESHAPE(back->gradient, rn_back_sizes(rewrite, back->x, 0, axis), count,
                               rn_back_sizes(rewrite, back->x, axis + 1, rank));
    rn_value *table = rn_emit_move_axis(rewrite, back->x, rank, axis, 0);

    rn_value *sums =
        RN_EMIT(rewrite, scatter_nd, &(rn_scatter_params){.reduction = RN_SCATTER_ADD},
                rn_back_full(rewrite, 0, table), RESHAPE(indices, count, RN_EMIT_INTS(rewrite, 1)),
                rn_emit_move_axis(rewrite, slices, rank, axis, 0));
    return rn_emit_move_axis(rewrite, sums, rank, 0, axis);
}

static rn_value *gather_elements_share(rn_backward *back)
{
    const rn_gather_params *params = back->node->params;
    return rn_back_scatter(back->rewrite, back->x, params->axis, back->node->inputs[1],
                           back->gradient);
}

static rn_value *top_k_share(rn_backward *back)
{
    const rn_node *node = back->node;
    const rn_top_k_params *params = node->params;

    /* The node may leave out its indices. If it has them, the optimizer merges the two. */
    rn_node_spec spec = {node->op, params, node->inputs, node->input_count, .output_count = 2};
    const rn_node *again = rn_rewrite_emit_node(back->rewrite, &spec);
    rn_value *indices = again != NULL ? again->outputs[1] : NULL;
    return rn_back_scatter(back->rewrite, back->x, params->axis, indices, back->gradient);
}

static rn_value *scatter_share(rn_backward *back)
{
    enum {
        INDICES = 1,
        UPDATES,
    };

    const rn_node *node = back->node;
    const rn_scatter_params *params = node->params;
    rn_value *indices = node->inputs[INDICES];
    if (params->reduction != RN_SCATTER_REPLACE && params->reduction != RN_SCATTER_ADD) {
        return rn_back_refuse(back->rewrite, "for a reduction other than \"add\"");
    }

    if (back->index == UPDATES) {
        return node->op->id == RN_ID(scatter_nd)
                   ? APPLY(gather_nd, back->gradient, indices)
                   : RN_EMIT(back->rewrite, gather_elements, &(rn_gather_params){params->axis},
                             back->gradient, indices);
    }
    if (params->reduction == RN_SCATTER_ADD) {
        return back->gradient;
    }

    rn_value *inputs[] = {back->gradient, indices,
                          rn_back_full(back->rewrite, 0, node->inputs[UPDATES])};
    return rn_rewrite_emit(back->rewrite, node->op, params, inputs, RN_COUNT_OF(inputs));
}

const rn_gradient_rule rn_movement_gradients[] = {
    RN_GRADIENT(center_crop_pad, rn_back_moved_share),
    RN_GRADIENT(compress, rn_back_moved_share),
    RN_GRADIENT(concat, concat_share),
    RN_GRADIENT(depth_to_space, rn_back_moved_share),
    RN_GRADIENT(dropout, dropout_share),
    RN_GRADIENT(expand, expand_share),
    RN_GRADIENT(flatten, view_share),
    RN_GRADIENT(gather, gather_share),
    RN_GRADIENT(gather_elements, gather_elements_share),
    RN_GRADIENT(gather_nd, rn_back_moved_share),
    RN_GRADIENT(identity, view_share),
    RN_GRADIENT(pad, pad_share),
    RN_GRADIENT(reshape, view_share),
    RN_GRADIENT(reverse_sequence, rn_back_moved_share),
    RN_GRADIENT(scatter_elements, scatter_share),
    RN_GRADIENT(scatter_nd, scatter_share),
    RN_GRADIENT(slice, slice_share),
    RN_GRADIENT(space_to_depth, rn_back_moved_share),
    {.op = RN_ID(split), .share = split_share, .takes_all_outputs = true},
    RN_GRADIENT(squeeze, view_share),
    RN_GRADIENT(tile, tile_share),
    RN_GRADIENT(top_k, top_k_share),
    RN_GRADIENT(transpose, transpose_share),
    RN_GRADIENT(trilu, rn_back_moved_share),
    RN_GRADIENT(unsqueeze, view_share),
    {0},
};
