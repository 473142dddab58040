/* Add, Sub, Mul, Div and Mod, and the variadic Sum, Mean, Min and Max. */
#include "ops/elementwise/elementwise.h"

#include <math.h>

#define VARIADIC_INPUTS(dtypes) RN_OP_INPUTS({(dtypes), RN_VARIADIC | RN_SAME_DTYPE | RN_IN_PLACE})

/* Defines a formula that is a function of the dimension algebra. */
#define FORMULA(name, function)                                                        \
    static bool name(const rn_formula_call *formula, rn_dim *result)                   \
    {                                                                                  \
        *result = function(formula->dims, formula->operands[0], formula->operands[1]); \
        return true;                                                                   \
    }

/* Unsigned arithmetic wraps, and has the same bits as signed arithmetic that does. */
RN_FAST_BINARY_BLOCK(add_f64, double, double, x + y)
RN_FAST_BINARY_BLOCK(add_whole, uint64_t, uint64_t, x + y)
RN_FAST_BINARY_BLOCK(add_i32, uint32_t, uint32_t, x + y)
FORMULA(add_formula, rn_dim_add)

#define ADDITION                                                                       \
    .f32 = rn_block_binary, .binary = RN_BINARY_ADD, .f64 = add_f64, .i64 = add_whole, \
    .i32 = add_i32

const rn_op rn_op_add = {
    .id = RN_ID(add),
    .name = "Add",
    RN_TWO_INPUTS(RN_NUMBERS),
    RN_COMMUTATIVE(ADDITION, .formula = add_formula),
};

const rn_op rn_op_sum = {
    .id = RN_ID(sum),
    .name = "Sum",
    VARIADIC_INPUTS(RN_NUMBERS),
    RN_ELEMENTWISE(ADDITION, .formula = add_formula, .is_variadic = true),
};

RN_UNARY_BLOCK(average_f32, float, float, x / (float)*(const int *)block->params)
RN_UNARY_BLOCK(average_f64, double, double, x / *(const int *)block->params)

static const rn_elementwise average = {.f32 = average_f32, .f64 = average_f64};

const rn_op rn_op_mean = {
    .id = RN_ID(mean),
    .name = "Mean",
    VARIADIC_INPUTS(RN_FLOATS),
    RN_ELEMENTWISE(ADDITION, .is_variadic = true, .finish = &average),
};

RN_FAST_BINARY_BLOCK(sub_f64, double, double, x - y)
RN_FAST_BINARY_BLOCK(sub_whole, uint64_t, uint64_t, x - y)
RN_FAST_BINARY_BLOCK(sub_i32, uint32_t, uint32_t, x - y)
FORMULA(sub_formula, rn_dim_sub)

const rn_op rn_op_sub = {
    .id = RN_ID(sub),
    .name = "Sub",
    RN_TWO_INPUTS(RN_NUMBERS),
    RN_ELEMENTWISE(.f32 = rn_block_binary, .binary = RN_BINARY_SUB, .f64 = sub_f64,
                   .i64 = sub_whole, .i32 = sub_i32, .formula = sub_formula),
};

RN_FAST_BINARY_BLOCK(mul_f64, double, double, (x * y))
RN_FAST_BINARY_BLOCK(mul_whole, uint64_t, uint64_t, (x * y))
RN_FAST_BINARY_BLOCK(mul_i32, uint32_t, uint32_t, (x * y))
FORMULA(mul_formula, rn_dim_mul)

const rn_op rn_op_mul = {
    .id = RN_ID(mul),
    .name = "Mul",
    RN_TWO_INPUTS(RN_NUMBERS),
    RN_COMMUTATIVE(.f32 = rn_block_binary, .binary = RN_BINARY_MUL, .f64 = mul_f64,
                   .i64 = mul_whole, .i32 = mul_i32, .formula = mul_formula),
};

/* The processor traps on a divisor of 0, and on INT64_MIN / -1. */
static int64_t quotient(int64_t dividend, int64_t divisor)
{
    if (divisor == -1) {
        return (int64_t)(0 - (uint64_t)dividend);
    }
    return divisor == 0 ? 0 : dividend / divisor;
}

RN_BINARY_BLOCK(div_f64, double, double, x / y)
RN_BINARY_BLOCK(div_i64, int64_t, int64_t, quotient(x, y))
RN_BINARY_BLOCK(div_u64, uint64_t, uint64_t, y == 0 ? 0 : x / y)

rn_dim rn_truncated_quotient(rn_dims *dims, rn_dim dividend, rn_dim divisor)
{
    rn_dim zero = rn_dim_int(0);
    rn_dim down = rn_dim_floor_div(dims, dividend, divisor);
    if (rn_dim_less_equal(dims, zero, dividend) == RN_YES &&
        rn_dim_less_equal(dims, zero, divisor) == RN_YES) {
        return down;
    }

    rn_dim up = rn_dim_ceil_div(dims, dividend, divisor);
    if (rn_dim_same(down, up)) {
        return down;
    }
    return rn_dim_add(dims, rn_dim_max(dims, down, zero), rn_dim_min(dims, up, zero));
}

