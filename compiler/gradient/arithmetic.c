/* The gradients of elementwise arithmetic and of the functions of mathematics. */
#include "compiler/gradient/rule.h"
#include "compiler/rules/emit.h"

#include <math.h>

/* A step function is flat wherever it has a slope, and some operators read only a shape. */
static rn_value *no_share(rn_backward *back)
{
    (void)back;
    return NULL;
}

static rn_value *add_share(rn_backward *back)
{
    return back->gradient;
}

static rn_value *neg_share(rn_backward *back)
{
    return APPLY(neg, back->gradient);
}

static rn_value *sub_share(rn_backward *back)
{
    return back->index == 0 ? back->gradient : neg_share(back);
}

static rn_value *mean_share(rn_backward *back)
{
    return DIV(back->gradient, NUMBER(back->node->input_count));
}

static rn_value *mul_share(rn_backward *back)
{
    return MUL(back->gradient, back->node->inputs[1 - back->index]);
}

static rn_value *div_share(rn_backward *back)
{
    rn_value *quotient = DIV(back->gradient, back->node->inputs[1]);
    return back->index == 0 ? quotient : APPLY(neg, MUL(quotient, back->y));
}

/* Where a formula would multiply 0 by an infinity, the power is constant. */
static rn_value *pow_share(rn_backward *back)
{
    rn_value *given = back->node->inputs[1];
    rn_value *exponent = rn_emit_rounding_cast(back->rewrite, given, back->y->fact.dtype);

    if (back->index == 0) {
        rn_value *slope = MUL(exponent, APPLY(pow, back->x, SUB(exponent, NUMBER(1))));
        return EXCEPT_WHERE(APPLY(equal, exponent, NUMBER(0)), MUL(back->gradient, slope));
    }

    rn_value *is_flat =
        APPLY(and, APPLY(equal, back->x, NUMBER(0)), APPLY(greater_or_equal, exponent, NUMBER(0)));
    rn_value *slope = EXCEPT_WHERE(is_flat, MUL(back->y, APPLY(log, back->x)));
    return rn_emit_rounding_cast(back->rewrite, MUL(back->gradient, slope), given->fact.dtype);
}

static rn_value *is_chosen(rn_backward *back, int index)
{
    rn_value *is_result = APPLY(equal, back->node->inputs[index], back->y);
    return rn_emit_rounding_cast(back->rewrite, is_result, back->y->fact.dtype);
}

/* The inputs that tie for a Min or a Max have equal shares. */
static rn_value *extreme_share(rn_backward *back)
{
    if (back->kept == NULL) {
        rn_value *ties = NULL;
        for (int i = 0; i < back->node->input_count; i++) {
            ties = rn_emit_add(back->rewrite, ties, is_chosen(back, i));
        }

        rn_value *each = DIV(back->gradient, ties);
        if (each == NULL) {
            return NULL;
        }
        back->kept = each->producer;
    }
    return MUL(back->kept->outputs[0], is_chosen(back, back->index));
}

static rn_value *where_share(rn_backward *back)
{
    return back->index == 1 ? ONLY_WHERE(back->x, back->gradient)
                            : EXCEPT_WHERE(back->x, back->gradient);
}

static rn_value *cast_share(rn_backward *back)
{
    return back->index == 0
               ? rn_emit_rounding_cast(back->rewrite, back->gradient, back->x->fact.dtype)
               : NULL;
}

static rn_value *abs_share(rn_backward *back)
{
    return MUL(back->gradient, APPLY(sign, back->x));
}

static rn_value *reciprocal_share(rn_backward *back)
{
    return MUL(neg_share(back), MUL(back->y, back->y));
}

static rn_value *sqrt_share(rn_backward *back)
{
    return DIV(back->gradient, MUL(back->y, NUMBER(2)));
}

static rn_value *exp_share(rn_backward *back)
{
    return MUL(back->gradient, back->y);
}

static rn_value *log_share(rn_backward *back)
{
    return DIV(back->gradient, back->x);
}

static rn_value *expm1_share(rn_backward *back)
{
    return MUL(back->gradient, APPLY(exp, back->x));
}

