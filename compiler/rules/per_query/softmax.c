/* Gives a softmax over keys the form that can be rebuilt for a window of them. */
#include "compiler/analysis/axes.h"
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/movement/concat.h"
#include "ops/norm/params.h"
#include "runtime/stream/plan/plan.h"

enum {
    SCORES,
    PEAK,
    SINKS,
    JOINED,
    WEIGHTS,
};

static int axis_of(const rn_node *softmax)
{
    return rn_axis(((const rn_softmax_params *)softmax->params)->axis,
                   softmax->outputs[0]->fact.rank);
}

static bool is_over_keys(const rn_node *softmax)
{
    const rn_fact *weights = &softmax->outputs[0]->fact;
    int axis = axis_of(softmax);
    return axis == weights->rank - 1 && rn_dim_mentions(weights->shape[axis], RN_LENGTH_SYMBOL);
}

/* A softmax takes its row's highest score off by itself. */
static bool subtracts_row_peak(const rn_match *match)
{
    const rn_value *peak = match->values[PEAK];
    int last = axis_of(match->root);

    rn_axis_map map;
    bool holds = is_over_keys(match->root) && peak->fact.rank == last + 1 &&
                 rn_node_map_axes(peak->producer, match->graph->dims, 0, &map);
    for (int axis = 0; holds && axis <= last; axis++) {
        holds = map.at[axis] == (axis < last ? axis : RN_AXIS_MIXED);
    }
    return holds;
}

static rn_value *drop_peak(rn_rewrite *rewrite)
{
    return RN_EMIT(rewrite, softmax, rewrite->root->params, rewrite->values[SCORES]);
}

/* A sink is one more score in each row, whose weight is then cut off. */
static bool cuts_off_sinks(const rn_match *match)
{
    const rn_node *softmax = match->values[WEIGHTS]->producer;
    const rn_concat_params *joining = match->values[JOINED]->producer->params;
    const rn_fact *scores = &match->values[SCORES]->fact;
    int last = scores->rank - 1;

    rn_slice_axis axes[RN_MAX_RANK];
    bool holds = is_over_keys(softmax) && rn_axis(joining->axis, scores->rank) == last &&
                 rn_dim_is(match->values[SINKS]->fact.shape[last], 1) &&
                 rn_node_slice_axes(match->root, match->graph->dims, axes);
    for (int axis = 0; holds && axis <= last; axis++) {
        holds = rn_dim_is(axes[axis].start, 0) && axes[axis].step == 1 &&
                rn_dim_same(axes[axis].length, scores->shape[axis]);
    }
    return holds;
}

static rn_value *spell_out_sinks(rn_rewrite *rewrite)
{
    rn_value *scores = rewrite->values[SCORES];
    rn_value *sinks = rewrite->values[SINKS];
    int last = scores->fact.rank - 1;

    rn_value *peak = RN_EMIT(rewrite, max, NULL, rn_emit_reduce_max(rewrite, scores, last), sinks);
    rn_value *raised = RN_EMIT(rewrite, exp, NULL, RN_EMIT(rewrite, sub, NULL, scores, peak));
    rn_value *sunk = RN_EMIT(rewrite, exp, NULL, RN_EMIT(rewrite, sub, NULL, sinks, peak));
    rn_value *total = RN_EMIT(rewrite, reduce_sum, NULL, raised, rn_emit_axes(rewrite, &last, 1));
    return RN_EMIT(rewrite, div, NULL, raised, RN_EMIT(rewrite, add, NULL, total, sunk));
}

RN_NAMED_PATTERN(peak, RN_OP_AS(PEAK, reduce_max, RN_VAR(SCORES), RN_REST));
RN_NAMED_PATTERN(joined, RN_OP_AS(JOINED, concat, RN_VAR(SCORES), RN_VAR(SINKS)));

const rn_rule rn_key_softmax_rules[] = {
    {
        .name = "needless-peak",
        .pattern = RN_OP(softmax, RN_OP(sub, RN_VAR(SCORES), &peak)),
        .where = subtracts_row_peak,
        .build = drop_peak,
    },
    {
        .name = "softmax-with-sinks",
        .pattern = RN_OP(slice, RN_OP_AS(WEIGHTS, softmax, &joined), RN_REST),
        .where = cuts_off_sinks,
        .build = spell_out_sinks,
        .changes_rounding = true,
    },
    {0},
};
