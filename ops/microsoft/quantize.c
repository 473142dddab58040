/* ONNX Runtime's conversions to and from integers, and its integer products with float results. */
#include "ops/microsoft/operands.h"
#include "ops/quant/scaling.h"

#define WHOLE_NUMBERS \
    (RN_QUANT_BYTES | RN_SET(RN_I16) | RN_SET(RN_U16) | RN_SET(RN_I4) | RN_SET(RN_U4))

static const rn_attr_spec scaling_attrs[] = {
    RN_ATTR_INT(rn_scaling_params, axis, 1),
    {0},
};

/* These two gave older opsets the types that the standard operators, their twins, have now. */
static rn_value *expand_to_standard(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    return rn_rewrite_emit(rewrite, rn_twin_of(rewrite), node->params, node->inputs,
                           node->input_count);
}

#define SCALING(standard)                                                      \
    .domain = RN_MICROSOFT_DOMAIN, .flags = RN_OP_ANY_RANK, RN_TWIN(standard), \
    RN_OP_PARAMS(rn_scaling_params, scaling_attrs), .expand = expand_to_standard

const rn_op rn_op_microsoft_quantize_linear = {
    .id = RN_ID(microsoft_quantize_linear),
    .name = "QuantizeLinear",
    SCALING(quantize_linear),
    RN_OP_INPUTS(RN_REAL, RN_REAL, {WHOLE_NUMBERS, RN_OPTIONAL}),
};

const rn_op rn_op_microsoft_dequantize_linear = {
    .id = RN_ID(microsoft_dequantize_linear),
    .name = "DequantizeLinear",
    SCALING(dequantize_linear),
    RN_OP_INPUTS({WHOLE_NUMBERS | RN_SET(RN_I32), 0}, RN_REAL,
                 {WHOLE_NUMBERS | RN_SET(RN_I32), RN_OPTIONAL}),
};

rn_value *rn_emit_scaled_product(rn_rewrite *rewrite, const rn_scaled_product *product)
{
    rn_value *scale = RN_EMIT(rewrite, mul, NULL, rn_emit_cast(rewrite, product->scales[0], RN_F32),
                              rn_emit_cast(rewrite, product->scales[1], RN_F32));
    rn_value *sums = RN_EMIT(rewrite, matmul_integer, NULL, product->values[0], product->values[1],
                             product->zero_points[0], product->zero_points[1]);

    rn_value *result = RN_EMIT(rewrite, mul, NULL, rn_emit_cast(rewrite, sums, RN_F32), scale);
    result = rn_emit_add(rewrite, result, rn_emit_cast(rewrite, product->bias, RN_F32));
    return rn_emit_cast(rewrite, result, product->scales[1]->fact.dtype);
}

static rn_value *expand_integer_to_float(rn_rewrite *rewrite)
{
    enum {
        LEFT,
        RIGHT,
        LEFT_SCALE,
        RIGHT_SCALE,
        LEFT_ZERO_POINT,
        RIGHT_ZERO_POINT,
        BIAS,
    };

    rn_value *const *inputs = rewrite->root->inputs;
    rn_scaled_product product = {
        .values = {inputs[LEFT], inputs[RIGHT]},
        .scales = {inputs[LEFT_SCALE], inputs[RIGHT_SCALE]},
        .zero_points = {inputs[LEFT_ZERO_POINT], inputs[RIGHT_ZERO_POINT]},
        .bias = inputs[BIAS],
    };
    return rn_emit_scaled_product(rewrite, &product);
}

const rn_op rn_op_matmul_integer_to_float = {
    .id = RN_ID(matmul_integer_to_float),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "MatMulIntegerToFloat",
    RN_OP_INPUTS({RN_QUANT_BYTES, 0}, {RN_QUANT_BYTES, 0}, RN_REAL, RN_REAL,
                 {RN_QUANT_BYTES, RN_OPTIONAL}, {RN_QUANT_BYTES, RN_OPTIONAL}, RN_OPTIONAL_REAL),
    .expand = expand_integer_to_float,
};

static rn_value *expand_dynamic_matmul(rn_rewrite *rewrite)
{
    enum {
        LEFT,
        RIGHT,
        RIGHT_SCALE,
        RIGHT_ZERO_POINT,
        BIAS,
    };

    rn_value *const *inputs = rewrite->root->inputs;
    rn_node_spec spec = {
        .op = RN_NEED(rewrite, dynamic_quantize_linear),
        .inputs = &inputs[LEFT],
        .input_count = 1,
        .output_count = 3,
    };
    const rn_node *left = rn_rewrite_emit_node(rewrite, &spec);
    if (left == NULL) {
        return NULL;
    }

    rn_scaled_product product = {
        .values = {left->outputs[RN_SCALING_INPUT], inputs[RIGHT]},
        .scales = {left->outputs[RN_SCALING_SCALE], inputs[RIGHT_SCALE]},
        .zero_points = {left->outputs[RN_SCALING_ZERO_POINT], inputs[RIGHT_ZERO_POINT]},
        .bias = inputs[BIAS],
    };
    return rn_emit_scaled_product(rewrite, &product);
}

const rn_op rn_op_dynamic_quantize_matmul = {
    .id = RN_ID(dynamic_quantize_matmul),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "DynamicQuantizeMatMul",
    RN_OP_INPUTS({RN_SET(RN_F32), 0}, {RN_QUANT_BYTES, 0}, {RN_SET(RN_F32), 0},
                 {RN_QUANT_BYTES, RN_OPTIONAL}, {RN_SET(RN_F32), RN_OPTIONAL}),
    .expand = expand_dynamic_matmul,
};