static rn_value *log1p_share(rn_backward *back)
{
    return DIV(back->gradient, ADD(back->x, NUMBER(1)));
}

static rn_value *erf_share(rn_backward *back)
{
    rn_value *bell = APPLY(exp, APPLY(neg, MUL(back->x, back->x)));
    return MUL(back->gradient, MUL(bell, NUMBER(M_2_SQRTPI)));
}

static rn_value *sin_share(rn_backward *back)
{
    return MUL(back->gradient, APPLY(cos, back->x));
}

static rn_value *cos_share(rn_backward *back)
{
    return MUL(neg_share(back), APPLY(sin, back->x));
}

static rn_value *tan_share(rn_backward *back)
{
    return MUL(back->gradient, ADD(NUMBER(1), MUL(back->y, back->y)));
}

static rn_value *sinh_share(rn_backward *back)
{
    return MUL(back->gradient, APPLY(cosh, back->x));
}

static rn_value *cosh_share(rn_backward *back)
{
    return MUL(back->gradient, APPLY(sinh, back->x));
}

/* An inverse function divides by the slope of the function that it inverts. */

static rn_value *asin_share(rn_backward *back)
{
    return DIV(back->gradient, APPLY(sqrt, SUB(NUMBER(1), MUL(back->x, back->x))));
}

static rn_value *acos_share(rn_backward *back)
{
    return APPLY(neg, asin_share(back));
}

static rn_value *atan_share(rn_backward *back)
{
    return DIV(back->gradient, ADD(NUMBER(1), MUL(back->x, back->x)));
}

static rn_value *asinh_share(rn_backward *back)
{
    return DIV(back->gradient, APPLY(cosh, back->y));
}

static rn_value *acosh_share(rn_backward *back)
{
    return DIV(back->gradient, APPLY(sinh, back->y));
}

static rn_value *atanh_share(rn_backward *back)
{
    return DIV(back->gradient, SUB(NUMBER(1), MUL(back->x, back->x)));
}

const rn_gradient_rule rn_arithmetic_gradients[] = {
    RN_GRADIENT(abs, abs_share),
    RN_GRADIENT(acos, acos_share),
    RN_GRADIENT(acosh, acosh_share),
    RN_GRADIENT(add, add_share),
    RN_GRADIENT(asin, asin_share),
    RN_GRADIENT(asinh, asinh_share),
    RN_GRADIENT(atan, atan_share),
    RN_GRADIENT(atanh, atanh_share),
    RN_GRADIENT(cast, cast_share),
    RN_GRADIENT(cast_like, cast_share),
    RN_GRADIENT(ceil, no_share),
    RN_GRADIENT(cos, cos_share),
    RN_GRADIENT(cosh, cosh_share),
    RN_GRADIENT(div, div_share),
    RN_GRADIENT(erf, erf_share),
    RN_GRADIENT(exp, exp_share),
    RN_GRADIENT(expm1, expm1_share),
    RN_GRADIENT(eye_like, no_share),
    RN_GRADIENT(floor, no_share),
    RN_GRADIENT(log, log_share),
    RN_GRADIENT(log1p, log1p_share),
    RN_GRADIENT(max, extreme_share),
    RN_GRADIENT(mean, mean_share),
    RN_GRADIENT(min, extreme_share),
    RN_GRADIENT(mul, mul_share),
    RN_GRADIENT(neg, neg_share),
    RN_GRADIENT(pow, pow_share),
    RN_GRADIENT(random_normal_like, no_share),
    RN_GRADIENT(random_uniform_like, no_share),
    RN_GRADIENT(reciprocal, reciprocal_share),
    RN_GRADIENT(round, no_share),
    RN_GRADIENT(sign, no_share),
    RN_GRADIENT(sin, sin_share),
    RN_GRADIENT(sinh, sinh_share),
    RN_GRADIENT(sqrt, sqrt_share),
    RN_GRADIENT(sub, sub_share),
    RN_GRADIENT(sum, add_share),
    RN_GRADIENT(tan, tan_share),
    RN_GRADIENT(where, where_share),
    {0},
};
