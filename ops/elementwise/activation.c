/* The activations that other kernels can also apply as their last step. */
#include "ops/elementwise/elementwise.h"
#include "ops/elementwise/params.h"
#include "ops/shared/operands.h"

#include <float.h>
#include <math.h>

const rn_activation_params rn_hard_swish_line = {1.0f / 6, 0.5f};

/* What a node of `function` is to the kernels. Its params are Gelu's, or else alpha and beta. */
static rn_activation activation_of(const rn_elementwise *function, const void *params)
{
    const rn_activation_params *numbers = params;

    switch (function->activation) {
    case RN_ACTIVATION_LEAKY_RELU:
    case RN_ACTIVATION_HARD_SIGMOID:
    case RN_ACTIVATION_SILU:
        return (rn_activation){function->activation, numbers->alpha, numbers->beta};
    case RN_ACTIVATION_HARD_SWISH:
        return (rn_activation){function->activation, rn_hard_swish_line.alpha,
                               rn_hard_swish_line.beta};
    case RN_ACTIVATION_GELU_ERF:
        if (((const rn_gelu_params *)params)->approximate == RN_GELU_TANH) {
            return (rn_activation){.kind = RN_ACTIVATION_GELU_TANH};
        }
        break;
    default:
        break;
    }
    return (rn_activation){.kind = function->activation};
}

static void activate(const rn_block *block)
{
    rn_activation activation = activation_of(block->function, block->params);
    block->kernels->activation->apply(&activation, block->operands[0].data, block->output,
                                      block->count);
}

#define ACTIVATION(kind) .f32 = activate, .activation = (kind)

static double alpha_of(const rn_block *block)
{
    return ((const rn_activation_params *)block->params)->alpha;
}

RN_UNARY_BLOCK(relu_f64, double, double, x < 0 ? 0 : x)
RN_UNARY_BLOCK(relu_i64, int64_t, int64_t, RN_MAX(x, 0))

static bool relu_formula(const rn_formula_call *formula, rn_dim *result)
{
    *result = rn_dim_max(formula->dims, formula->operands[0], rn_dim_int(0));
    return true;
}

const rn_op rn_op_relu = {
    .id = RN_ID(relu),
    .name = "Relu",
    RN_ONE_INPUT(RN_FLOATS | RN_SIGNED),
    RN_ELEMENTWISE(ACTIVATION(RN_ACTIVATION_RELU), .f64 = relu_f64, .i64 = relu_i64,
                   .formula = relu_formula),
};

static const rn_attr_spec leaky_relu_attrs[] = {
    RN_ATTR_FLOAT(rn_activation_params, alpha, 0.01f),
    {0},
};

RN_UNARY_BLOCK(leaky_relu_f64, double, double, x < 0 ? alpha_of(block) * x : x)

const rn_op rn_op_leaky_relu = {
    .id = RN_ID(leaky_relu),
    .name = "LeakyRelu",
    RN_ONE_INPUT(RN_FLOATS),
    RN_OP_PARAMS(rn_activation_params, leaky_relu_attrs),
    RN_ELEMENTWISE(ACTIVATION(RN_ACTIVATION_LEAKY_RELU), .f64 = leaky_relu_f64),
};

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

const rn_op rn_op_sigmoid = {
    .id = RN_ID(sigmoid),
    .name = "Sigmoid",
    RN_ONE_INPUT(RN_FLOATS),
    RN_ELEMENTWISE(ACTIVATION(RN_ACTIVATION_SIGMOID), .f64 = rn_block_real_f64, .real = sigmoid,
                   .cost = RN_COST_POLYNOMIAL),
};

const rn_op rn_op_tanh = {
    .id = RN_ID(tanh),
    .name = "Tanh",
    RN_ONE_INPUT(RN_FLOATS),
    RN_ELEMENTWISE(ACTIVATION(RN_ACTIVATION_TANH), .f64 = rn_block_real_f64, .real = tanh,
                   .cost = RN_COST_POLYNOMIAL),
};

static const rn_attr_spec swish_attrs[] = {
    RN_ATTR_FLOAT(rn_activation_params, alpha, 1.0f),
    {0},
};

RN_UNARY_BLOCK(swish_f64, double, double, sigmoid(alpha_of(block) * x) * x)

const rn_op rn_op_swish = {
    .id = RN_ID(swish),
    .name = "Swish",
    .first_opset = 24,
    RN_ONE_INPUT(RN_FLOATS),
    RN_OP_PARAMS(rn_activation_params, swish_attrs),
    RN_ELEMENTWISE(ACTIVATION(RN_ACTIVATION_SILU), .f64 = swish_f64, .cost = RN_COST_POLYNOMIAL),
};

static const rn_attr_spec hard_sigmoid_attrs[] = {
    RN_ATTR_FLOAT(rn_activation_params, alpha, 0.2f),
    RN_ATTR_FLOAT(rn_activation_params, beta, 0.5f),
    {0},
};

static double hard_sigmoid(double x, const rn_activation_params *line)
{
    double y = line->alpha * x + line->beta;
    return y < 0 ? 0 : y > 1 ? 1 : y;
}

RN_UNARY_BLOCK(hard_sigmoid_f64, double, double, hard_sigmoid(x, block->params))
RN_UNARY_BLOCK(hard_swish_f64, double, double, hard_sigmoid(x, &rn_hard_swish_line) * x)

const rn_op rn_op_hard_sigmoid = {
    .id = RN_ID(hard_sigmoid),
    .name = "HardSigmoid",
    RN_ONE_INPUT(RN_FLOATS),
    RN_OP_PARAMS(rn_activation_params, hard_sigmoid_attrs),
    RN_ELEMENTWISE(ACTIVATION(RN_ACTIVATION_HARD_SIGMOID), .f64 = hard_sigmoid_f64),
};

