/* Rules that take away elementwise work that changes nothing, or give it one form. */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/elementwise/params.h"
#include "ops/movement/constant_of_shape.h"

#include <float.h>
#include <string.h>

enum {
    X,
    Y,
    CONSTANT,
    INNER,
};

/* Whether a constant has elements, all with the same bits. */
static bool is_uniform(const rn_fact *constant)
{
    int64_t count = rn_fact_count(constant);
    size_t size = rn_dtype_size(constant->dtype);
    const char *data = constant->data;
    return count > 0 && memcmp(data, data + size, (size_t)(count - 1) * size) == 0;
}

/* Whether the constant is `number` throughout, and X is not broadcast to fit it. */
static bool meets(const rn_match *match, double number)
{
    const rn_fact *constant = &match->values[CONSTANT]->fact;
    return rn_fact_same_shape(&match->values[X]->fact, &match->root->outputs[0]->fact) &&
           is_uniform(constant) && rn_fact_real(constant, 0) == number;
}

static bool meets_zero(const rn_match *match)
{
    return meets(match, 0);
}

static bool meets_one(const rn_match *match)
{
    return meets(match, 1);
}

static bool meets_two(const rn_match *match)
{
    return meets(match, 2);
}

/* What zeros_like becomes when sizes vary, so that it cannot be folded. */
static bool meets_filled_zeros(const rn_match *match)
{
    const rn_constant_of_shape_params *fill = match->values[INNER]->producer->params;
    return rn_fact_same_shape(&match->values[X]->fact, &match->root->outputs[0]->fact) &&
           (fill->value == NULL || rn_tensor_real(fill->value->tensor, 0) == 0);
}

static rn_value *square_x(rn_rewrite *rewrite)
{
    return RN_EMIT(rewrite, mul, NULL, rewrite->values[X], rewrite->values[X]);
}

static rn_value *add_x_and_y(rn_rewrite *rewrite)
{
    return RN_EMIT(rewrite, add, NULL, rewrite->values[X], rewrite->values[Y]);
}

static rn_value *take_chosen_side(rn_rewrite *rewrite)
{
    const rn_fact *condition = &rewrite->values[CONSTANT]->fact;
    if (!is_uniform(condition)) {
        return NULL;
    }

    rn_value *chosen = rewrite->values[rn_fact_int(condition, 0) != 0 ? X : Y];
    return rn_fact_same_shape(&chosen->fact, &rewrite->root->outputs[0]->fact) ? chosen : NULL;
}

static bool keeps_dtype(const rn_match *match)
{
    return match->values[X]->fact.dtype == match->root->outputs[0]->fact.dtype;
}

/* How many binary digits a dtype has for a whole number's size. */
static int exact_digits(rn_dtype dtype)
{
    const rn_dtype_traits *traits = rn_dtype_traits_of(dtype);

    switch (traits->number_class) {
    case RN_CLASS_FLOAT:
        if (traits->format != NULL) {
            return traits->format->mantissa_bits + (traits->format->kind != RN_MINIFLOAT_POWER);
        }
        return dtype == RN_F64 ? DBL_MANT_DIG : FLT_MANT_DIG;
    case RN_CLASS_BOOL:
        return 1;
    default:
        return rn_dtype_bits(dtype) - (traits->number_class == RN_CLASS_SIGNED);
    }
}

static bool first_cast_is_lossless(const rn_match *match)
{
    rn_dtype from = match->values[X]->fact.dtype;
    rn_dtype to = match->values[INNER]->fact.dtype;
    if (from == RN_STRING || to == RN_STRING || match->root->outputs[0]->fact.dtype == RN_STRING) {
        return false;
    }
    if (rn_dtype_is_float(from)) {
        /* A Cast back to float8e5m2 saturates its infinities, whereas one from it would not. */
        return from != RN_F8E5M2 && (to == RN_F64 || to == rn_dtype_wide(from));
    }

    bool loses_sign = rn_dtype_traits_of(from)->number_class == RN_CLASS_SIGNED &&
                      (to == RN_BOOL || rn_dtype_traits_of(to)->number_class == RN_CLASS_UNSIGNED);
    return !loses_sign && exact_digits(from) <= exact_digits(to);
}

static rn_value *cast_x(rn_rewrite *rewrite)
{
    rn_cast_params params = *(const rn_cast_params *)rewrite->root->params;
    params.to = rewrite->root->outputs[0]->fact.dtype;
    return RN_EMIT(rewrite, cast, &params, rewrite->values[X]);
}

