/* Rules for nodes that move no elements: dropping them, merging them, and giving them one form. */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/movement/concat.h"
#include "ops/movement/pad.h"
#include "ops/movement/resize.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"

enum {
    X,
    OUTER,
    INNER
};

static const rn_fact *output_of(const rn_match *match)
{
    return &match->root->outputs[0]->fact;
}

static bool is_view(const rn_value *value)
{
    return (value->producer->op->flags & RN_OP_VIEW) != 0;
}

/* Whether a list is absent, or known and has every element between two bounds. */
static bool list_is_within(const rn_value *list, int64_t lowest, int64_t highest)
{
    if (list == NULL || list->fact.data == NULL) {
        return list == NULL;
    }

    for (int64_t i = 0; i < rn_fact_count(&list->fact); i++) {
        int64_t element = rn_fact_int(&list->fact, i);
        if (element < lowest || element > highest) {
            return false;
        }
    }
    return true;
}

/* Given sizes, a Resize that keeps the shape has scales of exactly 1. */
static bool stretches_to_sizes(const rn_node *resize)
{
    const rn_resize_params *params = resize->params;
    const rn_value *sizes = resize->inputs[RN_RESIZE_SIZES];
    return sizes != NULL && rn_fact_count(&sizes->fact) > 0 &&
           params->keep_aspect_ratio_policy == RN_RESIZE_STRETCH &&
           params->coordinate_transformation_mode != RN_RESIZE_TF_CROP_AND_RESIZE;
}

/* A Slice that reverses, or a Pad that crops what it adds, also keeps the shape. */
static bool changes_nothing(const rn_match *match)
{
    const rn_node *node = match->root;
    const rn_op *op = node->op;

    bool only_resizes =
        (op->flags & RN_OP_VIEW) != 0 || op->id == RN_ID(expand) || op->id == RN_ID(tile) ||
        (op->id == RN_ID(split) && node->output_count == 1) ||
        (op->id == RN_ID(resize) && stretches_to_sizes(node)) ||
        (op->id == RN_ID(slice) && list_is_within(node->inputs[RN_SLICE_STEPS], 1, INT64_MAX)) ||
        (op->id == RN_ID(pad) && list_is_within(node->inputs[RN_PAD_PADS], 0, 0));
    return only_resizes && rn_fact_same_shape(&match->values[X]->fact, output_of(match));
}

/* Input 2 asks for training. */
static bool drops_nothing_out(const rn_match *match)
{
    return list_is_within(match->root->inputs[2], 0, 0);
}

static bool is_other_view(const rn_match *match)
{
    return is_view(match->values[OUTER]) && match->root->op->id != RN_ID(reshape);
}

static bool are_both_views(const rn_match *match)
{
    return is_view(match->values[OUTER]) && is_view(match->values[INNER]);
}

static bool is_free_transpose(const rn_match *match)
{
    rn_permutation permutation = rn_permutation_of(match->root);
    return rn_permutation_is_free(&permutation, &match->values[X]->fact);
}

/* An Expand that adds only axes of size 1, or a Gather of the only element of an axis. */
static bool keeps_every_element(const rn_match *match)
{
    const rn_node *node = match->root;
    const rn_fact *input = &match->values[X]->fact;
    const rn_fact *output = output_of(match);

    if (node->op->id == RN_ID(gather) &&
        !(rn_fact_count(&node->inputs[1]->fact) == 1 && list_is_within(node->inputs[1], -1, 0))) {
        return false;
    }

    rn_dim before = rn_dim_product(match->graph->dims, input->shape, input->rank);
    rn_dim after = rn_dim_product(match->graph->dims, output->shape, output->rank);
    return rn_dim_same(before, after) && !rn_dim_is(before, 0);
}

static rn_value *reshape_input(rn_rewrite *rewrite)
{
    const rn_fact *output = &rewrite->root->outputs[0]->fact;
    return rn_emit_reshape(rewrite, rewrite->values[X], output->shape, output->rank);
}

static bool is_inner_concat(const rn_node *outer, const rn_value *input)
{
    const rn_node *inner = input->producer;
    if (inner == NULL || inner->op->id != RN_ID(concat) || input->use_count > 1) {
        return false;
    }

    int rank = input->fact.rank;
    return rn_axis(((const rn_concat_params *)inner->params)->axis, rank) ==
           rn_axis(((const rn_concat_params *)outer->params)->axis, rank);
}

/* Leaves out empty pieces, and takes in the pieces of a Concat along the same axis. */
static rn_value *simplify_concat(rn_rewrite *rewrite)
{
    enum {
        MOST_PIECES = 64
    };

    const rn_node *node = rewrite->root;
    int axis = rn_axis(((const rn_concat_params *)node->params)->axis, node->inputs[0]->fact.rank);

    rn_value *pieces[MOST_PIECES];
    int count = 0;
    bool changed = false;

    for (int i = 0; i < node->input_count; i++) {
        rn_value *input = node->inputs[i];
        bool is_empty = rn_dim_is(input->fact.shape[axis], 0);
        bool is_nested = !is_empty && is_inner_concat(node, input);
        int added = is_nested ? input->producer->input_count : !is_empty;
        if (count + added > MOST_PIECES) {
            return NULL;
        }

        for (int j = 0; j < added; j++) {
            pieces[count++] = is_nested ? input->producer->inputs[j] : input;
        }
        changed |= is_empty || is_nested;
    }

    if (count <= 1) {
        return count == 1 ? pieces[0] : NULL;
    }
    return changed ? rn_rewrite_emit(rewrite, node->op, node->params, pieces, count) : NULL;
}