const rn_op rn_op_hard_swish = {
    .id = RN_ID(hard_swish),
    .name = "HardSwish",
    .first_opset = 14,
    RN_ONE_INPUT(RN_FLOATS),
    RN_ELEMENTWISE(ACTIVATION(RN_ACTIVATION_HARD_SWISH), .f64 = hard_swish_f64),
};

static const char *const gelu_forms[] = {[RN_GELU_ERF] = "none", [RN_GELU_TANH] = "tanh", NULL};

static const rn_attr_spec gelu_attrs[] = {
    RN_ATTR_CHOICE(rn_gelu_params, approximate, gelu_forms),
    {0},
};

static double gelu(double x, const rn_gelu_params *params)
{
    if (params->approximate == RN_GELU_TANH) {
        return x * sigmoid(M_2_SQRTPI * M_SQRT2 * (x + RN_GELU_CUBIC * x * x * x));
    }
    return x * erfc(-x * M_SQRT1_2) / 2;
}

RN_UNARY_BLOCK(gelu_f64, double, double, gelu(x, block->params))

const rn_op rn_op_gelu = {
    .id = RN_ID(gelu),
    .name = "Gelu",
    .first_opset = 20,
    RN_ONE_INPUT(RN_FLOATS),
    RN_OP_PARAMS(rn_gelu_params, gelu_attrs),
    RN_ELEMENTWISE(ACTIVATION(RN_ACTIVATION_GELU_ERF), .f64 = gelu_f64, .cost = RN_COST_POLYNOMIAL),
};

/* Clip's bounds default to the ends of the type's finite range. The upper wins if they cross. */
#define BOUND(block, index, type, fallback)                                               \
    ((block)->operands[index].data != NULL ? *(const type *)(block)->operands[index].data \
                                           : (fallback))

static void clip_f32(const rn_block *block)
{
    rn_activation clip = {RN_ACTIVATION_CLIP, BOUND(block, 1, float, -FLT_MAX),
                          BOUND(block, 2, float, FLT_MAX)};
    block->kernels->activation->apply(&clip, block->operands[0].data, block->output, block->count);
}

#define CLIP_BLOCK(name, type, lowest, highest)                \
    static void name(const rn_block *block)                    \
    {                                                          \
        const type *input = block->operands[0].data;           \
        const type low = BOUND(block, 1, type, lowest);        \
        const type high = BOUND(block, 2, type, highest);      \
        for (size_t i = 0; i < block->count; i++) {            \
            const type raised = RN_MAX(low, input[i]);         \
            ((type *)block->output)[i] = RN_MIN(high, raised); \
        }                                                      \
    }

CLIP_BLOCK(clip_f64, double, -DBL_MAX, DBL_MAX)
CLIP_BLOCK(clip_i64, int64_t, INT64_MIN, INT64_MAX)
CLIP_BLOCK(clip_u64, uint64_t, 0, UINT64_MAX)

/* Sizes between bounds that are whole numbers are formulas too. */
static rn_status clip_sizes(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];
    int64_t count = rn_fact_count(input);
    if (input->data != NULL || input->values == NULL) {
        return RN_OK;
    }

    rn_dim values[RN_SMALL_COUNT];
    for (int64_t i = 0; i < count; i++) {
        values[i] = input->values[i];
        for (int side = 1; side < ctx->input_count; side++) {
            rn_dim bound = values[i];
            if (ctx->inputs[side] != NULL && (ctx->inputs[side]->dtype != input->dtype ||
                                              !rn_fact_value(ctx->inputs[side], 0, &bound))) {
                return RN_OK;
            }
            values[i] = (side == 1 ? rn_dim_max : rn_dim_min)(ctx->dims, values[i], bound);
        }
    }
    return rn_infer_output_values(ctx, 0, values);
}

static rn_status clip_infer(rn_infer *ctx)
{
    RN_TRY(rn_infer_single(ctx, 1, "the lower bound"));
    RN_TRY(rn_infer_single(ctx, 2, "the upper bound"));
    RN_TRY(rn_infer_output_like(ctx, 0, ctx->inputs[0]));
    return clip_sizes(ctx);
}

/* Bounds that were attributes in their opset are f32, whatever the data is. */
const rn_op rn_op_clip = {
    .id = RN_ID(clip),
    .name = "Clip",
    RN_OP_INPUTS({RN_NUMBERS, RN_IN_PLACE}, {RN_NUMBERS, RN_OPTIONAL}, {RN_NUMBERS, RN_OPTIONAL}),
    RN_ELEMENTWISE_WITH(0, clip_infer, .f32 = clip_f32, .f64 = clip_f64, .i64 = clip_i64,
                        .u64 = clip_u64),
};

static bool constant_bound(const rn_value *bound, float fallback, float *number)
{
    if (bound != NULL && bound->fact.data == NULL) {
        return false;
    }
    *number = bound != NULL ? (float)rn_fact_real(&bound->fact, 0) : fallback;
    return true;
}

bool rn_node_activation(const rn_node *node, rn_activation *activation)
{
    if (node->op->id == RN_ID(clip)) {
        activation->kind = RN_ACTIVATION_CLIP;
        return constant_bound(node->inputs[1], -FLT_MAX, &activation->alpha) &&
               constant_bound(node->inputs[2], FLT_MAX, &activation->beta);
    }

    const rn_elementwise *function = rn_elementwise_of(node->op);
    if (function == NULL || function->f32 != activate) {
        return false;
    }
    *activation = activation_of(function, node->params);
    return true;
}
