/* FusedMatMul, FusedGemm and FusedConv: products with what ONNX Runtime fused into them. */
#include "ops/conv/conv.h"
#include "ops/linalg/matmul.h"
#include "ops/shared/expand.h"

typedef struct {
    float alpha;
    bool swaps_last_axes[2];
    bool has_rows_first[2]; /* the operand is [rows, batch..., columns] */
} fused_matmul_params;

static const rn_attr_spec fused_matmul_attrs[] = {
    RN_ATTR_FLOAT(fused_matmul_params, alpha, 1.0f),
    RN_ATTR_FLAG_AS("transA", fused_matmul_params, swaps_last_axes[0]),
    RN_ATTR_FLAG_AS("transB", fused_matmul_params, swaps_last_axes[1]),
    RN_ATTR_FLAG_AS("transBatchA", fused_matmul_params, has_rows_first[0]),
    RN_ATTR_FLAG_AS("transBatchB", fused_matmul_params, has_rows_first[1]),
    {0},
};

static rn_value *emit_operand(rn_rewrite *rewrite, int index)
{
    const fused_matmul_params *params = rewrite->root->params;
    rn_value *operand = rewrite->root->inputs[index];
    int rank = operand->fact.rank;

    if (params->has_rows_first[index] && rank > 2) {
        operand = rn_emit_move_axis(rewrite, operand, rank, 0, rank - 2);
    }
    if (params->swaps_last_axes[index] && rank > 1) {
        operand = rn_emit_move_axis(rewrite, operand, rank, rank - 1, rank - 2);
    }
    return operand;
}

/* Plain nodes let the rules find attention here, and they fuse the rest again. */
static rn_value *expand_fused_matmul(rn_rewrite *rewrite)
{
    const fused_matmul_params *params = rewrite->root->params;
    rn_value *left = emit_operand(rewrite, 0);
    rn_value *product = RN_EMIT(rewrite, matmul, NULL, left, emit_operand(rewrite, 1));
    if (params->alpha == 1.0f) {
        return product;
    }

    rn_dtype dtype = rewrite->root->inputs[0]->fact.dtype;
    return RN_EMIT(rewrite, mul, NULL, product, rn_rewrite_scalar(rewrite, dtype, params->alpha));
}

const rn_op rn_op_fused_matmul = {
    .id = RN_ID(fused_matmul),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "FusedMatMul",
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE}),
    RN_OP_PARAMS(fused_matmul_params, fused_matmul_attrs),
    .expand = expand_fused_matmul,
};

/* The attributes that activations have, in the order that FusedConv lists them. */
static const char *const setting_names[] = {"alpha", "beta", "gamma"};

enum {
    SETTING_COUNT = RN_COUNT_OF(setting_names)
};

static rn_value *emit_clip(rn_rewrite *rewrite, rn_value *value, const float *const *bounds)
{
    RN_EXPAND_REQUIRE(rewrite, bounds[0] != NULL && bounds[1] != NULL, RN_INVALID_MODEL,
                      "the activation Clip needs two bounds");

    rn_dtype dtype = rewrite->root->inputs[0]->fact.dtype;
    return RN_EMIT(rewrite, clip, NULL, value, rn_rewrite_scalar(rewrite, dtype, *bounds[0]),
                   rn_rewrite_scalar(rewrite, dtype, *bounds[1]));
}

