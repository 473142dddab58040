/* Arithmetic, activations and products. */
#include "runnel/compute.h"

#include "eager/apply.h"
#include "runnel/look.h"
#include "runnel/make.h"
#include "runnel/mask.h"

rn_tensor *rn_add(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return RN_APPLY(scope, add, left, right);
}

rn_tensor *rn_sub(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return RN_APPLY(scope, sub, left, right);
}

rn_tensor *rn_mul(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return RN_APPLY(scope, mul, left, right);
}

rn_tensor *rn_div(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return RN_APPLY(scope, div, left, right);
}

rn_tensor *rn_pow(rn_scope *scope, const rn_tensor *base, const rn_tensor *exponent)
{
    return RN_APPLY(scope, pow, base, exponent);
}

/* Max and Min take any number of inputs, so would take a NULL as the end of them. */
static rn_tensor *apply_to_pair(rn_scope *scope, rn_op_id op, const rn_tensor *left,
                                const rn_tensor *right)
{
    bool ok = rn_scope_takes(scope, right);
    return ok ? rn_apply_op(scope, op, RN_TENSORS(left, right), RN_NO_ATTRIBUTES) : NULL;
}

rn_tensor *rn_maximum(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return apply_to_pair(scope, RN_ID(max), left, right);
}

rn_tensor *rn_minimum(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return apply_to_pair(scope, RN_ID(min), left, right);
}

rn_tensor *rn_neg(rn_scope *scope, const rn_tensor *tensor)
{
    return RN_APPLY(scope, neg, tensor);
}

rn_tensor *rn_abs(rn_scope *scope, const rn_tensor *tensor)
{
    return RN_APPLY(scope, abs, tensor);
}

rn_tensor *rn_relu(rn_scope *scope, const rn_tensor *tensor)
{
    return RN_APPLY(scope, relu, tensor);
}

rn_tensor *rn_relu_derivative(rn_scope *scope, const rn_tensor *tensor)
{
    rn_tensor *is_negative = rn_less(scope, tensor, rn_integer(scope, 0));
    return rn_cast(scope, rn_not(scope, is_negative), rn_dtype_of(scope, tensor));
}

rn_tensor *rn_sqrt(rn_scope *scope, const rn_tensor *tensor)
{
    return RN_APPLY(scope, sqrt, tensor);
}

rn_tensor *rn_exp(rn_scope *scope, const rn_tensor *tensor)
{
    return RN_APPLY(scope, exp, tensor);
}

rn_tensor *rn_ln(rn_scope *scope, const rn_tensor *tensor)
{
    return RN_APPLY(scope, log, tensor);
}

rn_tensor *rn_tanh(rn_scope *scope, const rn_tensor *tensor)
{
    return RN_APPLY(scope, tanh, tensor);
}

rn_tensor *rn_sigmoid(rn_scope *scope, const rn_tensor *tensor)
{
    return RN_APPLY(scope, sigmoid, tensor);
}

rn_tensor *rn_softmax(rn_scope *scope, const rn_tensor *tensor, int axis)
{
    return RN_APPLY_WITH(scope, softmax, RN_ONE_INT("axis", axis), tensor);
}

rn_tensor *rn_matmul(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return RN_APPLY(scope, matmul, left, right);
}

rn_tensor *rn_conv(rn_scope *scope, const rn_tensor *input, const rn_tensor *weights,
                   const rn_tensor *bias, rn_attributes attributes)
{
    return RN_APPLY_WITH(scope, conv, attributes, input, weights, bias);
}
