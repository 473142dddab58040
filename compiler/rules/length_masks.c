/*
 * Lets a mask such as arange(T) < length stream, where `length` is a formula of the signal's. It is
 * one truth value up to some frame and the other from there on, which is a Pad of a constant.
 * Counting a mask's frames, to get a length back, is a running sum.
 */
#include "compiler/analysis/element.h"
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "runtime/dim/signal.h"
#include "runtime/stream/plan/plan.h"

static const char position_symbol[] = "position";

typedef struct {
    int axis;
    bool head;    /* what it holds at first */
    rn_dim count; /* for how many frames; this may lie outside the axis */
} step_mask;

/* A formula that is negative just where the comparison holds, along `axis` and anywhere else. */
static bool find_margin(rn_prover *prover, const rn_node *node, int axis, rn_dim *margin)
{
    rn_dims *dims = &prover->dims;
    const rn_fact *output = &node->outputs[0]->fact;
    rn_index index = rn_prover_any_index(prover);
    index.at[axis] = rn_dim_symbol(dims, position_symbol);

    rn_element sides[2];
    for (int i = 0; i < 2; i++) {
        sides[i] =
            rn_element_broadcast(prover, node->inputs[i], output->shape, output->rank, &index);
        if (sides[i].denominator == 0) {
            return false;
        }
    }

    rn_op_id id = node->op->id;
    int64_t sign = id == RN_ID(less) || id == RN_ID(less_or_equal) ? 1 : -1;
    bool is_strict = id == RN_ID(less) || id == RN_ID(greater);
    rn_dim difference =
        rn_dim_sub(dims, rn_dim_affine(dims, sides[0].formula, sides[1].denominator, 0),
                   rn_dim_affine(dims, sides[1].formula, sides[0].denominator, 0));
    *margin = rn_dim_affine(dims, difference, sign, is_strict ? 0 : -1);
    return !rn_dim_is_opaque(*margin) && rn_dim_mentions(*margin, RN_LENGTH_SYMBOL);
}

/* Solves slope * position + start < 0. The count is among the prover's formulas. */
static bool find_step(rn_prover *prover, const rn_node *node, step_mask *mask)
{
    rn_dims *dims = &prover->dims;
    rn_dim margin;
    if (!find_margin(prover, node, mask->axis, &margin)) {
        return false;
    }

    rn_dim start = rn_dim_substitute(dims, margin, position_symbol, rn_dim_int(0));
    rn_dim slope;
    int64_t denominator = 0;
    if (!rn_dim_divide(dims, rn_dim_sub(dims, margin, start), rn_dim_symbol(dims, position_symbol),
                       &slope, &denominator) ||
        !rn_dim_is_int(slope) || slope.constant == 0) {
        return false;
    }

    rn_dim minus_start = rn_dim_affine(dims, start, -1, 0);
    mask->head = slope.constant > 0;
    mask->count = mask->head
                      ? rn_dim_ceil_div(dims, minus_start, slope)
                      : rn_dim_affine(dims, rn_dim_floor_div(dims, minus_start, slope), 1, 1);
    return dims->failure == RN_OK;
}

static rn_value *emit_expand(rn_rewrite *rewrite, rn_value *value, const rn_dim *shape, int rank)
{
    return RN_EMIT(rewrite, expand, NULL, value, rn_rewrite_dims(rewrite, shape, rank));
}

static rn_value *emit_mask(rn_rewrite *rewrite, const step_mask *mask)
{
    rn_dims *dims = rewrite->dims;
    const rn_fact *output = &rewrite->root->outputs[0]->fact;
    rn_dim size = output->shape[mask->axis];
    rn_dim count = rn_dim_min(dims, rn_dim_max(dims, mask->count, rn_dim_int(0)), size);

    rn_value *head = rn_rewrite_scalar(rewrite, RN_BOOL, mask->head);
    if (rn_dim_same(count, size)) {
        return emit_expand(rewrite, head, output->shape, output->rank);
    }

    rn_dim pads[] = {rn_dim_int(0), rn_dim_sub(dims, size, count)};
    rn_value *row = RN_EMIT(rewrite, pad, NULL, emit_expand(rewrite, head, &count, 1),
                            rn_rewrite_dims(rewrite, pads, 2),
                            rn_rewrite_scalar(rewrite, RN_BOOL, !mask->head));

    rn_dim shape[RN_MAX_RANK];
    for (int axis = 0; axis < output->rank; axis++) {
        shape[axis] = axis == mask->axis ? size : rn_dim_int(1);
    }
    rn_value *shaped = rn_emit_reshape(rewrite, row, shape, output->rank);
    return emit_expand(rewrite, shaped, output->shape, output->rank);
}

