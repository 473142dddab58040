/* Operators that ask a question of numbers: the comparisons, IsNaN and IsInf. */
#include "ops/elementwise/elementwise.h"
#include "runtime/base/integer.h"
#include "runtime/dim/signal.h"
#include "runtime/tensor/indirect.h"

#include <math.h>

static bool from_answer(rn_answer answer, bool if_yes, rn_dim *result)
{
    *result = rn_dim_int((answer == RN_YES) == if_yes);
    return answer != RN_UNKNOWN;
}

static bool equal_formula(const rn_formula_call *formula, rn_dim *result)
{
    rn_dims *dims = formula->dims;
    rn_answer answer = rn_dim_equal(dims, formula->operands[0], formula->operands[1]);
    if (answer != RN_UNKNOWN || dims->length_symbol == NULL) {
        return from_answer(answer, true, result);
    }

    rn_dim differs;
    bool is_known =
        rn_dim_truth(dims, rn_dim_sub(dims, formula->operands[0], formula->operands[1]), &differs);
    *result = rn_dim_affine(dims, differs, -1, 1);
    return is_known;
}

/* Defines an f32 block function from a kernel, and the operand that goes to its left. */
#define COMPARE_F32(name, kind, left)                                                         \
    static void name(const rn_block *block)                                                   \
    {                                                                                         \
        block->kernels->elementwise->compare[kind](                                           \
            block->operands[left], block->operands[1 - (left)], block->output, block->count); \
    }

COMPARE_F32(equal_f32, RN_COMPARE_EQUAL, 0)
RN_BINARY_BLOCK(equal_f64, double, uint8_t, x == y)
RN_FAST_BINARY_BLOCK(equal_whole, uint64_t, uint8_t, !rn_is_nonzero(x ^ y))
RN_BINARY_BLOCK(equal_string, rn_string, uint8_t, rn_string_equal(x, y))
RN_FAST_BINARY_BLOCK(equal_i32, int32_t, uint8_t, x == y)

const rn_op rn_op_equal = {
    .id = RN_ID(equal),
    .name = "Equal",
    RN_TWO_INPUTS(RN_ANY_TENSOR),
    RN_COMMUTATIVE(.f32 = equal_f32, .f64 = equal_f64, .i64 = equal_whole, .i32 = equal_i32,
                   .string = equal_string, .formula = equal_formula, .gives_bool = true),
};

/* Defines the block functions of an ordering. Among whole numbers, x < y is "not y <= x". */
#define ORDERING(name, relation, kind, left)                                    \
    COMPARE_F32(name##_f32, kind, left)                                         \
    RN_BINARY_BLOCK(name##_f64, double, uint8_t, relation)                      \
    RN_BINARY_BLOCK(name##_i64, int64_t, uint8_t, relation)                     \
    RN_BINARY_BLOCK(name##_u64, uint64_t, uint8_t, relation)                    \
                                                                                \
    static bool name##_formula(const rn_formula_call *formula, rn_dim *result)  \
    {                                                                           \
        return order_formula(formula, (kind) == RN_COMPARE_LESS, left, result); \
    }

#define ORDERING_OP(name)                                                                          \
    RN_TWO_INPUTS(RN_NUMBERS),                                                                     \
        RN_ELEMENTWISE(.f32 = name##_f32, .f64 = name##_f64, .i64 = name##_i64, .u64 = name##_u64, \
                       .formula = name##_formula, .gives_bool = true)

static bool order_formula(const rn_formula_call *formula, bool is_strict, int left, rn_dim *result)
{
    int first = is_strict ? 1 - left : left;
    rn_answer answer = rn_dim_decide_less_equal(formula->dims, formula->operands[first],
                                                formula->operands[1 - first]);
    return from_answer(answer, !is_strict, result);
}

ORDERING(less, x < y, RN_COMPARE_LESS, 0)
ORDERING(greater, x > y, RN_COMPARE_LESS, 1)
ORDERING(at_most, x <= y, RN_COMPARE_LESS_EQUAL, 0)
ORDERING(at_least, x >= y, RN_COMPARE_LESS_EQUAL, 1)

const rn_op rn_op_less = {
    .id = RN_ID(less),
    .name = "Less",
    ORDERING_OP(less),
};

const rn_op rn_op_greater = {
    .id = RN_ID(greater),
    .name = "Greater",
    ORDERING_OP(greater),
};

const rn_op rn_op_less_or_equal = {
    .id = RN_ID(less_or_equal),
    .name = "LessOrEqual",
    .first_opset = 12,
    ORDERING_OP(at_most),
};

const rn_op rn_op_greater_or_equal = {
    .id = RN_ID(greater_or_equal),
    .name = "GreaterOrEqual",
    .first_opset = 12,
    ORDERING_OP(at_least),
};

RN_UNARY_BLOCK(is_nan_f32, float, uint8_t, isnan(x) != 0)
RN_UNARY_BLOCK(is_nan_f64, double, uint8_t, isnan(x) != 0)

const rn_op rn_op_is_nan = {
    .id = RN_ID(is_nan),
    .name = "IsNaN",
    .first_opset = 9,
    RN_ONE_INPUT(RN_FLOATS | RN_FLOAT8S),
    RN_ELEMENTWISE(.f32 = is_nan_f32, .f64 = is_nan_f64, .gives_bool = true),
};

typedef struct {
    bool detect_negative;
    bool detect_positive;
} is_inf_params;

static const rn_attr_spec is_inf_attrs[] = {
    RN_ATTR_BOOL(is_inf_params, detect_negative, true),
    RN_ATTR_BOOL(is_inf_params, detect_positive, true),
    {0},
};

static bool is_detected(double x, const is_inf_params *params)
{
    return isinf(x) && (x < 0 ? params->detect_negative : params->detect_positive);
}

RN_UNARY_BLOCK(is_inf_f32, float, uint8_t, is_detected(x, block->params))
RN_UNARY_BLOCK(is_inf_f64, double, uint8_t, is_detected(x, block->params))

const rn_op rn_op_is_inf = {
    .id = RN_ID(is_inf),
    .name = "IsInf",
    .first_opset = 10,
    RN_ONE_INPUT(RN_FLOATS | RN_FLOAT8S),
    RN_OP_PARAMS(is_inf_params, is_inf_attrs),
    RN_ELEMENTWISE(.f32 = is_inf_f32, .f64 = is_inf_f64, .gives_bool = true),
};
