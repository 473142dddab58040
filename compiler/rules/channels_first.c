/* Takes a pool or a depthwise convolution back to channels-first, where that costs less. */
#include "compiler/rules/emit.h"
#include "compiler/rules/product.h"
#include "ops/conv/pool.h"
#include "ops/kernels/planes.h"

#include <string.h>

enum {
    SOURCE,
    TRANSPOSED,
};

enum {
    IMAGE_RANK = 4,
    MOST_TAPS = 16,
};

static bool has_channels_first_kernel(const rn_node *node)
{
    const rn_fact *input = &node->inputs[0]->fact;
    if (node->op->id == RN_ID(conv)) {
        rn_conv_shape shape;
        const rn_fact *weights = &node->inputs[RN_PRODUCT_WEIGHTS]->fact;
        return weights->dtype == RN_F32 && rn_fact_is_fixed(weights) &&
               node->inputs[RN_PRODUCT_RESIDUAL] == NULL &&
               rn_conv_describe(node->op, node->params, weights, &shape) == RN_OK &&
               rn_conv_filters_planes(&shape);
    }

    rn_taps taps;
    bool has_indices = node->output_count > 1 && node->outputs[1] != NULL;
    return !has_indices && (rn_window_kind_of(node->op) == RN_WINDOW_GLOBAL ||
                            (rn_window_taps(node->params, input->rank - 2, NULL, &taps) == RN_OK &&
                             rn_planes_take(&taps)));
}

static bool is_transposed_back(const rn_value *output, const rn_permutation *back)
{
    if (output->use_count != 1 || output->uses == NULL ||
        output->uses->node->op->id != RN_ID(transpose)) {
        return false;
    }
    rn_permutation own = rn_permutation_of(output->uses->node);
    return rn_permutation_same(&own, back);
}

/* It must save a Transpose, or else fill lanes that would be idle. Short lines would not fill them.
 */
static bool is_cheaper(const rn_rewrite *rewrite, const rn_permutation *back)
{
    const rn_node *node = rewrite->root;
    const rn_fact *output = &node->outputs[0]->fact;
    int64_t lanes = (int64_t)rewrite->machine->kernels->lanes;
    rn_dim channels = output->shape[output->rank - 1];

    if (rn_window_kind_of(node->op) == RN_WINDOW_GLOBAL) {
        return true;
    }
    if (rn_dim_highest(output->shape[output->rank - 2]) < 2 * lanes) {
        return false;
    }
    if (rn_dim_highest(channels) < lanes) {
        return true;
    }

    /* Channels-last, the taps of a convolution share their loads, which many of them repay. */
    bool has_many_taps =
        node->op->id == RN_ID(conv) &&
        rn_fact_count(&node->inputs[RN_PRODUCT_WEIGHTS]->fact) > MOST_TAPS * channels.constant;
    return output->rank == IMAGE_RANK && !has_many_taps &&
           is_transposed_back(node->outputs[0], back);
}

static rn_value *go_channels_first(rn_rewrite *rewrite)
{
    const rn_node *old = rewrite->root;
    rn_permutation there = rn_permutation_of(rewrite->values[TRANSPOSED]->producer);
    rn_permutation to_last = rn_permutation_channels_last(there.rank);
    rn_permutation back = rn_permutation_inverse(&there);

    if (!((const rn_window *)old->params)->channels_last || old->inputs[0]->fact.dtype != RN_F32 ||
        !rn_permutation_same(&there, &to_last) || !has_channels_first_kernel(old) ||
        !is_cheaper(rewrite, &back)) {
        return NULL;
    }

    union {
        rn_window window;
        rn_conv_params conv;
        rn_pool_params pool;
    } params;
    memcpy(&params, old->params, old->op->params_size);
    params.window.channels_last = false;

    rn_value *inputs[RN_PRODUCT_INPUT_COUNT] = {rewrite->values[SOURCE]};
    for (int i = 1; i < old->input_count; i++) {
        inputs[i] = old->inputs[i];
    }
    rn_value *result = rn_rewrite_emit(rewrite, old->op, &params, inputs, old->input_count);
    return rn_emit_transpose_for(rewrite, old->outputs[0], result, &there);
}

RN_NAMED_PATTERN(transposed, RN_OP_AS(TRANSPOSED, transpose, RN_VAR(SOURCE)));

const rn_rule rn_channels_first_rules[] = {
    {
        .name = "lone-window-channels-first",
        .pattern = RN_EITHER(RN_OP(conv, &transposed, RN_REST), RN_OP(max_pool, &transposed),
                             RN_OP(average_pool, &transposed), RN_OP(global_max_pool, &transposed),
                             RN_OP(global_average_pool, &transposed)),
        .build = go_channels_first,
        .cannot_stream = true,
    },
    {0},
};