/* Whether, with `stand_in` as input `index`, some input has the size of an axis of the output. */
static bool is_spanned(const rn_node *node, int index, const rn_fact *stand_in, int back)
{
    const rn_fact *output = &node->outputs[0]->fact;

    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i] == NULL) {
            continue;
        }

        const rn_fact *input = i == index ? stand_in : &node->inputs[i]->fact;
        if (input->rank >= back &&
            rn_dim_same(input->shape[input->rank - back], output->shape[output->rank - back])) {
            return true;
        }
    }
    return false;
}

/* The index of an input that is an Expand which the node could do without, or -1. */
static int needless_expand(const rn_node *node)
{
    for (int i = 0; i < node->input_count; i++) {
        const rn_node *expand = node->inputs[i] != NULL ? node->inputs[i]->producer : NULL;
        bool is_needless = expand != NULL && expand->op->id == RN_ID(expand) &&
                           expand->inputs[0]->fact.rank != RN_RANK_UNKNOWN;

        for (int back = 1; is_needless && back <= node->outputs[0]->fact.rank; back++) {
            is_needless = is_spanned(node, i, &expand->inputs[0]->fact, back);
        }
        if (is_needless) {
            return i;
        }
    }
    return -1;
}

static bool has_needless_expand(const rn_match *match)
{
    return (match->root->op->flags & RN_OP_ELEMENTWISE) != 0 && needless_expand(match->root) >= 0;
}

static rn_value *skip_expand(rn_rewrite *rewrite)
{
    const rn_node *root = rewrite->root;
    rn_value **inputs = rn_new_input_list(rewrite, root->input_count);
    if (inputs == NULL) {
        return NULL;
    }
    memcpy(inputs, root->inputs, (size_t)root->input_count * sizeof *inputs);

    int index = needless_expand(root);
    inputs[index] = inputs[index]->producer->inputs[0];
    return rn_rewrite_emit(rewrite, root->op, root->params, inputs, root->input_count);
}

#define WITH_CONSTANT(name) RN_OP(name, RN_VAR(X), RN_CONST(CONSTANT))

const rn_rule rn_arithmetic_rules[] = {
    {
        .name = "add-zero",
        .pattern = RN_EITHER(WITH_CONSTANT(add), WITH_CONSTANT(sub)),
        .where = meets_zero,
        .build = rn_keep_first_slot,
    },
    {
        .name = "add-filled-zeros",
        .pattern = RN_OP(add, RN_VAR(X), RN_SHARED_OP_AS(INNER, constant_of_shape, RN_ANY)),
        .where = meets_filled_zeros,
        .build = rn_keep_first_slot,
    },
    {
        .name = "scale-by-one",
        .pattern = RN_EITHER(WITH_CONSTANT(mul), WITH_CONSTANT(div), WITH_CONSTANT(pow)),
        .where = meets_one,
        .build = rn_keep_first_slot,
    },
    {
        .name = "square-to-mul",
        .pattern = WITH_CONSTANT(pow),
        .where = meets_two,
        .build = square_x,
    },
    {
        .name = "sum-to-add",
        .pattern = RN_OP(sum, RN_VAR(X), RN_VAR(Y)),
        .build = add_x_and_y,
    },
    {
        .name = "uniform-where",
        .pattern = RN_OP(where, RN_CONST(CONSTANT), RN_VAR(X), RN_VAR(Y)),
        .build = take_chosen_side,
    },
    {
        .name = "cast-to-same",
        .pattern = RN_OP(cast, RN_VAR(X)),
        .where = keeps_dtype,
        .build = rn_keep_first_slot,
    },
    {
        .name = "cast-of-cast",
        .pattern = RN_OP(cast, RN_SHARED_OP_AS(INNER, cast, RN_VAR(X))),
        .where = first_cast_is_lossless,
        .build = cast_x,
    },
    {
        .name = "needless-expand",
        .pattern = RN_ANY_OP_AS(RN_NO_SLOT, RN_REST),
        .where = has_needless_expand,
        .build = skip_expand,
    },
    {0},
};

const rn_rule rn_cast_lowering_rules[] = {
    {
        .name = "cast-like-to-cast",
        .pattern = RN_OP(cast_like, RN_VAR(X), RN_ANY),
        .build = cast_x,
    },
    {0},
};