static bool div_formula(const rn_formula_call *formula, rn_dim *result)
{
    rn_dim dividend = formula->operands[0];
    rn_dim divisor = formula->operands[1];
    if (!rn_dtype_is_float(formula->dtype)) {
        *result = rn_truncated_quotient(formula->dims, dividend, divisor);
        return true;
    }

    int64_t denominator = 0;
    return rn_dim_equal(formula->dims, divisor, rn_dim_int(0)) == RN_NO &&
           rn_dim_divide(formula->dims, dividend, divisor, result, &denominator) &&
           denominator == 1;
}

const rn_op rn_op_div = {
    .id = RN_ID(div),
    .name = "Div",
    RN_TWO_INPUTS(RN_NUMBERS),
    RN_ELEMENTWISE(.f32 = rn_block_binary, .binary = RN_BINARY_DIV, .f64 = div_f64, .i64 = div_i64,
                   .u64 = div_u64, .formula = div_formula),
};

/* With `fmod` a remainder has the sign of the dividend, and without it that of the divisor. */
typedef struct {
    bool fmod;
} mod_params;

static const rn_attr_spec mod_attrs[] = {
    RN_ATTR_BOOL(mod_params, fmod, false),
    {0},
};

static int64_t whole_remainder(int64_t dividend, int64_t divisor, const mod_params *params)
{
    int64_t rest = divisor == 0 || divisor == -1 ? 0 : dividend % divisor;
    return !params->fmod && rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

static double real_remainder(double dividend, double divisor, const mod_params *params)
{
    double rest = fmod(dividend, divisor);
    if (params->fmod) {
        return rest;
    }
    if (rest == 0) {
        return copysign(0, divisor);
    }
    return (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

RN_BINARY_BLOCK(mod_f32, float, float, real_remainder(x, y, block->params))
RN_BINARY_BLOCK(mod_f64, double, double, real_remainder(x, y, block->params))
RN_BINARY_BLOCK(mod_i64, int64_t, int64_t, whole_remainder(x, y, block->params))
RN_BINARY_BLOCK(mod_u64, uint64_t, uint64_t, y == 0 ? 0 : x % y)

static bool mod_formula(const rn_formula_call *formula, rn_dim *result)
{
    const mod_params *params = formula->params;
    rn_dims *dims = formula->dims;
    rn_dim dividend = formula->operands[0];
    rn_dim divisor = formula->operands[1];

    if (params->fmod) {
        rn_dim times = rn_truncated_quotient(dims, dividend, divisor);
        *result = rn_dim_sub(dims, dividend, rn_dim_mul(dims, times, divisor));
    } else {
        *result = rn_dim_mod(dims, dividend, divisor);
    }
    return !rn_dtype_is_float(formula->dtype) ||
           rn_dim_equal(dims, divisor, rn_dim_int(0)) == RN_NO;
}

const rn_op rn_op_mod = {
    .id = RN_ID(mod),
    .name = "Mod",
    .first_opset = 10,
    RN_TWO_INPUTS(RN_NUMBERS),
    RN_OP_PARAMS(mod_params, mod_attrs),
    RN_ELEMENTWISE(.f32 = mod_f32, .f64 = mod_f64, .i64 = mod_i64, .u64 = mod_u64,
                   .formula = mod_formula, .cost = RN_COST_SCALAR),
};

RN_BINARY_BLOCK(min_f64, double, double, isnan(x) ? x : RN_MIN(x, y))
RN_BINARY_BLOCK(min_i64, int64_t, int64_t, RN_MIN(x, y))
RN_BINARY_BLOCK(min_u64, uint64_t, uint64_t, RN_MIN(x, y))
FORMULA(min_formula, rn_dim_min)

const rn_op rn_op_min = {
    .id = RN_ID(min),
    .name = "Min",
    VARIADIC_INPUTS(RN_NUMBERS),
    RN_COMMUTATIVE(.f32 = rn_block_binary, .binary = RN_BINARY_MIN, .f64 = min_f64, .i64 = min_i64,
                   .u64 = min_u64, .formula = min_formula, .is_variadic = true),
};

RN_BINARY_BLOCK(max_f64, double, double, isnan(x) ? x : RN_MAX(x, y))
RN_BINARY_BLOCK(max_i64, int64_t, int64_t, RN_MAX(x, y))
RN_BINARY_BLOCK(max_u64, uint64_t, uint64_t, RN_MAX(x, y))
FORMULA(max_formula, rn_dim_max)

const rn_op rn_op_max = {
    .id = RN_ID(max),
    .name = "Max",
    VARIADIC_INPUTS(RN_NUMBERS),
    RN_COMMUTATIVE(.f32 = rn_block_binary, .binary = RN_BINARY_MAX, .f64 = max_f64, .i64 = max_i64,
                   .u64 = max_u64, .formula = max_formula, .is_variadic = true),
};
