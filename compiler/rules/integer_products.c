/* Turns each way of writing a product of bytes with constant weights into an integer product. */
#include "compiler/rules/emit.h"
#include "compiler/rules/product.h"
#include "ops/quant/bytes.h"
#include "ops/quant/product.h"
#include "ops/quant/scaling.h"

#include <math.h>

enum {
    DEQUANTIZED,
    INPUT,
    WEIGHTS,
    LEVELS,
    SCALE,
    TRANSPOSED,
};

static bool is_bytes(rn_dtype dtype)
{
    return (RN_SET(dtype) & RN_QUANT_BYTES) != 0;
}

/* Whether an optional operand is constant, with one number or one for each of `channels`. */
static bool is_constant_for(const rn_value *value, int64_t channels)
{
    return value == NULL || (value->fact.data != NULL && (rn_fact_count(&value->fact) == 1 ||
                                                          rn_fact_count(&value->fact) == channels));
}

static rn_quantization quantization_of(float scale, const rn_value *zero_point, rn_dtype dtype)
{
    int32_t zero = zero_point != NULL ? (int32_t)rn_fact_int(&zero_point->fact, 0) : 0;
    return (rn_quantization){scale, zero, dtype == RN_I8 ? INT8_MIN : 0};
}

static rn_value *use_one_scale(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    const rn_scaling_params *params = node->params;
    rn_value *input = node->inputs[RN_SCALING_INPUT];
    const rn_value *scale = node->inputs[RN_SCALING_SCALE];
    const rn_value *zero_point = node->inputs[RN_SCALING_ZERO_POINT];

    bool quantizes = node->op->id == RN_ID(quantize_linear);
    rn_dtype reals = quantizes ? input->fact.dtype : node->outputs[0]->fact.dtype;
    rn_dtype bytes = quantizes ? node->outputs[0]->fact.dtype : input->fact.dtype;

    if (input->fact.data != NULL || reals != RN_F32 || !is_bytes(bytes) || params->precision != 0 ||
        !is_constant_for(scale, 1) || !is_constant_for(zero_point, 1)) {
        return NULL;
    }

    rn_quantization quantization =
        quantization_of((float)rn_fact_real(&scale->fact, 0), zero_point, bytes);
    if (!isnormal(quantization.scale)) {
        return NULL;
    }
    return rn_rewrite_emit(rewrite,
                           quantizes ? RN_NEED(rewrite, quantize) : RN_NEED(rewrite, dequantize),
                           &quantization, &input, 1);
}

/*
 * Starts an integer product from the root's attributes. False if the kernels do not take the
 * weights.
 */
static bool start_product(const rn_rewrite *rewrite, bool is_conv, rn_value *weights,
                          rn_product *product)
{
    *product = (rn_product){.op = is_conv ? RN_ID(integer_conv) : RN_ID(integer_matmul)};
    product->inputs[RN_PRODUCT_WEIGHTS] = weights;
    if (is_conv) {
        product->params.conv = *(const rn_conv_params *)rewrite->root->params;
    }

    const rn_fact *fact = &weights->fact;
    return fact->data != NULL && is_bytes(fact->dtype) && rn_fact_count(fact) > 0 &&
           (is_conv || fact->rank == 2);
}

/* The axis of the weights that runs along the output's channels. */
static int output_axis_of(const rn_product *product)
{
    return product->op == RN_ID(integer_conv) || product->params.integer.transposes_weights ? 0 : 1;
}

static int64_t channels_of(const rn_product *product)
{
    return product->inputs[RN_PRODUCT_WEIGHTS]->fact.shape[output_axis_of(product)].constant;
}

/* Each of the weights' scales times `multiplier`, over `divisor`. */
static rn_value *make_factors(rn_rewrite *rewrite, const rn_value *scales, float multiplier,
                              float divisor)
{
    int64_t count = rn_fact_count(&scales->fact);
    void *data = NULL;
    rn_value *factors = rn_rewrite_constant(rewrite, RN_F32, &count, 1, &data);

    for (int64_t i = 0; factors != NULL && i < count; i++) {
        ((float *)data)[i] = multiplier * (float)rn_fact_real(&scales->fact, i) / divisor;
    }
    return factors;
}

