/* The gradients of activations. At a kink each takes the side that PyTorch takes. */
#include "compiler/gradient/rule.h"
#include "compiler/rules/emit.h"
#include "ops/elementwise/params.h"

#include <math.h>

static double alpha_of(const rn_backward *back)
{
    return ((const rn_activation_params *)back->node->params)->alpha;
}

static rn_value *is_positive(rn_backward *back)
{
    return APPLY(greater, back->x, NUMBER(0));
}

/* It reads the output and not the input, which leaves the Relu free to fuse into a product. */
static rn_value *relu_share(rn_backward *back)
{
    return EXCEPT_WHERE(APPLY(less_or_equal, back->y, NUMBER(0)), back->gradient);
}

static rn_value *thresholded_relu_share(rn_backward *back)
{
    return ONLY_WHERE(APPLY(greater, back->x, NUMBER(alpha_of(back))), back->gradient);
}

/* For a function that is x itself above 0, and has `slope` elsewhere. */
static rn_value *rectifier_share(rn_backward *back, rn_value *slope)
{
    return APPLY(where, is_positive(back), back->gradient, MUL(back->gradient, slope));
}

static rn_value *leaky_relu_share(rn_backward *back)
{
    return rectifier_share(back, NUMBER(alpha_of(back)));
}

static rn_value *prelu_share(rn_backward *back)
{
    return back->index == 0 ? rectifier_share(back, back->node->inputs[1])
                            : EXCEPT_WHERE(is_positive(back), MUL(back->gradient, back->x));
}

static rn_value *elu_share(rn_backward *back)
{
    return rectifier_share(back, MUL(APPLY(exp, back->x), NUMBER(alpha_of(back))));
}

static rn_value *celu_share(rn_backward *back)
{
    return rectifier_share(back, APPLY(exp, DIV(back->x, NUMBER(alpha_of(back)))));
}

static rn_value *selu_share(rn_backward *back)
{
    const rn_selu_params *params = back->node->params;
    rn_value *slope = MUL(APPLY(exp, back->x), NUMBER(params->alpha));
    return MUL(rectifier_share(back, slope), NUMBER(params->gamma));
}

enum {
    CLIP_DATA,
    CLIP_LOW,
    CLIP_HIGH,
};

static rn_value *clip_bound(rn_backward *back, int index)
{
    rn_value *bound = back->node->inputs[index];
    return bound != NULL ? rn_emit_rounding_cast(back->rewrite, bound, back->x->fact.dtype)
                         : NUMBER(index == CLIP_LOW ? -INFINITY : INFINITY);
}

/*
 * A bound takes the gradient of data that equals it. Bounds that cross give the upper one
 * throughout.
 */
static rn_value *clip_share(rn_backward *back)
{
    rn_value *low = clip_bound(back, CLIP_LOW);
    rn_value *high = clip_bound(back, CLIP_HIGH);

    rn_value *is_taken = NULL;
    if (back->index == CLIP_DATA) {
        is_taken = APPLY(and, APPLY(greater, back->x, low), APPLY(less, back->x, high));
    } else if (back->index == CLIP_LOW) {
        is_taken = APPLY(and, APPLY(less_or_equal, back->x, low), APPLY(less, low, high));
    } else {
        is_taken =
            APPLY(or, APPLY(greater_or_equal, back->x, high), APPLY(less_or_equal, high, low));
    }

    rn_value *input = back->node->inputs[back->index];
    rn_value *share =
        rn_back_unbroadcast(back->rewrite, ONLY_WHERE(is_taken, back->gradient), input, 0);
    return rn_emit_rounding_cast(back->rewrite, share, input->fact.dtype);
}

static rn_value *hard_sigmoid_share(rn_backward *back)
{
    rn_value *is_on_ramp =
        APPLY(and, APPLY(greater, back->y, NUMBER(0)), APPLY(less, back->y, NUMBER(1)));
    return ONLY_WHERE(is_on_ramp, MUL(back->gradient, NUMBER(alpha_of(back))));
}

/* Between -3 and 3, HardSwish is x (x + 3) / 6. */
static rn_value *hard_swish_share(rn_backward *back)
{
    const double edge = 3;

    rn_value *between = ADD(DIV(back->x, NUMBER(edge)), NUMBER(0.5));
    rn_value *slope = APPLY(where, APPLY(less, back->x, NUMBER(edge)), between, NUMBER(1));
    return ONLY_WHERE(APPLY(greater, back->x, NUMBER(-edge)), MUL(back->gradient, slope));
}

