/*
 * Frees ALiBi from the signal's length. MPT's counts each key's distance from the last key of the
 * signal. A softmax ignores whatever is added to a whole row, so the distance from the query does
 * as well.
 */
#include "compiler/analysis/axes.h"
#include "compiler/analysis/element.h"
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/attention/fused.h"
#include "ops/norm/params.h"
#include "runtime/stream/plan/position.h"

#include <float.h>
#include <math.h>

enum {
    SCORES,
    BIAS,
};

enum {
    MOST_STEPS_TO_SOFTMAX = 6
};

static bool is_hard_fill(const rn_value *value)
{
    return value->fact.data != NULL && rn_fact_count(&value->fact) == 1 &&
           rn_fact_real(&value->fact, 0) <= RN_HIGHEST_HARD_FILL;
}

/* Whether a number that is added to a row of this input is as good as added to the output's. */
static bool passes_offsets_on(const rn_use *use)
{
    const rn_node *node = use->node;
    if (node->op->id == RN_ID(where)) {
        return use->index > 0 && is_hard_fill(node->inputs[use->index == 1 ? 2 : 1]);
    }
    return node->op->id == RN_ID(add) ||
           (node->op->id == RN_ID(cast) && rn_dtype_is_float(node->outputs[0]->fact.dtype));
}

static bool is_softmax_of_rows(const rn_use *use, int rank)
{
    const rn_node *node = use->node;
    if (node->op->id == RN_ID(softmax)) {
        return rn_axis(((const rn_softmax_params *)node->params)->axis, rank) == rank - 1;
    }
    return node->op->id == RN_ID(fused_attention) && use->index == RN_ATTENTION_MASK &&
           node->inputs[RN_ATTENTION_SINKS] == NULL;
}

static bool ignores_row_offsets(const rn_value *value, int steps_left)
{
    bool ignores = steps_left > 0;
    for (const rn_use *use = value->uses; ignores && use != NULL; use = use->next) {
        ignores =
            is_softmax_of_rows(use, value->fact.rank) ||
            (passes_offsets_on(use) && ignores_row_offsets(use->node->outputs[0], steps_left - 1));
    }
    return ignores;
}

/* The constant that `bias` is cut from, along its last axis alone and at a place that varies. */
static const rn_fact *table_behind(const rn_value *bias, rn_dims *dims)
{
    int last = bias->fact.rank - 1;
    bool varies = false;

    for (; bias->fact.data == NULL; bias = bias->producer->inputs[0]) {
        rn_slice_axis axes[RN_MAX_RANK];
        const rn_node *slice = bias->producer;
        if (slice == NULL || slice->op->id != RN_ID(slice) ||
            !rn_node_slice_axes(slice, dims, axes) || axes[last].step != 1) {
            return NULL;
        }

        for (int axis = 0; axis < last; axis++) {
            if (axes[axis].step != 1 ||
                rn_at_length(axes[axis].length, RN_FAR) !=
                    rn_at_length(slice->inputs[0]->fact.shape[axis], RN_FAR)) {
                return NULL;
            }
        }
        varies |= rn_dim_mentions(axes[last].start, RN_LENGTH_SYMBOL);
    }
    return varies ? &bias->fact : NULL;
}

/* False unless a row rises evenly, but for the rounding of its numbers. */
static bool find_slope(const rn_fact *table, int64_t first, int64_t count, float *slope)
{
    double start = rn_fact_real(table, first);
    double end = rn_fact_real(table, first + count - 1);
    double rise = (end - start) / (double)(count - 1);
    double slack = 2 * FLT_EPSILON * fmax(fabs(start), fabs(end));

    bool is_even = true;
    for (int64_t i = 0; i < count; i++) {
        is_even &= fabs(rn_fact_real(table, first + i) - (start + rise * (double)i)) <= slack;
    }
    *slope = (float)rise;
    return is_even;
}

static rn_value *emit_slopes(rn_rewrite *rewrite, const rn_fact *table)
{
    rn_tensor form;
    if (!rn_rewrite_check(rewrite, rn_fact_to_tensor(table, &form))) {
        return NULL;
    }

    int64_t count = form.shape[form.rank - 1];
    form.shape[form.rank - 1] = 1;
    void *data = NULL;
    rn_value *slopes = rn_rewrite_constant(rewrite, RN_F32, form.shape, form.rank, &data);

    bool are_even = slopes != NULL && count > 1;
    for (int64_t row = 0; are_even && row < rn_fact_count(&slopes->fact); row++) {
        are_even = find_slope(table, row * count, count, (float *)data + row);
    }
    return are_even ? slopes : NULL;
}

static rn_value *count_from_query(rn_rewrite *rewrite)
{
    rn_value *scores = rewrite->values[SCORES];
    const rn_fact *table = table_behind(rewrite->values[BIAS], rewrite->dims);
    rn_value *slopes = emit_slopes(rewrite, table);
    if (slopes == NULL) {
        return NULL;
    }

    const rn_dim *sizes = scores->fact.shape + scores->fact.rank - 2;
    rn_value *queries = rn_emit_reshape(rewrite, rn_emit_range(rewrite, 0, sizes[0]),
                                        (rn_dim[]){sizes[0], rn_dim_int(1)}, 2);
    rn_value *offsets = RN_EMIT(rewrite, sub, NULL, rn_emit_range(rewrite, 0, sizes[1]), queries);
    rn_value *bias =
        RN_EMIT(rewrite, mul, NULL, rn_emit_rounding_cast(rewrite, offsets, RN_F32), slopes);
    return RN_EMIT(rewrite, add, NULL, scores, bias);
}

static bool is_bias_from_end(const rn_match *match)
{
    const rn_fact *scores = &match->values[SCORES]->fact;
    return scores->dtype == RN_F32 && scores->rank >= 2 && match->values[BIAS]->fact.rank >= 1 &&
           rn_dim_mentions(scores->shape[scores->rank - 1], RN_LENGTH_SYMBOL) &&
           rn_dim_mentions(scores->shape[scores->rank - 2], RN_LENGTH_SYMBOL) &&
           table_behind(match->values[BIAS], match->graph->dims) != NULL &&
           ignores_row_offsets(match->root->outputs[0], MOST_STEPS_TO_SOFTMAX);
}

const rn_rule rn_slope_rules[] = {
    {
        .name = "slopes-from-the-query",
        .pattern = RN_OP(add, RN_VAR(SCORES), RN_VAR(BIAS)),
        .where = is_bias_from_end,
        .build = count_from_query,
        .changes_rounding = true,
    },
    {0},
};