/* Gives the QLinear forms their factor, which leads from sums straight to the output's steps. */
static rn_value *emit_requantized(rn_rewrite *rewrite, rn_product *product)
{
    const rn_node *node = rewrite->root;
    const rn_value *input_scale = node->inputs[rn_quant_operand_of(node->op, RN_QUANT_LEFT).scale];
    const rn_value *scales = node->inputs[rn_quant_operand_of(node->op, RN_QUANT_RIGHT).scale];
    const rn_value *output_scale = node->inputs[RN_QUANT_OUTPUT_SCALE];
    const rn_value *zero_point = node->inputs[RN_QUANT_OUTPUT_ZERO_POINT];

    if (!is_constant_for(input_scale, 1) || !is_constant_for(scales, channels_of(product)) ||
        !is_constant_for(output_scale, 1) || !is_constant_for(zero_point, 1)) {
        return NULL;
    }

    product->inputs[RN_INTEGER_FACTOR] =
        make_factors(rewrite, scales, (float)rn_fact_real(&input_scale->fact, 0),
                     (float)rn_fact_real(&output_scale->fact, 0));
    product->inputs[RN_INTEGER_BIAS] =
        node->op->id == RN_ID(qlinear_conv) ? node->inputs[RN_QUANT_BIAS] : NULL;
    product->params.integer.quantization.output =
        quantization_of(1, zero_point, zero_point->fact.dtype);
    return rn_product_emit(rewrite, product);
}

static rn_value *pack_integer_operator(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    rn_quant_operand left = rn_quant_operand_of(node->op, RN_QUANT_LEFT);
    rn_quant_operand right = rn_quant_operand_of(node->op, RN_QUANT_RIGHT);
    rn_value *zero_point = node->inputs[left.zero_point];
    bool is_conv = node->op->id == RN_ID(conv_integer) || node->op->id == RN_ID(qlinear_conv);
    bool has_floats = rn_dtype_is_float(node->inputs[left.data]->fact.dtype) ||
                      rn_dtype_is_float(node->outputs[0]->fact.dtype);

    rn_product product;
    if (has_floats || !start_product(rewrite, is_conv, node->inputs[right.data], &product) ||
        !is_constant_for(node->inputs[right.zero_point], channels_of(&product)) ||
        (zero_point != NULL && rn_fact_count(&zero_point->fact) != 1)) {
        return NULL;
    }

    product.inputs[RN_PRODUCT_INPUT] = node->inputs[left.data];
    product.inputs[RN_INTEGER_INPUT_ZERO_POINT] = zero_point;
    product.inputs[RN_INTEGER_WEIGHT_ZERO_POINT] = node->inputs[right.zero_point];
    return rn_quant_is_scaled(node->op) ? emit_requantized(rewrite, &product)
                                        : rn_product_emit(rewrite, &product);
}

static bool is_scaled_by_channel(const rn_node *dequantize, const rn_product *product)
{
    const rn_scaling_params *params = dequantize->params;
    const rn_value *scales = dequantize->inputs[RN_SCALING_SCALE];
    int rank = product->inputs[RN_PRODUCT_WEIGHTS]->fact.rank;

    bool follows_channels =
        params->block_size == 0 && rn_axis(params->axis, rank) == output_axis_of(product);
    int64_t channels = follows_channels ? channels_of(product) : 1;
    return is_constant_for(scales, channels) &&
           is_constant_for(dequantize->inputs[RN_SCALING_ZERO_POINT], channels);
}

