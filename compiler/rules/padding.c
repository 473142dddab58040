/* Folds a Pad with zeros into the convolution that follows it. */
#include "compiler/rules/product.h"
#include "ops/movement/pad.h"
#include "runtime/graph/propagate.h"

#include <math.h>

enum {
    PADDED,
    INPUT,
};

/* An absent operand is 0, and one that is not a single constant is NaN. */
static double number_of(const rn_value *value)
{
    if (value == NULL) {
        return 0;
    }
    bool is_known = value->fact.data != NULL && rn_fact_count(&value->fact) == 1;
    return is_known ? rn_fact_real(&value->fact, 0) : NAN;
}

static bool pads_with_zeros(const rn_match *match)
{
    const rn_node *pad = match->values[PADDED]->producer;
    const rn_pad_params *params = pad->params;
    const rn_value *value = pad->inputs[RN_PAD_VALUE];

    const rn_window *window = match->root->params;
    const rn_value *zero = match->root->op->id == RN_ID(integer_conv)
                               ? match->root->inputs[RN_INTEGER_INPUT_ZERO_POINT]
                               : NULL;

    bool is_zero = number_of(value) == number_of(zero);
    bool has_fixed_pads =
        (window->auto_pad == RN_AUTO_PAD_NOTSET || window->auto_pad == RN_AUTO_PAD_VALID) &&
        window->output_shape.count == 0;
    return params->mode == RN_PAD_CONSTANT && is_zero && has_fixed_pads;
}

/* Adds `width` zeros at one end of a tensor's axis. False if the window's pads cannot do that. */
static bool absorb(rn_product *conv, int axis, bool is_end, rn_dim width)
{
    rn_window *window = &conv->params.conv.window;
    int rank = window->pads.count / 2;
    int spatial = axis - rn_window_first_spatial_axis(window);
    int64_t amount = 0;
    if (rn_dim_is(width, 0)) {
        return true;
    }
    if (!rn_dim_get_int(width, &amount) || amount < 0 || amount > INT32_MAX || spatial < 0 ||
        spatial >= rank) {
        return false;
    }

    /* A transposed convolution's pads crop its output, which each input lengthens by a stride. */
    if (conv->op == RN_ID(conv_transpose)) {
        amount *= window->strides.count > 0 ? -window->strides.at[spatial] : -1;
    }

    int64_t *pad = &window->pads.at[is_end ? rank + spatial : spatial];
    *pad += amount;
    return *pad >= 0 && *pad <= INT32_MAX;
}

static rn_status resolve(const rn_rewrite *rewrite, rn_pad_axis axes[RN_MAX_RANK])
{
    rn_infer ctx;
    RN_TRY(rn_node_refresh(rewrite->graph, rewrite->values[PADDED]->producer, rewrite->machine,
                           rewrite->room, &ctx));
    return rn_pad_resolve(&ctx, axes);
}

static rn_value *fold_pad(rn_rewrite *rewrite)
{
    rn_pad_axis axes[RN_MAX_RANK];
    rewrite->status = resolve(rewrite, axes);
    if (rewrite->status != RN_OK) {
        return NULL;
    }

    int rank = rewrite->values[PADDED]->fact.rank;

    rn_product conv = rn_product_copy(rewrite->root);
    conv.inputs[RN_PRODUCT_INPUT] = rewrite->values[INPUT];

    rn_window *window = &conv.params.conv.window;
    if (window->auto_pad == RN_AUTO_PAD_VALID || window->pads.count == 0) {
        window->auto_pad = RN_AUTO_PAD_NOTSET;
        window->pads = (rn_int_list){.count = 2 * (rank - 2), .is_given = true};
    }

    for (int axis = 0; axis < rank; axis++) {
        if (!absorb(&conv, axis, false, axes[axis].before) ||
            !absorb(&conv, axis, true, axes[axis].after)) {
            return NULL;
        }
    }
    return rn_product_emit(rewrite, &conv);
}

#define PAD RN_OP_AS(PADDED, pad, RN_VAR(INPUT), RN_REST)

const rn_rule rn_padding_rules[] = {
    {
        .name = "pad-into-conv",
        .pattern = RN_EITHER(RN_OP(conv, PAD, RN_REST), RN_OP(conv_transpose, PAD, RN_REST),
                             RN_OP(integer_conv, PAD, RN_REST)),
        .where = pads_with_zeros,
        .build = fold_pad,
    },
    {0},
};
