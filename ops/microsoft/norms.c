/* ONNX Runtime's layer normalizations, plain, with a residual or with a gate. */
#include "ops/microsoft/heads.h"
#include "ops/norm/params.h"

static rn_value *expand_simplified(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    bool wants_statistic = rn_output_is_wanted(rewrite, 1);

    rn_node_spec spec = {
        .op = RN_NEED(rewrite, rms_normalization),
        .params = node->params,
        .inputs = node->inputs,
        .input_count = node->input_count,
        .output_count = wants_statistic ? RN_NORM_OUTPUT_COUNT : 1,
    };
    const rn_node *norm = rn_rewrite_emit_node(rewrite, &spec);
    if (norm != NULL && wants_statistic) {
        rn_replace_output(rewrite, 1, norm->outputs[RN_NORM_INVERSE_DEVIATION]);
    }
    return norm != NULL ? norm->outputs[RN_NORM_RESULT] : NULL;
}

/* ONNX Runtime defines this one in the default domain. */
const rn_op rn_op_simplified_layer_normalization = {
    .id = RN_ID(simplified_layer_normalization),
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

    /* In this order, a product before them takes in both terms. */
    rn_value *sum = rn_emit_add(rewrite, inputs[SKIP_INPUT], inputs[node->input_count - 1]);
    sum = rn_emit_add(rewrite, sum, inputs[SKIP_RESIDUAL]);
    rn_replace_output(rewrite, SKIP_SUM, sum);

    rn_layer_norm_params norm = *(const rn_layer_norm_params *)node->params;
    norm.axis = -1;
    norm.stash_type = RN_F32;

    bool has_beta = node->op->id == RN_ID(skip_layer_normalization);
    bool wants_statistics = rn_output_is_wanted(rewrite, RN_NORM_MEAN) ||
                            rn_output_is_wanted(rewrite, RN_NORM_INVERSE_DEVIATION);
    rn_value *operands[] = {sum, inputs[SKIP_GAMMA], inputs[SKIP_BETA]};
    rn_node_spec spec = {
        .op =
            has_beta ? RN_NEED(rewrite, layer_normalization) : RN_NEED(rewrite, rms_normalization),
        .params = &norm,
        .inputs = operands,
        .input_count = has_beta ? 3 : 2,
        .output_count = wants_statistics ? RN_NORM_OUTPUT_COUNT : 1,
    };

    const rn_node *made = rn_rewrite_emit_node(rewrite, &spec);
    for (int i = RN_NORM_MEAN; made != NULL && i < made->output_count; i++) {
        rn_replace_output(rewrite, i, made->outputs[i]);
    }
    return made != NULL ? made->outputs[RN_NORM_RESULT] : NULL;
}

#define SKIP_NORM                                                                        \
    .domain = RN_MICROSOFT_DOMAIN, .flags = RN_OP_ANY_RANK, .max_outputs = SKIP_SUM + 1, \
    RN_OP_PARAMS(rn_layer_norm_params, skip_attrs), .expand = expand_skip

const rn_op rn_op_skip_layer_normalization = {
    .id = RN_ID(skip_layer_normalization),
    .name = "SkipLayerNormalization",
    SKIP_NORM,
    RN_OP_INPUTS(RN_REAL, RN_REAL, RN_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL),
};

const rn_op rn_op_skip_simplified_layer_normalization = {
    .id = RN_ID(skip_simplified_layer_normalization),
    .name = "SkipSimplifiedLayerNormalization",
    SKIP_NORM,
    RN_OP_INPUTS(RN_REAL, RN_REAL, RN_REAL, RN_OPTIONAL_REAL),
};

typedef enum {
    GATE_SILU,
    GATE_SWISH, /* another name for the same */
    GATE_SIGMOID,
} gate_activation;

typedef struct {
    gate_activation activation;
    float epsilon;
} gated_params;

static const char *const gate_names[] = {"silu", "swish", "sigmoid", NULL};

static const rn_attr_spec gated_attrs[] = {
    RN_ATTR_CHOICE(gated_params, activation, gate_names),
    RN_ATTR_FLOAT(gated_params, epsilon, 1e-5f),
    {0},
};

static rn_value *expand_gated(rn_rewrite *rewrite)
{
    enum {
        INPUT,
        SCALE,
        GATE,
    };

    const gated_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;
    rn_value *heads = rn_heads_normalize(rewrite, inputs[INPUT], inputs[SCALE], params->epsilon);
    rn_value *gate = rn_emit_cast(rewrite, inputs[GATE], RN_F32);
    gate = params->activation == GATE_SIGMOID ? RN_EMIT(rewrite, sigmoid, NULL, gate)
                                              : RN_EMIT(rewrite, swish, NULL, gate);
    return rn_emit_cast(rewrite, RN_EMIT(rewrite, mul, NULL, heads, gate),
                        inputs[INPUT]->fact.dtype);
}

const rn_op rn_op_gated_rms_norm = {
    .id = RN_ID(gated_rms_norm),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "GatedRMSNorm",
    RN_OP_INPUTS(RN_REAL, RN_REAL, RN_REAL),
    RN_OP_PARAMS(gated_params, gated_attrs),
    .expand = expand_gated,
};
