/*
 * PyTorch's gather and scatter want an index for each element, so graph networks and detectors
 * expand one index for each row. These rules move the whole rows.
 */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/movement/scatter.h"
#include "ops/shared/params.h"

enum {
    DATA,
    INDICES,
    UPDATES,
};

/* Whether the indices vary only along `axis`, and are expanded over all of the data's others. */
static bool index_whole_rows(const rn_match *match, int axis)
{
    const rn_fact *data = &match->values[DATA]->fact;
    const rn_fact *indices = &match->values[INDICES]->fact;
    const rn_fact *expanded = &match->root->inputs[1]->fact;

    bool are_rows = data->rank > 1 && indices->rank == data->rank && expanded->rank == data->rank;
    for (int i = 0; are_rows && i < data->rank; i++) {
        const rn_fact *full = i == axis ? indices : data;
        are_rows = rn_dim_same(expanded->shape[i], full->shape[i]) &&
                   (i == axis || rn_dim_is(indices->shape[i], 1));
    }
    return are_rows;
}

static int gathered_axis(const rn_node *node)
{
    return rn_axis(((const rn_gather_params *)node->params)->axis, node->inputs[0]->fact.rank);
}

static bool gathers_rows(const rn_match *match)
{
    return index_whole_rows(match, gathered_axis(match->root));
}

static rn_value *gather_rows(rn_rewrite *rewrite)
{
    rn_value *indices = rewrite->values[INDICES];
    const rn_dim *count = &indices->fact.shape[gathered_axis(rewrite->root)];
    return RN_EMIT(rewrite, gather, rewrite->root->params, rewrite->values[DATA],
                   rn_emit_unit_reshape(rewrite, indices, count, 1));
}

static bool scatters_rows(const rn_match *match)
{
    const rn_scatter_params *params = match->root->params;
    return index_whole_rows(match, 0) && rn_axis(params->axis, match->values[DATA]->fact.rank) == 0;
}

static rn_value *scatter_rows(rn_rewrite *rewrite)
{
    rn_value *indices = rewrite->values[INDICES];
    rn_dim column[] = {indices->fact.shape[0], rn_dim_int(1)};
    return RN_EMIT(rewrite, scatter_nd, rewrite->root->params, rewrite->values[DATA],
                   rn_emit_unit_reshape(rewrite, indices, column, RN_COUNT_OF(column)),
                   rewrite->values[UPDATES]);
}

RN_NAMED_PATTERN(expanded_indices, RN_SHARED_OP_AS(RN_NO_SLOT, expand, RN_VAR(INDICES), RN_REST));

const rn_rule rn_expanded_index_rules[] = {
    {
        .name = "gather-whole-rows",
        .pattern = RN_OP(gather_elements, RN_VAR(DATA), &expanded_indices),
        .where = gathers_rows,
        .build = gather_rows,
    },
    {
        .name = "scatter-whole-rows",
        .pattern = RN_OP(scatter_elements, RN_VAR(DATA), &expanded_indices, RN_VAR(UPDATES)),
        .where = scatters_rows,
        .build = scatter_rows,
    },
    {0},
};
