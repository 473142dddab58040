/* Makes convolutions and pools channels-last, between transposes that other rules then cancel. */
#include "compiler/rules/emit.h"
#include "compiler/rules/product.h"
#include "ops/conv/pool.h"

#include <string.h>

static bool is_channels_first(const rn_match *match)
{
    return !((const rn_window *)match->root->params)->channels_last;
}

static rn_value *go_channels_last(rn_rewrite *rewrite)
{
    const rn_node *old = rewrite->root;
    rn_permutation there = rn_permutation_channels_last(old->inputs[0]->fact.rank);
    rn_permutation back = rn_permutation_inverse(&there);

    union {
        rn_window window;
        rn_integer_params conv;
        rn_pool_params pool;
    } params;
    memcpy(&params, old->params, old->op->params_size);
    params.window.channels_last = true;

    rn_value *inputs[RN_INTEGER_INPUT_COUNT];
    for (int i = 0; i < old->input_count; i++) {
        bool has_layout =
            (i == RN_PRODUCT_INPUT || i == RN_PRODUCT_RESIDUAL) && old->inputs[i] != NULL;
        inputs[i] =
            has_layout ? rn_emit_transpose(rewrite, old->inputs[i], &there) : old->inputs[i];
    }

    bool has_indices =
        old->output_count > 1 && old->outputs[1] != NULL && old->outputs[1]->use_count > 0;
    rn_node_spec spec = {old->op, &params, inputs, old->input_count,
                         .output_count = 1 + has_indices};
    const rn_node *node = rn_rewrite_emit_node(rewrite, &spec);
    if (node == NULL) {
        return NULL;
    }

    if (has_indices) {
        rn_rewrite_replace(
            rewrite, old->outputs[1],
            rn_emit_transpose_for(rewrite, old->outputs[1], node->outputs[1], &back));
    }
    return rn_emit_transpose_for(rewrite, old->outputs[0], node->outputs[0], &back);
}

const rn_rule rn_channels_last_rules[] = {
    {
        .name = "channels-last",
        .pattern = RN_EITHER(RN_OP(conv, RN_REST), RN_OP(conv_transpose, RN_REST),
                             RN_OP(integer_conv, RN_REST), RN_OP(max_pool, RN_REST),
                             RN_OP(average_pool, RN_REST), RN_OP(lp_pool, RN_REST),
                             RN_OP(global_max_pool, RN_REST), RN_OP(global_average_pool, RN_REST),
                             RN_OP(global_lp_pool, RN_REST)),
        .where = is_channels_first,
        .build = go_channels_last,
    },
    {0},
};