static rn_value *replace_comparison(rn_rewrite *rewrite)
{
    const rn_fact *output = &rewrite->root->outputs[0]->fact;

    for (int axis = 0; axis < output->rank; axis++) {
        rn_dim size = output->shape[axis];
        if (rn_dim_is_opaque(size) || !rn_dim_mentions(size, RN_LENGTH_SYMBOL)) {
            continue;
        }

        step_mask mask = {.axis = axis};
        rn_prover prover = rn_prover_open(rewrite->graph);
        prover.sizes_agree = true;
        bool is_step = find_step(&prover, rewrite->root, &mask);
        mask.count = rn_dim_import(rewrite->dims, is_step ? mask.count : rn_dim_int(0));

        if (!rn_rewrite_check(rewrite, rn_prover_close(&prover))) {
            return NULL;
        }
        if (rn_dim_grows(rewrite->dims, mask.count)) {
            return emit_mask(rewrite, &mask);
        }
    }
    return NULL;
}

/* The one axis that a sum of integers goes over, if that is the only one to vary. */
static bool sums_over_time(const rn_rewrite *rewrite, int *time)
{
    const rn_node *node = rewrite->root;
    const rn_fact *input = &node->inputs[0]->fact;
    const rn_value *axes = node->input_count > 1 ? node->inputs[1] : NULL;
    if ((RN_SET(input->dtype) & RN_INDICES) == 0 || axes == NULL || axes->fact.data == NULL ||
        rn_fact_count(&axes->fact) != 1 || !rn_fact_is_fixed(&node->outputs[0]->fact)) {
        return false;
    }

    *time = rn_axis(rn_fact_int(&axes->fact, 0), input->rank);
    return rn_dim_grows(rewrite->dims, input->shape[*time]);
}

/* Integers add up to the same in any order. A zero in front stands for the sum of no frames. */
static rn_value *take_last_running_sum(rn_rewrite *rewrite)
{
    int time = 0;
    if (!sums_over_time(rewrite, &time)) {
        return NULL;
    }

    rn_value *terms = rewrite->root->inputs[0];
    rn_dim pads[2 * RN_MAX_RANK] = {0};
    pads[time] = rn_dim_int(1);
    rn_value *padded =
        RN_EMIT(rewrite, pad, NULL, terms, rn_rewrite_dims(rewrite, pads, 2 * terms->fact.rank));
    rn_value *sums =
        RN_EMIT(rewrite, cum_sum, NULL, padded, rn_rewrite_scalar(rewrite, RN_I64, time));

    const rn_fact *output = &rewrite->root->outputs[0]->fact;
    rn_value *last = rn_emit_slice(rewrite, sums, time, rn_dim_int(-1), rn_dim_int(INT64_MAX), 1);
    return rn_emit_reshape(rewrite, last, output->shape, output->rank);
}

const rn_rule rn_length_mask_rules[] = {
    {
        .name = "length-mask-to-padding",
        .pattern = RN_EITHER(RN_OP(less, RN_REST), RN_OP(less_or_equal, RN_REST),
                             RN_OP(greater, RN_REST), RN_OP(greater_or_equal, RN_REST)),
        .build = replace_comparison,
    },
    {
        .name = "count-over-time-to-running-sum",
        .pattern = RN_OP(reduce_sum, RN_REST),
        .build = take_last_running_sum,
    },
    {0},
};
