/* Operators on truth values and on the bits of integers. */
#include "ops/elementwise/elementwise.h"

/* A caller's true may be any byte but 0. */
RN_UNARY_BLOCK(not_truth, uint8_t, uint8_t, x == 0)
RN_FAST_BINARY_BLOCK(and_truth, uint8_t, uint8_t, (x != 0) & (y != 0))
RN_FAST_BINARY_BLOCK(or_truth, uint8_t, uint8_t, (x | y) != 0)
RN_FAST_BINARY_BLOCK(xor_truth, uint8_t, uint8_t, (x != 0) != (y != 0))

RN_UNARY_BLOCK(complement_whole, uint64_t, uint64_t, ~x)
RN_BINARY_BLOCK(and_whole, uint64_t, uint64_t, (x & y))
RN_BINARY_BLOCK(or_whole, uint64_t, uint64_t, x | y)
RN_BINARY_BLOCK(xor_whole, uint64_t, uint64_t, x ^ y)

static bool not_formula(const rn_formula_call *formula, rn_dim *result)
{
    *result = rn_dim_affine(formula->dims, formula->operands[0], -1, 1);
    return true;
}

static bool and_formula(const rn_formula_call *formula, rn_dim *result)
{
    *result = rn_dim_min(formula->dims, formula->operands[0], formula->operands[1]);
    return true;
}

static bool or_formula(const rn_formula_call *formula, rn_dim *result)
{
    *result = rn_dim_max(formula->dims, formula->operands[0], formula->operands[1]);
    return true;
}

static bool xor_formula(const rn_formula_call *formula, rn_dim *result)
{
    rn_dim either = rn_dim_max(formula->dims, formula->operands[0], formula->operands[1]);
    rn_dim both = rn_dim_min(formula->dims, formula->operands[0], formula->operands[1]);
    *result = rn_dim_sub(formula->dims, either, both);
    return true;
}

const rn_op rn_op_not = {
    .id = RN_ID(not ),
    .name = "Not",
    RN_ONE_INPUT(RN_SET(RN_BOOL)),
    RN_ELEMENTWISE(.truth = not_truth, .formula = not_formula),
};

const rn_op rn_op_and = {
    .id = RN_ID(and),
    .name = "And",
    RN_TWO_INPUTS(RN_SET(RN_BOOL)),
    RN_COMMUTATIVE(.truth = and_truth, .formula = and_formula),
};

const rn_op rn_op_or = {
    .id = RN_ID(or),
    .name = "Or",
    RN_TWO_INPUTS(RN_SET(RN_BOOL)),
    RN_COMMUTATIVE(.truth = or_truth, .formula = or_formula),
};

const rn_op rn_op_xor = {
    .id = RN_ID(xor),
    .name = "Xor",
    RN_TWO_INPUTS(RN_SET(RN_BOOL)),
    RN_COMMUTATIVE(.truth = xor_truth, .formula = xor_formula),
};

const rn_op rn_op_bitwise_not = {
    .id = RN_ID(bitwise_not),
    .name = "BitwiseNot",
    .first_opset = 18,
    RN_ONE_INPUT(RN_INTEGERS),
    RN_ELEMENTWISE(.i64 = complement_whole),
};

const rn_op rn_op_bitwise_and = {
    .id = RN_ID(bitwise_and),
    .name = "BitwiseAnd",
    .first_opset = 18,
    RN_TWO_INPUTS(RN_INTEGERS),
    RN_COMMUTATIVE(.i64 = and_whole),
};

const rn_op rn_op_bitwise_or = {
    .id = RN_ID(bitwise_or),
    .name = "BitwiseOr",
    .first_opset = 18,
    RN_TWO_INPUTS(RN_INTEGERS),
    RN_COMMUTATIVE(.i64 = or_whole),
};

const rn_op rn_op_bitwise_xor = {
    .id = RN_ID(bitwise_xor),
    .name = "BitwiseXor",
    .first_opset = 18,
    RN_TWO_INPUTS(RN_INTEGERS),
    RN_COMMUTATIVE(.i64 = xor_whole),
};

typedef enum {
    SHIFT_LEFT,
    SHIFT_RIGHT,
} shift_direction;

typedef struct {
    shift_direction direction;
} shift_params;

static const char *const directions[] = {[SHIFT_LEFT] = "LEFT", [SHIFT_RIGHT] = "RIGHT", NULL};

static const rn_attr_spec shift_attrs[] = {
    {RN_ATTR_FIELD(shift_params, direction, RN_FIELD_CHOICE, RN_ATTR_KIND_STRINGS),
     .choices = directions, .is_required = true},
    {0},
};

/* A shift by the type's width or more leaves no bits. */
static uint64_t shift(uint64_t bits, uint64_t distance, const shift_params *params)
{
    if (distance >= sizeof bits * CHAR_BIT) {
        return 0;
    }
    return params->direction == SHIFT_LEFT ? bits << distance : bits >> distance;
}

/* What comes in from the left is the sign. A negative distance counts as too large. */
static uint64_t shift_signed(int64_t number, uint64_t distance, const shift_params *params)
{
    uint64_t sign = number < 0 && params->direction == SHIFT_RIGHT ? UINT64_MAX : 0;
    return shift((uint64_t)number ^ sign, distance, params) ^ sign;
}

RN_BINARY_BLOCK(shift_u64, uint64_t, uint64_t, shift(x, y, block->params))
RN_BINARY_BLOCK(shift_i64, int64_t, uint64_t, shift_signed(x, (uint64_t)y, block->params))

const rn_op rn_op_bit_shift = {
    .id = RN_ID(bit_shift),
    .name = "BitShift",
    .first_opset = 11,
    RN_TWO_INPUTS(RN_INTEGERS),
    RN_OP_PARAMS(shift_params, shift_attrs),
    RN_ELEMENTWISE(.i64 = shift_i64, .u64 = shift_u64),
};
