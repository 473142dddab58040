/* MoE and QMoE, which become Experts; and GatedAdd, which adds a shared expert to their result. */
#include "ops/experts/experts.h"
#include "ops/microsoft/operands.h"
#include "ops/movement/concat.h"
#include "ops/movement/reshape.h"
#include "ops/quant/blocks.h"

#include <math.h>
#include <string.h>

enum {
    /* The blocks in which the kernel takes a column that has one scale, if they divide it. */
    COLUMN_BLOCK = 128,
};

typedef struct {
    rn_experts_params experts;
    int64_t swiglu_fusion;
    bool use_sparse_mixer;
    bool swiglu_limit_after_activation;

    int64_t expert_weight_bits;
    int64_t fc1_expert_weight_bits;
    int64_t fc2_expert_weight_bits;
    int64_t block_size;
    int64_t accuracy_level;
    int64_t weights_prepacked;
    int quant_type;
} moe_params;

static const char *const activation_names[] = {"relu",   "gelu",  "silu", "identity",
                                               "swiglu", "geglu", NULL};
static const char *const quant_names[] = {"int", NULL};

#define MOE_ATTRS                                                             \
    RN_ATTR_INT(rn_experts_params, k, 1),                                     \
        RN_ATTR_BOOL(rn_experts_params, normalize_routing_weights, false),    \
        RN_ATTR_CHOICE(rn_experts_params, activation_type, activation_names), \
        RN_ATTR_FLOAT(rn_experts_params, activation_alpha, 1.0f),             \
        RN_ATTR_FLOAT(rn_experts_params, activation_beta, 0.0f),              \
        RN_ATTR_FLOAT(rn_experts_params, swiglu_limit, INFINITY),             \
        RN_ATTR_INT(moe_params, swiglu_fusion, 0),                            \
        RN_ATTR_BOOL(moe_params, use_sparse_mixer, false),                    \
        RN_ATTR_BOOL(moe_params, swiglu_limit_after_activation, false)

static const rn_attr_spec moe_attrs[] = {
    MOE_ATTRS,
    {0},
};

static const rn_attr_spec quantized_attrs[] = {
    MOE_ATTRS,
    RN_ATTR_INT(moe_params, expert_weight_bits, 4),
    RN_ATTR_INT(moe_params, fc1_expert_weight_bits, 0),
    RN_ATTR_INT(moe_params, fc2_expert_weight_bits, 0),
    RN_ATTR_IGNORED("fc3_expert_weight_bits"),
    RN_ATTR_INT(moe_params, block_size, 0),
    RN_ATTR_INT(moe_params, accuracy_level, 0),
    RN_ATTR_INT(moe_params, weights_prepacked, -1),
    RN_ATTR_CHOICE(moe_params, quant_type, quant_names),
    {0},
};

/* An operator's `data`: which of its inputs each of Experts' is, or 0 for none but the first. */
typedef struct {
    int inputs[RN_EXPERTS_INPUT_COUNT];
    int third_layer;
} input_order;

static rn_status check_support(const rn_node *node)
{
    const moe_params *params = node->params;
    const input_order *order = node->op->data;
    bool is_gated = rn_experts_are_gated(params->experts.activation_type);

    if (node->inputs[order->third_layer] != NULL || (is_gated && params->swiglu_fusion != 1) ||
        params->use_sparse_mixer || params->swiglu_limit_after_activation ||
        params->weights_prepacked > 0) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "fc3, a swiglu_fusion other than 1, use_sparse_mixer, "
                       "swiglu_limit_after_activation and weights_prepacked are only for GPUs; "
                       "export the model for the CPU");
    }
    return RN_OK;
}

/* Takes the sizes from the weights, whose axes old files give in another order. */
static rn_status measure_layers(rn_experts_params *params, rn_value *const *operands)
{
    const rn_fact *input = &operands[RN_EXPERTS_INPUT]->fact;
    const rn_fact *second = &operands[rn_layer_input(1, RN_LAYER_WEIGHTS)]->fact;
    if (input->rank < 2 || !rn_dim_is_int(input->shape[input->rank - 1]) || second->rank != 3 ||
        rn_fact_count(second) < 1) {
        return RN_FAIL(RN_INVALID_MODEL, "the input must be [..., hidden size] and the weights "
                                         "[experts, outputs, inputs], with fixed sizes");
    }

    int64_t hidden = input->shape[input->rank - 1].constant;
    params->experts = second->shape[0].constant;
    int64_t inner = rn_fact_count(second) / params->experts / RN_MAX(hidden, 1);
    if (params->layers[1].bits != 0) {
        inner *= CHAR_BIT / params->layers[1].bits;
    }
    if (hidden < 1 || hidden > INT32_MAX / 2 || inner < 1 || inner > INT32_MAX / 2) {
        return RN_FAIL(RN_INVALID_MODEL, "the weights of fc2 do not fit the hidden size");
    }
    if (params->k < 1 || params->k > params->experts) {
        return RN_FAIL(RN_INVALID_MODEL, "k must be from 1 to the %" PRId64 " experts",
                       params->experts);
    }

    params->layers[0].k = params->layers[1].n = hidden;
    params->layers[0].n = rn_experts_are_gated(params->activation_type) ? 2 * inner : inner;
    params->layers[1].k = inner;
    return RN_OK;
}