static rn_value *multiply_before_dequantizing(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    const rn_quantization *quantization = rewrite->values[DEQUANTIZED]->producer->params;
    const rn_node *dequantize = rewrite->values[WEIGHTS]->producer;
    float multiplier = quantization->scale;

    rn_product product;
    if (!start_product(rewrite, node->op->id == RN_ID(conv), rewrite->values[LEVELS], &product) ||
        node->inputs[RN_PRODUCT_RESIDUAL] != NULL) {
        return NULL;
    }

    if (node->op->id == RN_ID(matmul)) {
        const rn_matmul_params *params = node->params;
        const rn_value *transposed = rewrite->values[TRANSPOSED];
        bool swaps = transposed != NULL && rn_permutation_of(transposed->producer).at[0] == 1;
        if (params->transpose_left) {
            return NULL;
        }

        product.params.integer.conv.fused = params->fused;
        product.params.integer.transposes_weights = params->transpose_right != swaps;
        multiplier *= params->has_scale ? params->scale : 1;
    }

    if (!is_scaled_by_channel(dequantize, &product)) {
        return NULL;
    }

    product.inputs[RN_PRODUCT_INPUT] = rewrite->values[INPUT];
    product.inputs[RN_PRODUCT_BIAS] = node->inputs[RN_PRODUCT_BIAS];
    product.inputs[RN_INTEGER_INPUT_ZERO_POINT] =
        rn_rewrite_scalar(rewrite, rn_quantization_dtype(quantization), quantization->zero_point);
    product.inputs[RN_INTEGER_WEIGHT_ZERO_POINT] = dequantize->inputs[RN_SCALING_ZERO_POINT];
    product.inputs[RN_INTEGER_FACTOR] =
        make_factors(rewrite, rewrite->values[SCALE], multiplier, 1);
    return rn_product_emit(rewrite, &product);
}

/* A table of embeddings then stays in its file, at a quarter of the size. */
static rn_value *gather_before_dequantizing(rn_rewrite *rewrite)
{
    const rn_node *dequantize = rewrite->values[WEIGHTS]->producer;
    if (rn_fact_count(&rewrite->values[SCALE]->fact) != 1) {
        return NULL;
    }

    rn_value *picked = RN_EMIT(rewrite, gather, rewrite->root->params, rewrite->values[LEVELS],
                               rewrite->root->inputs[1]);
    return RN_EMIT(rewrite, dequantize_linear, dequantize->params, picked, rewrite->values[SCALE],
                   dequantize->inputs[RN_SCALING_ZERO_POINT]);
}

/* The kernels multiply unsigned inputs, and would have to convert signed ones at every run. */
static rn_value *make_unsigned(rn_rewrite *rewrite)
{
    rn_quantization there = *(const rn_quantization *)rewrite->values[LEVELS]->producer->params;
    rn_quantization back = *(const rn_quantization *)rewrite->root->params;
    if (there.lowest == 0) {
        return NULL;
    }

    there = (rn_quantization){there.scale, there.zero_point - there.lowest, 0};
    back = (rn_quantization){back.scale, back.zero_point - back.lowest, 0};
    return RN_EMIT(rewrite, dequantize, &back,
                   RN_EMIT(rewrite, quantize, &there, rewrite->values[INPUT]));
}

RN_NAMED_PATTERN(quantized_input, RN_SHARED_OP_AS(DEQUANTIZED, dequantize, RN_VAR(INPUT)));
RN_NAMED_PATTERN(quantized_weights, RN_SHARED_OP_AS(WEIGHTS, dequantize_linear, RN_CONST(LEVELS),
                                                    RN_CONST(SCALE), RN_REST));
RN_NAMED_PATTERN(quantized_matrix, &quantized_weights,
                 RN_SHARED_OP_AS(TRANSPOSED, transpose, &quantized_weights));

const rn_rule rn_integer_product_rules[] = {
    {
        .name = "quantize-with-one-scale",
        .pattern = RN_EITHER(RN_OP(quantize_linear, RN_REST), RN_OP(dequantize_linear, RN_REST)),
        .build = use_one_scale,
    },
    {
        .name = "pack-integer-weights",
        .pattern = RN_EITHER(RN_OP(conv_integer, RN_REST), RN_OP(matmul_integer, RN_REST),
                             RN_OP(qlinear_conv, RN_REST), RN_OP(qlinear_matmul, RN_REST)),
        .build = pack_integer_operator,
    },
    {
        .name = "multiply-before-dequantizing",
        .pattern = RN_EITHER(RN_OP(conv, &quantized_input, &quantized_weights, RN_REST),
                             RN_OP(matmul, &quantized_input, &quantized_matrix, RN_REST)),
        .build = multiply_before_dequantizing,
    },
    {
        .name = "gather-before-dequantizing",
        .pattern = RN_OP(gather, &quantized_weights, RN_ANY),
        .build = gather_before_dequantizing,
    },
    {
        .name = "unsigned-levels",
        .pattern = RN_OP(dequantize, RN_SHARED_OP_AS(LEVELS, quantize, RN_VAR(INPUT))),
        .build = make_unsigned,
    },
    {0},
};