/* Pieces of an axis that varies come at different times in a stream, so each needs its own node. */
static rn_value *split_into_slices(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    rn_value *whole = rewrite->values[X];
    int axis = rn_axis(((const rn_split_params *)node->params)->axis, whole->fact.rank);
    if (rn_dim_is_int(whole->fact.shape[axis])) {
        return NULL;
    }

    rn_value *first = NULL;
    rn_dim start = rn_dim_int(0);
    for (int i = 0; i < node->output_count; i++) {
        rn_dim end = rn_dim_add(rewrite->dims, start, node->outputs[i]->fact.shape[axis]);
        rn_value *piece = rn_emit_slice(rewrite, whole, axis, start, end, 1);
        if (i == 0) {
            first = piece;
        } else {
            rn_rewrite_replace(rewrite, node->outputs[i], piece);
        }
        start = end;
    }

    /* Sizes that add up only for some inputs are left for the Split to check. */
    return rn_dim_same(start, whole->fact.shape[axis]) ? first : NULL;
}

const rn_rule rn_view_rules[] = {
    {
        .name = "varying-split-to-slices",
        .pattern = RN_OP(split, RN_VAR(X), RN_REST),
        .build = split_into_slices,
    },
    {
        .name = "identity",
        .pattern = RN_OP(identity, RN_VAR(X)),
        .build = rn_keep_first_slot,
        .takes_unranked = true,
    },
    {
        .name = "inference-dropout",
        .pattern = RN_OP(dropout, RN_VAR(X), RN_REST),
        .where = drops_nothing_out,
        .build = rn_keep_first_slot,
    },
    {
        .name = "movement-that-changes-nothing",
        .pattern = RN_ANY_OP_AS(OUTER, RN_VAR(X), RN_REST),
        .where = changes_nothing,
        .build = rn_keep_first_slot,
    },
    {
        .name = "view-to-reshape",
        .pattern = RN_ANY_OP_AS(OUTER, RN_VAR(X), RN_REST),
        .where = is_other_view,
        .build = reshape_input,
    },
    {
        .name = "unit-axes-to-reshape",
        .pattern = RN_EITHER(RN_OP(expand, RN_VAR(X), RN_REST), RN_OP(gather, RN_VAR(X), RN_REST)),
        .where = keeps_every_element,
        .build = reshape_input,
    },
    {
        .name = "merge-reshapes",
        .pattern =
            RN_ANY_OP_AS(OUTER, RN_SHARED_OP_AS(INNER, reshape, RN_VAR(X), RN_REST), RN_REST),
        .where = are_both_views,
        .build = reshape_input,
    },
    {
        .name = "simplify-concat",
        .pattern = RN_OP(concat, RN_REST),
        .build = simplify_concat,
    },
    {0},
};

/* A scalar, or a constant that runs along a last axis which the Reshape leaves alone. */
static bool fits_either_shape(const rn_fact *operand, const rn_fact *before, const rn_fact *after)
{
    int64_t count = rn_fact_count(operand);
    if (operand->rank > before->rank || count == 1) {
        return operand->rank <= before->rank;
    }
    return operand->data != NULL && after->rank > 0 &&
           rn_dim_is(operand->shape[operand->rank - 1], count) &&
           rn_dim_is(before->shape[before->rank - 1], count) &&
           rn_dim_is(after->shape[after->rank - 1], count);
}

/* An elementwise node on a reshaped value, and on operands that fit it as it was. */
static bool can_run_before_reshape(const rn_match *match)
{
    const rn_node *node = match->root;
    const rn_value *reshaped = match->values[INNER];

    for (int i = 0; i < node->input_count; i++) {
        const rn_value *input = node->inputs[i];
        if (input != reshaped && input != NULL &&
            !fits_either_shape(&input->fact, &match->values[X]->fact, &reshaped->fact)) {
            return false;
        }
    }
    return (node->op->flags & RN_OP_ELEMENTWISE) != 0 && node->input_count <= RN_PATTERN_SLOTS &&
           match->values[X]->producer != NULL && match->values[X]->use_count == 1;
}

static rn_value *sink_reshape(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;

    rn_value *inputs[RN_PATTERN_SLOTS];
    for (int i = 0; i < node->input_count; i++) {
        inputs[i] =
            node->inputs[i] == rewrite->values[INNER] ? rewrite->values[X] : node->inputs[i];
    }

    const rn_fact *output = &node->outputs[0]->fact;
    rn_value *result = rn_rewrite_emit(rewrite, node->op, node->params, inputs, node->input_count);
    return rn_emit_reshape(rewrite, result, output->shape, output->rank);
}

/* These hide what other rules look for, so they wait until those have had their turn. */
const rn_rule rn_last_view_rules[] = {
    {
        .name = "free-transpose-to-reshape",
        .pattern = RN_OP(transpose, RN_VAR(X)),
        .where = is_free_transpose,
        .build = reshape_input,
    },
    {
        .name = "sink-reshape",
        .pattern = RN_ANY_OP_AS(OUTER, RN_OP_AS(INNER, reshape, RN_VAR(X), RN_REST), RN_REST),
        .where = can_run_before_reshape,
        .build = sink_reshape,
    },
    {0},
};
