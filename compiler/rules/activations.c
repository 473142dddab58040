/* Rules that recognize the activations which exporters write out in arithmetic. */
#include "compiler/rules/rules.h"
#include "ops/elementwise/params.h"

#include <math.h>

enum {
    X,
    SLOPE,
    GATE,
};

#define TIMES(left, right) RN_OP(mul, left, right)
#define PLUS(left, right) RN_OP(add, left, right)
#define OVER(operand, divisor) \
    RN_EITHER(RN_OP(div, operand, RN_NUMBER(divisor)), TIMES(operand, RN_NUMBER(1.0 / (divisor))))

/* x gate / divisor, wherever the division stands. */
#define GATED(gate, divisor)                                                                \
    RN_EITHER(OVER(TIMES(RN_VAR(X), gate), divisor), TIMES(OVER(RN_VAR(X), divisor), gate), \
              TIMES(RN_VAR(X), OVER(gate, divisor)))

/* 1 + erf(x / sqrt 2). TensorFlow writes it as erfc(-x / sqrt 2). */
RN_NAMED_PATTERN(erf_gate, PLUS(RN_OP(erf, OVER(RN_VAR(X), M_SQRT2)), RN_NUMBER(1)),
                 RN_OP(sub, RN_NUMBER(1), RN_OP(erf, OVER(RN_OP(neg, RN_VAR(X)), M_SQRT2))));

RN_NAMED_PATTERN(x_squared, TIMES(RN_VAR(X), RN_VAR(X)));

RN_NAMED_PATTERN(quadratic_term, TIMES(RN_NUMBER(RN_GELU_CUBIC), &x_squared),
                 TIMES(TIMES(RN_NUMBER(RN_GELU_CUBIC), RN_VAR(X)), RN_VAR(X)));

RN_NAMED_PATTERN(cubic_term, TIMES(RN_NUMBER(RN_GELU_CUBIC), RN_OP(pow, RN_VAR(X), RN_NUMBER(3))),
                 TIMES(RN_NUMBER(RN_GELU_CUBIC), TIMES(&x_squared, RN_VAR(X))),
                 TIMES(&quadratic_term, RN_VAR(X)));

#define ROOT_OF_TWO_OVER_PI RN_NUMBER(M_2_SQRTPI / M_SQRT2)

/* sqrt(2 / pi) (x + c x^3), as that or with x taken out. */
RN_NAMED_PATTERN(bent_x, TIMES(ROOT_OF_TWO_OVER_PI, PLUS(RN_VAR(X), &cubic_term)),
                 TIMES(TIMES(ROOT_OF_TWO_OVER_PI, RN_VAR(X)), PLUS(RN_NUMBER(1), &quadratic_term)));

RN_NAMED_PATTERN(tanh_gate, PLUS(RN_OP(tanh, &bent_x), RN_NUMBER(1)));

/* relu6(x + 3). */
RN_NAMED_PATTERN(hard_gate, RN_OP(clip, PLUS(RN_VAR(X), RN_NUMBER(3)), RN_NUMBER(0), RN_NUMBER(6)));

/* Constants are matched, and attributes held, only to single precision. */
static bool is_single_or_less(const rn_match *match)
{
    return rn_dtype_wide(match->values[X]->fact.dtype) == RN_F32;
}

static rn_value *make_gelu_erf(rn_rewrite *rewrite)
{
    return RN_EMIT(rewrite, gelu, &(rn_gelu_params){RN_GELU_ERF}, rewrite->values[X]);
}

static rn_value *make_gelu_tanh(rn_rewrite *rewrite)
{
    return RN_EMIT(rewrite, gelu, &(rn_gelu_params){RN_GELU_TANH}, rewrite->values[X]);
}

static bool has_one_slope(const rn_match *match)
{
    const rn_value *slope = match->values[SLOPE];
    return slope == NULL || (rn_fact_count(&slope->fact) == 1 && is_single_or_less(match));
}

static rn_value *make_swish(rn_rewrite *rewrite)
{
    const rn_value *slope = rewrite->values[SLOPE];
    rn_activation_params params = {.alpha = slope ? (float)rn_fact_real(&slope->fact, 0) : 1.0f};
    return RN_EMIT(rewrite, swish, &params, rewrite->values[X]);
}

static rn_value *make_mish(rn_rewrite *rewrite)
{
    return RN_EMIT(rewrite, mish, NULL, rewrite->values[X]);
}

static rn_value *make_hard_sigmoid(rn_rewrite *rewrite)
{
    return RN_EMIT(rewrite, hard_sigmoid, &rn_hard_swish_line, rewrite->values[X]);
}

/* Paddle writes a sixth with seven digits. */
static bool has_hard_swish_gate(const rn_match *match)
{
    const float precision = 1e-7f;
    if (match->values[GATE] == NULL) {
        return is_single_or_less(match);
    }

    const rn_activation_params *line = match->values[GATE]->producer->params;
    return fabsf(line->alpha - rn_hard_swish_line.alpha) < precision &&
           line->beta == rn_hard_swish_line.beta && is_single_or_less(match);
}

static rn_value *make_hard_swish(rn_rewrite *rewrite)
{
    return RN_EMIT(rewrite, hard_swish, NULL, rewrite->values[X]);
}

const rn_rule rn_activation_rules[] = {
    {
        .name = "gelu-erf",
        .pattern = GATED(&erf_gate, 2),
        .where = is_single_or_less,
        .build = make_gelu_erf,
        .changes_rounding = true,
    },
    {
        .name = "gelu-tanh",
        .pattern = GATED(&tanh_gate, 2),
        .where = is_single_or_less,
        .build = make_gelu_tanh,
        .changes_rounding = true,
    },
    {
        .name = "swish",
        .pattern = TIMES(RN_VAR(X),
                         RN_OP(sigmoid, RN_EITHER(RN_VAR(X), TIMES(RN_VAR(X), RN_CONST(SLOPE))))),
        .where = has_one_slope,
        .build = make_swish,
        .changes_rounding = true,
    },
    {
        .name = "mish",
        .pattern = TIMES(RN_VAR(X), RN_OP(tanh, RN_OP(softplus, RN_VAR(X)))),
        .build = make_mish,
        .changes_rounding = true,
    },
    {
        .name = "hard-sigmoid",
        .pattern = OVER(&hard_gate, 6),
        .where = is_single_or_less,
        .build = make_hard_sigmoid,
        .changes_rounding = true,
    },
    {
        .name = "hard-swish",
        .pattern = RN_EITHER(TIMES(RN_VAR(X), RN_OP_AS(GATE, hard_sigmoid, RN_VAR(X))),
                             GATED(&hard_gate, 6)),
        .where = has_hard_swish_gate,
        .build = make_hard_swish,
        .changes_rounding = true,
    },
    {0},
};
