/* The rarer relatives of Relu, which run only as nodes of their own. */
#include "ops/elementwise/elementwise.h"
#include "ops/elementwise/params.h"

#include <math.h>

RN_BINARY_BLOCK(prelu_f64, double, double, x < 0 ? x * y : x)
RN_BINARY_BLOCK(prelu_i64, int64_t, uint64_t, (uint64_t)x *(x < 0 ? (uint64_t)y : 1))
RN_BINARY_BLOCK(prelu_u64, uint64_t, uint64_t, ((void)y, x))

const rn_op rn_op_prelu = {
    .id = RN_ID(prelu),
    .name = "PRelu",
    RN_TWO_INPUTS(RN_NUMBERS),
    RN_ELEMENTWISE(.f32 = rn_block_binary, .binary = RN_BINARY_PRELU, .f64 = prelu_f64,
                   .i64 = prelu_i64, .u64 = prelu_u64),
};

static const rn_attr_spec alpha_attrs[] = {
    RN_ATTR_FLOAT(rn_activation_params, alpha, 1.0f),
    {0},
};

static float alpha_of(const rn_block *block)
{
    return ((const rn_activation_params *)block->params)->alpha;
}

static void apply_elu(const rn_block *block, rn_elu_curve curve)
{
    block->kernels->elementwise->elu(&curve, block->operands[0].data, block->output, block->count);
}

static void elu_f32(const rn_block *block)
{
    apply_elu(block, (rn_elu_curve){.slope = 1.0f, .depth = alpha_of(block), .rate = 1.0f});
}

RN_UNARY_BLOCK(elu_f64, double, double, x < 0 ? alpha_of(block) * expm1(x) : x)

const rn_op rn_op_elu = {
    .id = RN_ID(elu),
    .name = "Elu",
    RN_ONE_INPUT(RN_FLOATS),
    RN_OP_PARAMS(rn_activation_params, alpha_attrs),
    RN_ELEMENTWISE(.f32 = elu_f32, .f64 = elu_f64, .cost = RN_COST_POLYNOMIAL),
};

static double celu(double x, double alpha)
{
    return x < 0 ? alpha * expm1(x / alpha) : x;
}

RN_UNARY_BLOCK(plain_celu_f32, float, float, celu(x, alpha_of(block)))
RN_UNARY_BLOCK(celu_f64, double, double, celu(x, alpha_of(block)))

static void celu_f32(const rn_block *block)
{
    float alpha = alpha_of(block);
    if (alpha > 0) {
        apply_elu(block, (rn_elu_curve){.slope = 1.0f, .depth = alpha, .rate = 1 / alpha});
    } else {
        plain_celu_f32(block);
    }
}

const rn_op rn_op_celu = {
    .id = RN_ID(celu),
    .name = "Celu",
    .first_opset = 12,
    RN_ONE_INPUT(RN_FLOATS),
    RN_OP_PARAMS(rn_activation_params, alpha_attrs),
    RN_ELEMENTWISE(.f32 = celu_f32, .f64 = celu_f64, .cost = RN_COST_POLYNOMIAL),
};

static const rn_attr_spec selu_attrs[] = {
    RN_ATTR_FLOAT(rn_selu_params, alpha, 1.67326319217681884765625f),
    RN_ATTR_FLOAT(rn_selu_params, gamma, 1.05070102214813232421875f),
    {0},
};

static void selu_f32(const rn_block *block)
{
    const rn_selu_params *params = block->params;
    float depth = params->gamma * params->alpha;
    apply_elu(block, (rn_elu_curve){.slope = params->gamma, .depth = depth, .rate = 1.0f});
}

static double selu(double x, const rn_selu_params *params)
{
    return params->gamma * (x > 0 ? x : params->alpha * expm1(x));
}

RN_UNARY_BLOCK(selu_f64, double, double, selu(x, block->params))

const rn_op rn_op_selu = {
    .id = RN_ID(selu),
    .name = "Selu",
    RN_ONE_INPUT(RN_FLOATS),
    RN_OP_PARAMS(rn_selu_params, selu_attrs),
    RN_ELEMENTWISE(.f32 = selu_f32, .f64 = selu_f64, .cost = RN_COST_POLYNOMIAL),
};

/* log(1 + e^x), in a form that cannot overflow. */
static double softplus(double x)
{
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

const rn_op rn_op_softplus = {
    .id = RN_ID(softplus),
    .name = "Softplus",
    RN_ONE_INPUT(RN_FLOATS),
    RN_ELEMENTWISE(.f32 = rn_block_unary, .unary = RN_UNARY_SOFTPLUS, .f64 = rn_block_real_f64,
                   .real = softplus, .cost = RN_COST_POLYNOMIAL),
};

RN_UNARY_BLOCK(mish_f64, double, double, tanh(softplus(x)) * x)

const rn_op rn_op_mish = {
    .id = RN_ID(mish),
    .name = "Mish",
    .first_opset = 18,
    RN_ONE_INPUT(RN_FLOATS),
    RN_ELEMENTWISE(.f32 = rn_block_unary, .unary = RN_UNARY_MISH, .f64 = mish_f64,
                   .cost = RN_COST_POLYNOMIAL),
};

RN_UNARY_BLOCK(softsign_f64, double, double, x / (1 + fabs(x)))

const rn_op rn_op_softsign = {
    .id = RN_ID(softsign),
    .name = "Softsign",
    RN_ONE_INPUT(RN_FLOATS),
    RN_ELEMENTWISE(.f32 = rn_block_unary, .unary = RN_UNARY_SOFTSIGN, .f64 = softsign_f64),
};

RN_UNARY_BLOCK(thresholded_relu_f32, float, float, x > alpha_of(block) ? x : 0)
RN_UNARY_BLOCK(thresholded_relu_f64, double, double, x > alpha_of(block) ? x : 0)

const rn_op rn_op_thresholded_relu = {
    .id = RN_ID(thresholded_relu),
    .name = "ThresholdedRelu",
    RN_ONE_INPUT(RN_FLOATS),
    RN_OP_PARAMS(rn_activation_params, alpha_attrs),
    RN_ELEMENTWISE(.f32 = thresholded_relu_f32, .f64 = thresholded_relu_f64),
};

typedef struct {
    float bias;
    float lambd;
} shrink_params;

static const rn_attr_spec shrink_attrs[] = {
    RN_ATTR_FLOAT(shrink_params, bias, 0.0f),
    RN_ATTR_FLOAT(shrink_params, lambd, 0.5f),
    {0},
};

static double shrink(double x, const shrink_params *params)
{
    if (x < -params->lambd) {
        return x + params->bias;
    }
    return x > params->lambd ? x - params->bias : 0;
}

RN_UNARY_BLOCK(shrink_f32, float, float, shrink(x, block->params))
RN_UNARY_BLOCK(shrink_f64, double, double, shrink(x, block->params))

const rn_op rn_op_shrink = {
    .id = RN_ID(shrink),
    .name = "Shrink",
    .first_opset = 9,
    RN_ONE_INPUT(RN_NUMBERS),
    RN_OP_PARAMS(shrink_params, shrink_attrs),
    RN_ELEMENTWISE(.f32 = shrink_f32, .f64 = shrink_f64),
};