/* The activation is one of ONNX's operators, by name. It may be NULL, as may each setting. */
static rn_value *emit_activation(rn_rewrite *rewrite, rn_value *value, const rn_attr *activation,
                                 const float *const settings[SETTING_COUNT])
{
    if (rn_attr_count(activation) == 0 || rewrite->status != RN_OK) {
        return value;
    }

    const char *name = activation->strings[0].bytes;
    rn_op_id id = rn_registry_find(&rewrite->machine->operators, "", name);
    if (id == RN_ID(clip)) {
        return emit_clip(rewrite, value, settings);
    }

    const rn_op *op = id != RN_NO_ID ? rn_rewrite_need(rewrite, id) : NULL;
    if (rewrite->status != RN_OK) {
        return NULL;
    }
    RN_EXPAND_REQUIRE(
        rewrite, op != NULL && (op->flags & RN_OP_ELEMENTWISE) != 0 && rn_op_input(op, 1) == NULL,
        RN_UNSUPPORTED, "the activation \"%s\" is not supported", name);

    rn_attr attrs[SETTING_COUNT];
    size_t count = 0;
    for (int i = 0; i < SETTING_COUNT; i++) {
        if (settings[i] != NULL) {
            attrs[count++] =
                (rn_attr){setting_names[i], RN_ATTR_KIND_FLOATS, 1, .floats = settings[i]};
        }
    }

    void *params = rn_arena_allocate(rewrite->graph->arena, 1, op->params_size);
    rewrite->status =
        params != NULL ? rn_attrs_parse(op->attrs, attrs, count, params) : RN_FAIL_MEMORY();
    return rn_rewrite_emit(rewrite, op, params, &value, 1);
}

/* NULL past the end of the list, which may be absent. */
static const float *setting_at(const rn_attr *list, size_t index)
{
    return index < rn_attr_count(list) ? &list->floats[index] : NULL;
}

typedef struct {
    rn_gemm_params gemm;
    const rn_attr *activation;
    const rn_attr *activation_alpha;
    const rn_attr *activation_beta;
    const rn_attr *activation_gamma;
} fused_gemm_params;

static const rn_attr_spec fused_gemm_attrs[] = {
    RN_GEMM_PRODUCT_ATTRS,
    RN_ATTR_FLOAT(rn_gemm_params, beta, 1.0f),
    RN_ATTR_RAW(fused_gemm_params, activation, RN_ATTR_KIND_STRINGS),
    RN_ATTR_RAW(fused_gemm_params, activation_alpha, RN_ATTR_KIND_FLOATS),
    RN_ATTR_RAW(fused_gemm_params, activation_beta, RN_ATTR_KIND_FLOATS),
    RN_ATTR_RAW(fused_gemm_params, activation_gamma, RN_ATTR_KIND_FLOATS),
    {0},
};

static rn_value *expand_fused_gemm(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    const fused_gemm_params *params = node->params;
    const float *settings[] = {setting_at(params->activation_alpha, 0),
                               setting_at(params->activation_beta, 0),
                               setting_at(params->activation_gamma, 0)};

    rn_value *product = RN_EMIT_LIST(rewrite, gemm, &params->gemm, node->inputs, node->input_count);
    return emit_activation(rewrite, product, params->activation, settings);
}

const rn_op rn_op_fused_gemm = {
    .id = RN_ID(fused_gemm),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "FusedGemm",
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE},
                 {RN_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}),
    RN_OP_PARAMS(fused_gemm_params, fused_gemm_attrs),
    .expand = expand_fused_gemm,
};

typedef struct {
    rn_conv_params conv;
    const rn_attr *activation;
    const rn_attr *activation_params;
} fused_conv_params;

static const rn_attr_spec fused_conv_attrs[] = {
    RN_WINDOW_ATTRS,
    RN_ATTR_INT(rn_conv_params, group, 1),
    RN_ATTR_RAW(fused_conv_params, activation, RN_ATTR_KIND_STRINGS),
    RN_ATTR_RAW(fused_conv_params, activation_params, RN_ATTR_KIND_FLOATS),
    {0},
};

static rn_value *expand_fused_conv(rn_rewrite *rewrite)
{
    const fused_conv_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;
    const float *settings[] = {setting_at(params->activation_params, 0),
                               setting_at(params->activation_params, 1), NULL};

    rn_value *sum = RN_EMIT_LIST(rewrite, conv, &params->conv, inputs, RN_PRODUCT_RESIDUAL);
    sum = rn_emit_add(rewrite, sum, inputs[RN_PRODUCT_RESIDUAL]);
    return emit_activation(rewrite, sum, params->activation, settings);
}

const rn_op rn_op_fused_conv = {
    .id = RN_ID(fused_conv),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "FusedConv",
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE},
                 {RN_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL},
                 {RN_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}),
    RN_OP_PARAMS(fused_conv_params, fused_conv_attrs),
    .expand = expand_fused_conv,
};
