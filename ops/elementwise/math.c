/* Functions of one number: signs, rounding, roots, exponentials and trigonometry. */
#include "ops/elementwise/elementwise.h"

#include <math.h>

/* A function with a kernel of the elementwise family for f32, and the C library's for f64. */
#define VECTORIZED(kind, function) \
    .f32 = rn_block_unary, .unary = (kind), .f64 = rn_block_real_f64, .real = (function)

RN_UNARY_BLOCK(abs_i64, int64_t, uint64_t, x < 0 ? 0 - (uint64_t)x : (uint64_t)x)

static bool abs_formula(const rn_formula_call *formula, rn_dim *result)
{
    rn_dim x = formula->operands[0];
    *result = rn_dim_max(formula->dims, x, rn_dim_affine(formula->dims, x, -1, 0));
    return true;
}

const rn_op rn_op_abs = {
    .id = RN_ID(abs),
    .name = "Abs",
    RN_ONE_INPUT(RN_NUMBERS),
    RN_ELEMENTWISE(VECTORIZED(RN_UNARY_ABS, fabs), .i64 = abs_i64, .u64 = rn_block_copy,
                   .formula = abs_formula),
};

RN_UNARY_BLOCK(neg_f64, double, double, -x)
RN_UNARY_BLOCK(neg_whole, uint64_t, uint64_t, 0 - x)

static bool neg_formula(const rn_formula_call *formula, rn_dim *result)
{
    *result = rn_dim_affine(formula->dims, formula->operands[0], -1, 0);
    return true;
}

const rn_op rn_op_neg = {
    .id = RN_ID(neg),
    .name = "Neg",
    RN_ONE_INPUT(RN_FLOATS | RN_SIGNED),
    RN_ELEMENTWISE(.f32 = rn_block_unary, .unary = RN_UNARY_NEG, .f64 = neg_f64, .i64 = neg_whole,
                   .formula = neg_formula),
};

RN_UNARY_BLOCK(sign_f64, double, double, fabs(x) > 0 ? copysign(1, x) : x)
RN_UNARY_BLOCK(sign_i64, int64_t, int64_t, (x > 0) - (x < 0))
RN_UNARY_BLOCK(sign_u64, uint64_t, uint64_t, x > 0)

const rn_op rn_op_sign = {
    .id = RN_ID(sign),
    .name = "Sign",
    .first_opset = 9,
    RN_ONE_INPUT(RN_NUMBERS),
    RN_ELEMENTWISE(.f32 = rn_block_unary, .unary = RN_UNARY_SIGN, .f64 = sign_f64, .i64 = sign_i64,
                   .u64 = sign_u64),
};

const rn_op rn_op_floor = {
    .id = RN_ID(floor),
    .name = "Floor",
    RN_ONE_INPUT(RN_FLOATS),
    RN_ELEMENTWISE(VECTORIZED(RN_UNARY_FLOOR, floor), .formula = rn_formula_keep),
};

const rn_op rn_op_ceil = {
    .id = RN_ID(ceil),
    .name = "Ceil",
    RN_ONE_INPUT(RN_FLOATS),
    RN_ELEMENTWISE(VECTORIZED(RN_UNARY_CEIL, ceil), .formula = rn_formula_keep),
};

const rn_op rn_op_round = {
    .id = RN_ID(round),
    .name = "Round",
    .first_opset = 11,
    RN_ONE_INPUT(RN_FLOATS),
    RN_ELEMENTWISE(VECTORIZED(RN_UNARY_ROUND, rint), .formula = rn_formula_keep),
};

RN_UNARY_BLOCK(reciprocal_f64, double, double, 1 / x)

const rn_op rn_op_reciprocal = {
    .id = RN_ID(reciprocal),
    .name = "Reciprocal",
    RN_ONE_INPUT(RN_FLOATS),
    RN_ELEMENTWISE(.f32 = rn_block_unary, .unary = RN_UNARY_RECIPROCAL, .f64 = reciprocal_f64),
};

const rn_op rn_op_sqrt = {
    .id = RN_ID(sqrt),
    .name = "Sqrt",
    RN_ONE_INPUT(RN_FLOATS),
    RN_ELEMENTWISE(VECTORIZED(RN_UNARY_SQRT, sqrt)),
};

const rn_op rn_op_sin = {
    .id = RN_ID(sin),
    .name = "Sin",
    .first_opset = 7,
    RN_ONE_INPUT(RN_FLOATS),
    RN_ELEMENTWISE(VECTORIZED(RN_UNARY_SIN, sin), .cost = RN_COST_POLYNOMIAL),
};

const rn_op rn_op_cos = {
    .id = RN_ID(cos),
    .name = "Cos",
    .first_opset = 7,
    RN_ONE_INPUT(RN_FLOATS),
    RN_ELEMENTWISE(VECTORIZED(RN_UNARY_COS, cos), .cost = RN_COST_POLYNOMIAL),
};

const rn_op rn_op_atan = {
    .id = RN_ID(atan),
    .name = "Atan",
    .first_opset = 7,
    RN_ONE_INPUT(RN_FLOATS),
    RN_ELEMENTWISE(VECTORIZED(RN_UNARY_ATAN, atan), .cost = RN_COST_POLYNOMIAL),
};

/* Defines an operator whose f32 kernel is one that the activations are built on. */
#define ELEMENTARY(function, onnx_name, opset, dtypes)                                      \
    static void function##_f32(const rn_block *block)                                       \
    {                                                                                       \
        block->kernels->activation->function(block->operands[0].data, block->output,        \
                                             block->count);                                 \
    }                                                                                       \
                                                                                            \
    const rn_op rn_op_##function = {                                                        \
        .id = RN_ID(function),                                                              \
        .name = (onnx_name),                                                                \
        .first_opset = (opset),                                                             \
        RN_ONE_INPUT(dtypes),                                                               \
        RN_ELEMENTWISE(.f32 = function##_f32, .f64 = rn_block_real_f64, .real = (function), \
                       .cost = RN_COST_POLYNOMIAL),                                         \
    }

ELEMENTARY(exp, "Exp", 1, RN_FLOATS);
ELEMENTARY(log, "Log", 1, RN_FLOATS);
ELEMENTARY(erf, "Erf", 9, RN_NUMBERS);

/* Defines an operator that is rare enough to be left to the C library. */
#define FROM_LIBRARY(function, onnx_name, opset)                                               \
    const rn_op rn_op_##function = {                                                           \
        .id = RN_ID(function),                                                                 \
        .name = (onnx_name),                                                                   \
        .first_opset = (opset),                                                                \
        RN_ONE_INPUT(RN_FLOATS),                                                               \
        RN_ELEMENTWISE(.f32 = rn_block_real_f32, .f64 = rn_block_real_f64, .real = (function), \
                       .cost = RN_COST_SCALAR),                                                \
    }

FROM_LIBRARY(tan, "Tan", 7);
FROM_LIBRARY(asin, "Asin", 7);
FROM_LIBRARY(acos, "Acos", 7);
FROM_LIBRARY(sinh, "Sinh", 9);
FROM_LIBRARY(cosh, "Cosh", 9);
FROM_LIBRARY(asinh, "Asinh", 9);
FROM_LIBRARY(acosh, "Acosh", 9);
FROM_LIBRARY(atanh, "Atanh", 9);
FROM_LIBRARY(expm1, "Expm1", 29);
FROM_LIBRARY(log1p, "Log1p", 29);
