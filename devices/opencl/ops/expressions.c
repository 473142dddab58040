/* The table of expressions. Integers wrap, so they are added and multiplied without a sign. */
#include "devices/opencl/ops/expressions.h"

#define ON_FLOATS(id, expression)       \
    {                                   \
        RN_ID(id), .real = (expression) \
    }
#define ON_INTEGERS(id, expression)      \
    {                                    \
        RN_ID(id), .whole = (expression) \
    }
#define ON_ALL(id, expression)                         \
    {                                                  \
        RN_ID(id), (expression), .whole = (expression) \
    }
#define WITH(id, expression, ...)                              \
    {                                                          \
        RN_ID(id), (expression), .attributes = { __VA_ARGS__ } \
    }

static const ocl_expression expressions[] = {
    {RN_ID(add), "x + y", .whole = "(ulong)x + (ulong)y"},
    {RN_ID(sum), "x + y", .whole = "(ulong)x + (ulong)y"},
    {RN_ID(sub), "x - y", .whole = "(ulong)x - (ulong)y"},
    {RN_ID(mul), "x * y", .whole = "(ulong)x * (ulong)y"},
    {RN_ID(div), "x / y", "signed_quotient(x, y)", .natural = "unsigned_quotient(x, y)"},
    {RN_ID(mod),
     "real_remainder(x, y, alpha != 0)",
     "signed_remainder(x, y, alpha != 0)",
     "y == 0 ? 0 : x % max(y, (ulong)1)",
     {"fmod"}},
    {RN_ID(min), "isnan(x) || x < y ? x : y", .whole = "min(x, y)"},
    {RN_ID(max), "isnan(x) || x > y ? x : y", .whole = "max(x, y)"},
    {RN_ID(abs), "fabs(x)", .whole = "x < 0 ? 0 - (ulong)x : (ulong)x"},
    {RN_ID(neg), "-x", .whole = "0 - (ulong)x"},
    {RN_ID(sign), "fabs(x) > 0 ? copysign(1.0f, x) : x", .whole = "(x > 0) - (x < 0)"},
    {RN_ID(prelu), "x < 0 ? x * y : x", .whole = "(ulong)x * (x < 0 ? (ulong)y : 1)"},
    {RN_ID(clip), "clip(x, y, z)", .whole = "min(max(x, y), z)"},
    ON_FLOATS(mean, "x + y"),
    ON_FLOATS(pow, "power(x, y)"),

    ON_ALL(equal, "x == y"),
    ON_ALL(less, "x < y"),
    ON_ALL(greater, "x > y"),
    ON_ALL(less_or_equal, "x <= y"),
    ON_ALL(greater_or_equal, "x >= y"),
    ON_ALL(where, "x != 0 ? y : z"),
    ON_FLOATS(is_nan, "isnan(x)"),
    WITH(is_inf, "isinf(x) && (x < 0 ? alpha : beta) != 0", "detect_negative", "detect_positive"),

    ON_INTEGERS(not, "x == 0"),
    ON_INTEGERS(and, "x & y"),
    ON_INTEGERS(or, "x | y"),
    ON_INTEGERS(xor, "x ^ y"),
    ON_INTEGERS(bitwise_not, "~x"),
    ON_INTEGERS(bitwise_and, "x & y"),
    ON_INTEGERS(bitwise_or, "x | y"),
    ON_INTEGERS(bitwise_xor, "x ^ y"),

    ON_FLOATS(floor, "floor(x)"),
    ON_FLOATS(ceil, "ceil(x)"),
    ON_FLOATS(round, "rint(x)"),
    ON_FLOATS(reciprocal, "1.0f / x"),
    ON_FLOATS(sqrt, "sqrt(x)"),
    ON_FLOATS(exp, "exp(x)"),
    ON_FLOATS(expm1, "expm1(x)"),
    ON_FLOATS(log, "log(x)"),
    ON_FLOATS(log1p, "log1p(x)"),
    ON_FLOATS(erf, "erf(x)"),
    ON_FLOATS(sin, "sin(x)"),
    ON_FLOATS(cos, "cos(x)"),
    ON_FLOATS(tan, "tan(x)"),
    ON_FLOATS(asin, "asin(x)"),
    ON_FLOATS(acos, "acos(x)"),
    ON_FLOATS(atan, "atan(x)"),
    ON_FLOATS(sinh, "sinh(x)"),
    ON_FLOATS(cosh, "cosh(x)"),
    ON_FLOATS(tanh, "tanh(x)"),
    ON_FLOATS(asinh, "asinh(x)"),
    ON_FLOATS(acosh, "acosh(x)"),
    ON_FLOATS(atanh, "atanh(x)"),

    ON_ALL(relu, "x < 0 ? 0 : x"),
    ON_FLOATS(sigmoid, "sigmoid(x)"),
    ON_FLOATS(hard_swish, "x * hard_sigmoid(x, 1.0f / 6, 0.5f)"),
    ON_FLOATS(softplus, "softplus(x)"),
    ON_FLOATS(softsign, "x / (1.0f + fabs(x))"),
    ON_FLOATS(mish, "x * tanh(softplus(x))"),
    WITH(leaky_relu, "x < 0 ? alpha * x : x", "alpha"),
    WITH(thresholded_relu, "x > alpha ? x : 0", "alpha"),
    WITH(swish, "silu(x, alpha)", "alpha"),
    WITH(hard_sigmoid, "hard_sigmoid(x, alpha, beta)", "alpha", "beta"),
    WITH(gelu, "alpha != 0 ? gelu_tanh(x) : gelu_erf(x)", "approximate"),
    WITH(elu, "x < 0 ? alpha * expm1(x) : x", "alpha"),
    WITH(celu, "x < 0 ? alpha * expm1(x / alpha) : x", "alpha"),
    WITH(selu, "beta * (x > 0 ? x : alpha * expm1(x))", "alpha", "gamma"),
    WITH(shrink, "x < -beta ? x + alpha : x > beta ? x - alpha : 0", "bias", "lambd"),
};

const ocl_expression *ocl_find_expression(rn_op_id id)
{
    for (size_t i = 0; i < RN_COUNT_OF(expressions); i++) {
        if (expressions[i].id == id) {
            return &expressions[i];
        }
    }
    return NULL;
}

const char *ocl_expression_for(const ocl_expression *expression, rn_dtype wide)
{
    if (wide == RN_U64 && expression->natural != NULL) {
        return expression->natural;
    }
    return wide == RN_F32 ? expression->real : wide == RN_F64 ? NULL : expression->whole;
}