static rn_status read_bits(const moe_params *params, rn_expert_layer *layers)
{
    int64_t own[] = {params->fc1_expert_weight_bits, params->fc2_expert_weight_bits};
    for (int i = 0; i < RN_EXPERT_LAYERS; i++) {
        int64_t bits = own[i] != 0 ? own[i] : params->expert_weight_bits;
        if (bits != 2 && bits != 4 && bits != CHAR_BIT) {
            return RN_FAIL(RN_UNSUPPORTED, "weights have 2, 4 or 8 bits, not %" PRId64, bits);
        }
        layers[i].bits = bits;
    }
    return RN_OK;
}

/* The kernel takes a column that has one scale in blocks too, so the last may need padding. */
static void cut_columns(rn_rewrite *rewrite, rn_expert_layer *layer, rn_value **levels)
{
    layer->scales_columns = true;
    layer->block_size = COLUMN_BLOCK;
    while (layer->block_size > RN_SMALLEST_BLOCK && layer->k % layer->block_size != 0) {
        layer->block_size /= 2;
    }

    int64_t missing = -layer->k & (layer->block_size - 1);
    if (missing > 0) {
        *levels = RN_EMIT(rewrite, reshape, NULL, *levels, RN_EMIT_INTS(rewrite, 0, layer->n, -1));
        *levels = RN_EMIT(rewrite, pad, NULL, *levels,
                          RN_EMIT_INTS(rewrite, 0, 0, 0, 0, 0, missing * layer->bits / CHAR_BIT));
    }
}

static rn_status read_blocks(rn_rewrite *rewrite, rn_expert_layer *layer, rn_value **parts)
{
    const moe_params *params = rewrite->root->params;
    if (parts[RN_LAYER_SCALES] == NULL) {
        return RN_FAIL(RN_INVALID_MODEL, "fc1_scales and fc2_scales are needed");
    }

    const rn_fact *scales = &parts[RN_LAYER_SCALES]->fact;
    layer->has_zero_points = parts[RN_LAYER_ZERO_POINTS] != NULL;
    if (scales->rank != 3 || (params->block_size <= 0 && rn_dim_is(scales->shape[2], 1))) {
        cut_columns(rewrite, layer, &parts[RN_LAYER_WEIGHTS]);
        return rewrite->status;
    }

    layer->block_size = params->block_size;
    if (layer->block_size <= 0 && rn_dim_is_int(scales->shape[2])) {
        layer->block_size = layer->k / RN_MAX(scales->shape[2].constant, 1);
    }
    if (!rn_block_size_is_valid(layer->block_size)) {
        return RN_FAIL(RN_UNSUPPORTED, "block_size must be a power of two from %d to %d",
                       RN_SMALLEST_BLOCK, RN_LARGEST_BLOCK);
    }
    layer->rounds_input = params->accuracy_level == RN_BYTE_ACCURACY || layer->bits == CHAR_BIT;
    return RN_OK;
}

static rn_status describe(rn_rewrite *rewrite, rn_experts_params *experts, rn_value **operands)
{
    bool is_quantized = rewrite->root->op->id == RN_ID(qmoe);
    RN_TRY(check_support(rewrite->root));
    if (is_quantized) {
        RN_TRY(read_bits(rewrite->root->params, experts->layers));
    }
    RN_TRY(measure_layers(experts, operands));

    /* On a CPU, QMoE's softmax is always over the chosen experts alone. */
    experts->normalize_routing_weights |= is_quantized && operands[RN_EXPERTS_MIXING] == NULL;

    for (int i = 0; is_quantized && i < RN_EXPERT_LAYERS; i++) {
        RN_TRY(read_blocks(rewrite, &experts->layers[i], operands + rn_layer_input(i, 0)));
    }
    return RN_OK;
}

