/* ONNX Runtime's layer normalizations, with and without a residual. */
#include "ops/microsoft/operands.h"
#include "ops/norm/params.h"

static rn_value *expand_simplified(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    bool wants_statistic = rn_spell_is_wanted(rewrite, 1);

    rn_node_spec spec = {
        .op = &rn_op_rms_normalization,
        .params = node->params,
        .inputs = node->inputs,
        .input_count = node->input_count,
        .output_count = wants_statistic ? RN_NORM_OUTPUT_COUNT : 1,
    };
    const rn_node *norm = rn_rewrite_emit_node(rewrite, &spec);
    if (norm != NULL && wants_statistic) {
        rn_spell_output(rewrite, 1, norm->outputs[RN_NORM_INVERSE_DEVIATION]);
    }
    return norm != NULL ? norm->outputs[RN_NORM_RESULT] : NULL;
}

/* ONNX Runtime defines this one in the default domain. */
const rn_op rn_op_simplified_layer_normalization = {
    .name = "SimplifiedLayerNormalization",
    .flags = RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_FLOATS, 0}, {RN_FLOATS, 0}),
    .max_outputs = 2,
    RN_OP_PARAMS(rn_layer_norm_params, rn_layer_norm_attrs),
    .expand = expand_simplified,
};

/* The simplified form has no BETA, so its bias comes one earlier. */
enum {
    SKIP_INPUT,
    SKIP_RESIDUAL,
    SKIP_GAMMA,
    SKIP_BETA,
};

enum {
    SKIP_SUM = RN_NORM_OUTPUT_COUNT
};

static const rn_attr_spec skip_attrs[] = {
    RN_ATTR_FLOAT(rn_layer_norm_params, epsilon, 1e-12f),
    {0},
};

static rn_value *expand_skip(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    rn_value *const *inputs = node->inputs;
    RN_SPELL_REQUIRE(rewrite,
                     !rn_spell_is_wanted(rewrite, RN_NORM_MEAN) &&
                         !rn_spell_is_wanted(rewrite, RN_NORM_INVERSE_DEVIATION),
                     RN_UNSUPPORTED, "the outputs mean and inv_std_var are only for training");

    /* In this order, a product before them takes in both terms. */
    rn_value *sum = rn_spell_add(rewrite, inputs[SKIP_INPUT], inputs[node->input_count - 1]);
    sum = rn_spell_add(rewrite, sum, inputs[SKIP_RESIDUAL]);
    rn_spell_output(rewrite, SKIP_SUM, sum);

    rn_layer_norm_params norm = *(const rn_layer_norm_params *)node->params;
    norm.axis = -1;
    if (node->op == &rn_op_skip_simplified_layer_normalization) {
        return RN_EMIT(rewrite, rms_normalization, &norm, sum, inputs[SKIP_GAMMA]);
    }
    return RN_EMIT(rewrite, layer_normalization, &norm, sum, inputs[SKIP_GAMMA], inputs[SKIP_BETA]);
}

#define SKIP_NORM                                                                        \
    .domain = RN_MICROSOFT_DOMAIN, .flags = RN_OP_ANY_RANK, .max_outputs = SKIP_SUM + 1, \
    RN_OP_PARAMS(rn_layer_norm_params, skip_attrs), .expand = expand_skip

const rn_op rn_op_skip_layer_normalization = {
    .name = "SkipLayerNormalization",
    SKIP_NORM,
    RN_OP_INPUTS(RN_REAL, RN_REAL, RN_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL),
};

const rn_op rn_op_skip_simplified_layer_normalization = {
    .name = "SkipSimplifiedLayerNormalization",
    SKIP_NORM,
    RN_OP_INPUTS(RN_REAL, RN_REAL, RN_REAL, RN_OPTIONAL_REAL),
};