/* The slopes of Sigmoid and of Tanh, from their results. */

static rn_value *sigmoid_slope(rn_backward *back, rn_value *result)
{
    return MUL(result, SUB(NUMBER(1), result));
}

static rn_value *tanh_slope(rn_backward *back, rn_value *result)
{
    return SUB(NUMBER(1), MUL(result, result));
}

static rn_value *sigmoid_share(rn_backward *back)
{
    return MUL(back->gradient, sigmoid_slope(back, back->y));
}

static rn_value *tanh_share(rn_backward *back)
{
    return MUL(back->gradient, tanh_slope(back, back->y));
}

static rn_value *softplus_share(rn_backward *back)
{
    return MUL(back->gradient, APPLY(sigmoid, back->x));
}

static rn_value *softsign_share(rn_backward *back)
{
    rn_value *divisor = ADD(NUMBER(1), APPLY(abs, back->x));
    return DIV(back->gradient, MUL(divisor, divisor));
}

/* For a function that is x times a gate. */
static rn_value *gated_share(rn_backward *back, rn_value *gate, rn_value *gate_slope)
{
    return MUL(back->gradient, ADD(gate, MUL(back->x, gate_slope)));
}

static rn_value *swish_share(rn_backward *back)
{
    rn_value *alpha = NUMBER(alpha_of(back));
    rn_value *gate = APPLY(sigmoid, MUL(back->x, alpha));
    return gated_share(back, gate, MUL(sigmoid_slope(back, gate), alpha));
}

static rn_value *mish_share(rn_backward *back)
{
    rn_value *gate = APPLY(tanh, APPLY(softplus, back->x));
    return gated_share(back, gate, MUL(tanh_slope(back, gate), APPLY(sigmoid, back->x)));
}

static rn_value *gelu_share(rn_backward *back)
{
    const double root_of_two_over_pi = M_2_SQRTPI * M_SQRT1_2;
    const rn_gelu_params *params = back->node->params;
    rn_value *square = MUL(back->x, back->x);

    /* The gate is (1 + curve) / 2, and the curve's slope is a multiple of `rise`. */
    rn_value *curve = NULL;
    rn_value *rise = NULL;
    if (params->approximate == RN_GELU_ERF) {
        curve = APPLY(erf, MUL(back->x, NUMBER(M_SQRT1_2)));
        rise = APPLY(exp, MUL(square, NUMBER(-0.5)));
    } else {
        rn_value *bend = MUL(square, NUMBER(RN_GELU_CUBIC));
        rn_value *bent = MUL(back->x, ADD(NUMBER(1), bend));
        rn_value *bent_slope = ADD(NUMBER(1), MUL(bend, NUMBER(3)));
        curve = APPLY(tanh, MUL(bent, NUMBER(root_of_two_over_pi)));
        rise = MUL(tanh_slope(back, curve), bent_slope);
    }

    rn_value *gate = MUL(ADD(NUMBER(1), curve), NUMBER(0.5));
    return gated_share(back, gate, MUL(rise, NUMBER(root_of_two_over_pi / 2)));
}

const rn_gradient_rule rn_activation_gradients[] = {
    RN_GRADIENT(celu, celu_share),
    RN_GRADIENT(clip, clip_share),
    RN_GRADIENT(elu, elu_share),
    RN_GRADIENT(gelu, gelu_share),
    RN_GRADIENT(hard_sigmoid, hard_sigmoid_share),
    RN_GRADIENT(hard_swish, hard_swish_share),
    RN_GRADIENT(leaky_relu, leaky_relu_share),
    RN_GRADIENT(mish, mish_share),
    RN_GRADIENT(prelu, prelu_share),
    RN_GRADIENT(relu, relu_share),
    RN_GRADIENT(selu, selu_share),
    RN_GRADIENT(sigmoid, sigmoid_share),
    RN_GRADIENT(softplus, softplus_share),
    RN_GRADIENT(softsign, softsign_share),
    RN_GRADIENT(swish, swish_share),
    RN_GRADIENT(tanh, tanh_share),
    RN_GRADIENT(thresholded_relu, thresholded_relu_share),
    {0},
};
