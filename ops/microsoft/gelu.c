/* ONNX Runtime's forms of GELU. */
#include "ops/elementwise/params.h"
#include "ops/shared/expand.h"

static rn_value *expand_gelu(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    rn_value *bias = node->input_count > 1 ? node->inputs[1] : NULL;
    return RN_EMIT(rewrite, gelu, node->op->data, rn_emit_add(rewrite, node->inputs[0], bias));
}

#define GELU(form)                                                                                 \
    .domain = RN_MICROSOFT_DOMAIN, .flags = RN_OP_ANY_RANK, .data = &(const rn_gelu_params){form}, \
    .expand = expand_gelu

const rn_op rn_op_microsoft_gelu = {
    .id = RN_ID(microsoft_gelu),
    .name = "Gelu",
    GELU(RN_GELU_ERF),
    RN_OP_INPUTS({RN_FLOATS, 0}),
};

const rn_op rn_op_bias_gelu = {
    .id = RN_ID(bias_gelu),
    .name = "BiasGelu",
    GELU(RN_GELU_ERF),
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE}),
};

const rn_op rn_op_fast_gelu = {
    .id = RN_ID(fast_gelu),
    .name = "FastGelu",
    GELU(RN_GELU_TANH),
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}),
};

static const rn_attr_spec quick_gelu_attrs[] = {
    RN_ATTR_FLOAT(rn_activation_params, alpha, 1.702f),
    {0},
};

static rn_value *expand_quick_gelu(rn_rewrite *rewrite)
{
    return RN_EMIT(rewrite, swish, rewrite->root->params, rewrite->root->inputs[0]);
}

const rn_op rn_op_quick_gelu = {
    .id = RN_ID(quick_gelu),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "QuickGelu",
    .flags = RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_FLOATS, 0}),
    RN_OP_PARAMS(rn_activation_params, quick_gelu_attrs),
    .expand = expand_quick_gelu,
};
