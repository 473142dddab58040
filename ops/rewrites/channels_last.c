/* Makes convolutions and pools channels-last, between transposes that other rules then cancel. */
#include "ops/conv/pool.h"
#include "ops/movement/transpose.h"
#include "ops/rewrites/product.h"

#include <string.h>

/* Moves the channels to the last axis, or back to axis 1. */
static rn_value *move_channels(rn_rewrite *rewrite, rn_value *value, int rank, bool to_last)
{
    rn_transpose_params params = {.perm = {.count = rank, .is_given = true}};
    for (int axis = 1; axis < rank; axis++) {
        params.perm.at[axis] = to_last ? axis + 1 : axis - 1;
    }
    params.perm.at[to_last ? rank - 1 : 1] = to_last ? 1 : rank - 1;

    return RN_EMIT(rewrite, transpose, &params, value);
}

static bool is_channels_first(const rn_match *match)
{
    return !((const rn_window *)match->root->params)->channels_last;
}

static rn_value *go_channels_last(rn_rewrite *rewrite)
{
    const rn_node *old = rewrite->root;
    int rank = old->inputs[0]->fact.rank;

    union {
        rn_window window;
        rn_conv_params conv;
        rn_pool_params pool;
    } params;
    memcpy(&params, old->params, old->op->params_size);
    params.window.channels_last = true;

    rn_value *inputs[RN_PRODUCT_INPUT_COUNT];
    for (int i = 0; i < old->input_count; i++) {
        bool has_layout = (i == RN_PRODUCT_INPUT || i == RN_PRODUCT_RESIDUAL) && old->inputs[i] != NULL;
        inputs[i] = has_layout ? move_channels(rewrite, old->inputs[i], rank, true) : old->inputs[i];
    }

    bool has_indices = old->output_count > 1 && old->outputs[1] != NULL && old->outputs[1]->use_count > 0;
    rn_node_spec spec = {old->op, &params, inputs, old->input_count, .output_count = 1 + has_indices};
    const rn_node *node = rn_rewrite_emit_node(rewrite, &spec);
    if (node == NULL) {
        return NULL;
    }

    if (has_indices) {
        rn_rewrite_replace(rewrite, old->outputs[1], move_channels(rewrite, node->outputs[1], rank, false));
    }
    return move_channels(rewrite, node->outputs[0], rank, false);
}

const rn_rule rn_channels_last_rules[] = {
    {
        .name = "channels-last",
        .pattern = RN_EITHER(RN_OP(conv, RN_REST), RN_OP(conv_transpose, RN_REST), RN_OP(max_pool, RN_REST),
                             RN_OP(average_pool, RN_REST), RN_OP(lp_pool, RN_REST), RN_OP(global_max_pool, RN_REST),
                             RN_OP(global_average_pool, RN_REST), RN_OP(global_lp_pool, RN_REST)),
        .where = is_channels_first,
        .build = go_channels_last,
    },
    {0},
};
