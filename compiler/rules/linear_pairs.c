/* Merges two linear layers with nothing between them, where one matrix is smaller than the two. */
#include "compiler/rules/emit.h"
#include "compiler/rules/product.h"

enum {
    FIRST
};

/* Whether a node multiplies the last axis of its input by a constant float32 matrix. */
static bool is_linear_layer(const rn_node *node)
{
    const rn_fact *input = &node->inputs[RN_PRODUCT_INPUT]->fact;
    const rn_fact *weights = &node->inputs[RN_PRODUCT_WEIGHTS]->fact;
    if (weights->data == NULL || weights->dtype != RN_F32 || input->rank < 2) {
        return false;
    }

    if (node->op->id == RN_ID(conv)) {
        const rn_conv_params *params = node->params;
        return params->window.channels_last && params->group == 1 && rn_conv_is_pointwise(node);
    }

    const rn_matmul_params *params = node->params;
    return weights->rank == 2 && !params->transpose_left && !params->has_scale;
}

static rn_dim width_of(const rn_value *value)
{
    return value->fact.shape[value->fact.rank - 1];
}

static bool merging_saves_work(const rn_match *match)
{
    const rn_node *second = match->root;
    const rn_node *first = match->values[FIRST]->producer;
    rn_product product = rn_product_copy(first);
    const rn_value *bias = product.inputs[RN_PRODUCT_BIAS];

    if (!is_linear_layer(first) || !is_linear_layer(second) ||
        rn_product_fused(&product)->activation.kind != RN_ACTIVATION_NONE ||
        product.inputs[RN_PRODUCT_RESIDUAL] != NULL || (bias != NULL && bias->fact.data == NULL) ||
        !rn_dim_is_int(width_of(first->inputs[0])) ||
        !rn_dim_same(width_of(first->outputs[0]), width_of(second->inputs[0]))) {
        return false;
    }

    double inputs = (double)width_of(first->inputs[0]).constant;
    double middle = (double)width_of(first->outputs[0]).constant;
    double outputs = (double)width_of(second->outputs[0]).constant;
    double weights = inputs * outputs;

    /* Loading must multiply the two matrices, and that must not take longer than a few runs. */
    const double most_products = 1 << 27;
    return weights > 0 && weights < middle * (inputs + outputs) &&
           weights * middle <= most_products;
}

/* The weights as a matrix, and whether its rows are the outputs. */
static rn_value *matrix_of(rn_rewrite *rewrite, const rn_node *layer, bool *is_transposed)
{
    rn_value *weights = layer->inputs[RN_PRODUCT_WEIGHTS];
    *is_transposed =
        layer->op->id == RN_ID(conv) || ((const rn_matmul_params *)layer->params)->transpose_right;
    return rn_emit_reshape(rewrite, weights, weights->fact.shape, 2);
}

static rn_value *merge_layers(rn_rewrite *rewrite)
{
    const rn_node *second = rewrite->root;
    const rn_node *first = rewrite->values[FIRST]->producer;

    rn_matmul_params both = {0};
    rn_value *earlier = matrix_of(rewrite, first, &both.transpose_left);
    rn_value *later = matrix_of(rewrite, second, &both.transpose_right);
    rn_value *weights = RN_EMIT(rewrite, matmul, &both, earlier, later);

    rn_value *bias = second->inputs[RN_PRODUCT_BIAS];
    if (first->inputs[RN_PRODUCT_BIAS] != NULL) {
        bias =
            RN_EMIT(rewrite, matmul, &(rn_matmul_params){.transpose_right = both.transpose_right},
                    first->inputs[RN_PRODUCT_BIAS], later, bias);
    }

    rn_fact rows = second->inputs[RN_PRODUCT_INPUT]->fact;
    rows.shape[rows.rank - 1] = width_of(first->inputs[RN_PRODUCT_INPUT]);
    rn_value *input =
        rn_emit_reshape(rewrite, first->inputs[RN_PRODUCT_INPUT], rows.shape, rows.rank);

    rn_product old = rn_product_copy(second);
    rn_matmul_params params = {0};
    params.fused = *rn_product_fused(&old);
    return RN_EMIT(rewrite, matmul, &params, input, weights, bias, old.inputs[RN_PRODUCT_RESIDUAL]);
}

RN_NAMED_PATTERN(first_layer, RN_OP_AS(FIRST, matmul, RN_REST), RN_OP_AS(FIRST, conv, RN_REST));
RN_NAMED_PATTERN(middle, &first_layer, RN_OP(reshape, &first_layer, RN_REST));

const rn_rule rn_linear_pair_rules[] = {
    {
        .name = "merge-linear-layers",
        .pattern = RN_EITHER(RN_OP(matmul, &middle, RN_REST), RN_OP(conv, &middle, RN_REST)),
        .where = merging_saves_work,
        .build = merge_layers,
        .changes_rounding = true,
        .cannot_stream = true,
    },
    {0},
};
