/* Turns a gather that takes every element in its order, as of a padding mask, into a Reshape. */
#include "compiler/analysis/element.h"
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"

static rn_dim count_of(rn_prover *prover, const rn_fact *fact)
{
    return rn_prover_dim(prover, rn_dim_product(prover->graph_dims, fact->shape, fact->rank));
}

static rn_dim flat_position(rn_prover *prover, const rn_fact *fact, const rn_index *index)
{
    rn_dims *dims = &prover->dims;

    rn_dim position = rn_dim_int(0);
    for (int axis = 0; axis < fact->rank; axis++) {
        rn_dim size = rn_prover_dim(prover, fact->shape[axis]);
        position = rn_dim_add(dims, rn_dim_mul(dims, position, size), index->at[axis]);
    }
    return position;
}

static bool keeps_order(rn_prover *prover, const rn_node *gather)
{
    const rn_fact *data = &gather->inputs[0]->fact;
    const rn_fact *output = &gather->outputs[0]->fact;
    if (!rn_dim_same(count_of(prover, data), count_of(prover, output))) {
        return false;
    }

    rn_index index = rn_prover_any_index(prover);
    for (int axis = 0; axis < output->rank; axis++) {
        index.at[axis] = rn_dim_is(output->shape[axis], 1) ? rn_dim_int(0) : index.at[axis];
    }

    rn_index source = rn_index_in_data(prover, gather, &index);
    return rn_dim_same(flat_position(prover, data, &source),
                       flat_position(prover, output, &index)) &&
           prover->dims.failure == RN_OK;
}

static rn_value *reshape_data(rn_rewrite *rewrite)
{
    const rn_node *gather = rewrite->root;
    const rn_fact *output = &gather->outputs[0]->fact;
    for (int axis = 0; axis < output->rank; axis++) {
        if (rn_dim_is_opaque(output->shape[axis])) {
            return NULL;
        }
    }

    rn_prover prover = rn_prover_open(rewrite->graph);
    prover.sizes_agree = true;
    bool is_view = keeps_order(&prover, gather);
    if (!rn_rewrite_check(rewrite, rn_prover_close(&prover)) || !is_view) {
        return NULL;
    }
    return rn_emit_reshape(rewrite, gather->inputs[0], output->shape, output->rank);
}

const rn_rule rn_gathered_view_rules[] = {
    {
        .name = "gather-in-order-to-reshape",
        .pattern = RN_EITHER(RN_OP(gather, RN_REST), RN_OP(gather_elements, RN_REST),
                             RN_OP(gather_nd, RN_REST)),
        .build = reshape_data,
    },
    {0},
};