/* A router has a row for each token. This gives it the input's axes instead. */
static rn_value *emit_routes(rn_rewrite *rewrite, rn_value *routes, int64_t experts)
{
    rn_value *input = rewrite->root->inputs[RN_EXPERTS_INPUT];
    if (routes == NULL) {
        return NULL;
    }

    rn_value *tokens = RN_EMIT(rewrite, slice, NULL, RN_EMIT(rewrite, shape, NULL, input),
                               RN_EMIT_INTS(rewrite, 0), RN_EMIT_INTS(rewrite, -1));
    rn_value *shape = RN_EMIT(rewrite, concat, &(rn_concat_params){.axis = 0}, tokens,
                              RN_EMIT_INTS(rewrite, experts));
    return RN_EMIT(rewrite, reshape, &(rn_reshape_params){.allowzero = true}, routes, shape);
}

static rn_value *expand_moe(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    const input_order *order = node->op->data;
    rn_value *operands[RN_EXPERTS_INPUT_COUNT] = {node->inputs[0]};
    for (int i = 1; i < RN_EXPERTS_INPUT_COUNT; i++) {
        operands[i] = order->inputs[i] > 0 ? node->inputs[order->inputs[i]] : NULL;
    }

    rn_experts_params experts;
    memcpy(&experts, node->params, sizeof experts);
    if (!rn_rewrite_check(rewrite, describe(rewrite, &experts, operands))) {
        return NULL;
    }

    for (int i = RN_EXPERTS_ROUTER; i <= RN_EXPERTS_MIXING; i++) {
        operands[i] = emit_routes(rewrite, operands[i], experts.experts);
    }
    for (int i = 0; i < RN_EXPERTS_INPUT_COUNT; i++) {
        bool is_scales =
            i == rn_layer_input(0, RN_LAYER_SCALES) || i == rn_layer_input(1, RN_LAYER_SCALES);
        if (operands[i] != NULL && rn_dtype_is_float(operands[i]->fact.dtype) && !is_scales) {
            operands[i] = rn_emit_cast(rewrite, operands[i], RN_F32);
        }
    }

    rn_value *mixed = RN_EMIT_LIST(rewrite, experts, &experts, operands, RN_EXPERTS_INPUT_COUNT);
    return rn_emit_cast(rewrite, mixed, node->inputs[0]->fact.dtype);
}

const rn_op rn_op_moe = {
    .id = RN_ID(moe),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "MoE",
    RN_OP_INPUTS(RN_REAL, RN_REAL, RN_REAL, RN_OPTIONAL_REAL, RN_REAL, RN_OPTIONAL_REAL,
                 RN_OPTIONAL_REAL, RN_OPTIONAL_REAL),
    RN_OP_PARAMS(moe_params, moe_attrs),
    .data = &(const input_order){{0, 1, 0, 2, 0, 0, 3, 4, 0, 0, 5}, .third_layer = 6},
    .expand = expand_moe,
};

/* clang-format off */
#define LEVELS {RN_SET(RN_U8), 0}
#define OPTIONAL_LEVELS {RN_SET(RN_U8), RN_OPTIONAL}
#define SCALES {RN_SINGLE_FLOATS, RN_OPTIONAL}
/* clang-format on */

const rn_op rn_op_qmoe = {
    .id = RN_ID(qmoe),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "QMoE",
    RN_OP_INPUTS(RN_REAL, RN_REAL, LEVELS, SCALES, RN_OPTIONAL_REAL, LEVELS, SCALES,
                 RN_OPTIONAL_REAL, OPTIONAL_LEVELS, SCALES, RN_OPTIONAL_REAL, OPTIONAL_LEVELS,
                 OPTIONAL_LEVELS, OPTIONAL_LEVELS, RN_OPTIONAL_REAL),
    RN_OP_PARAMS(moe_params, quantized_attrs),
    .data = &(const input_order){{0, 1, 14, 2, 3, 11, 4, 5, 6, 12, 7}, .third_layer = 8},
    .expand = expand_moe,
};

static rn_value *expand_gated_add(rn_rewrite *rewrite)
{
    rn_value *const *inputs = rewrite->root->inputs;
    RN_EXPAND_REQUIRE(rewrite, inputs[3] == NULL, RN_UNSUPPORTED,
                      "gate_weight is only for GPUs; export the model for the CPU");
    return RN_EMIT(rewrite, add, NULL, inputs[0],
                   RN_EMIT(rewrite, mul, NULL, inputs[1], inputs[2]));
}

const rn_op rn_op_gated_add = {
    .id = RN_ID(gated_add),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "GatedAdd",
    .flags = RN_OP_ANY_RANK,
    RN_OP_INPUTS(RN_REAL, RN_REAL, RN_REAL, RN_OPTIONAL_REAL),
    .expand = expand_gated_add,
};
