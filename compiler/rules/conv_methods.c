/*
 * Chooses among the methods of convolution. Streams keep the direct one: their bits must not depend
 * on where chunks, and so tiles, begin, and their chunks are small enough for the cache.
 */
#include "compiler/analysis/exactness.h"
#include "compiler/rules/product.h"
#include "generated/chosen_operators.h"
#include "ops/conv/pair.h"
#include "ops/kernels/conv_pair.h"
#include "ops/kernels/integer_winograd.h"

#include <string.h>

enum {
    WEIGHTS,
    MIDDLE,
};

enum {
    /*
     * What a size that is known only at run time is taken to be: long enough to hide the weights.
     */
    USUAL_SIZE = 256,

    /* More than any kernel has taps, so that a filter which leaves out a tap counts as sparse. */
    WEIGHTS_PER_ZERO = 32,
};

static int64_t usual_size(rn_dim size)
{
    return rn_dim_is_int(size) ? size.constant : USUAL_SIZE;
}

static size_t count_zeros(const char *weights, size_t count)
{
    size_t zeros = 0;
    for (size_t i = 0; i < count; i++) {
        float weight = 0;
        memcpy(&weight, weights + i * sizeof weight, sizeof weight);
        zeros += weight == 0;
    }
    return zeros;
}

/*
 * Winograd's method spoils the exact sums of filters that were written by hand. And its guard takes
 * an output to read its whole window, which a masked or sparse filter does not.
 */
static bool filters_suit_winograd(const rn_fact *weights, size_t filters)
{
    size_t depth = (size_t)rn_fact_count(weights) / filters;
    bool are_trained = false;

    for (size_t first = 0; first < filters * depth; first += depth) {
        size_t zeros = count_zeros((const char *)weights->data + first * sizeof(float), depth);
        if (zeros < depth && zeros > depth / WEIGHTS_PER_ZERO) {
            return false;
        }
        are_trained = are_trained || rn_weights_look_trained(weights, (int64_t)first);
    }
    return are_trained;
}

/* The shape of the root, and the usual sizes of its output. */
static bool describe_root(const rn_rewrite *rewrite, rn_conv_shape *shape, int64_t *sizes)
{
    const rn_node *conv = rewrite->root;
    if (rn_conv_describe(conv->op, conv->params, &rewrite->values[WEIGHTS]->fact, shape) != RN_OK) {
        return false;
    }

    int first_axis = rn_window_first_spatial_axis(conv->params);
    for (int axis = 0; axis < shape->taps.rank; axis++) {
        sizes[axis] = usual_size(conv->outputs[0]->fact.shape[first_axis + axis]);
    }
    return true;
}

static rn_value *choose_form(rn_rewrite *rewrite)
{
    rn_product conv = rn_product_copy(rewrite->root);
    rn_conv_params *params = &conv.params.conv;
    const rn_fact *weights = &rewrite->values[WEIGHTS]->fact;

    rn_conv_shape shape;
    int64_t sizes[RN_MAX_WINDOW_RANK];
    if (weights->dtype != RN_F32 || rn_winograd_is_chosen(&params->winograd) ||
        !describe_root(rewrite, &shape, sizes)) {
        return NULL;
    }

    params->winograd = rn_winograd_choose(&shape, sizes);
    bool pays = rn_winograd_is_chosen(&params->winograd);
    return pays && filters_suit_winograd(weights, shape.out_channels)
               ? rn_product_emit(rewrite, &conv)
               : NULL;
}

static rn_value *choose_integer_form(rn_rewrite *rewrite)
{
    rn_product conv = rn_product_copy(rewrite->root);
    rn_conv_shape shape;
    int64_t sizes[RN_MAX_WINDOW_RANK];
    if (!RN_HAS(integer_conv) || conv.params.integer.prefers_winograd ||
        !describe_root(rewrite, &shape, sizes) ||
        !rn_integer_winograd_pays(rewrite->machine->kernels, &shape, sizes)) {
        return NULL;
    }

    conv.params.integer.prefers_winograd = true;
    return rn_product_emit(rewrite, &conv);
}

static bool can_be_paired(const rn_node *conv)
{
    const rn_conv_params *params = conv->params;
    return params->window.channels_last && !rn_winograd_is_chosen(&params->winograd) &&
           conv->inputs[RN_PRODUCT_RESIDUAL] == NULL &&
           conv->inputs[RN_PRODUCT_WEIGHTS]->fact.dtype == RN_F32;
}

/* A depthwise convolution does too little with each input to hide fetching it from a far cache. */
static rn_value *pair_with_depthwise(rn_rewrite *rewrite)
{
    const rn_node *second = rewrite->root;
    const rn_node *first = rewrite->values[MIDDLE]->producer;
    const rn_fact *middle = &rewrite->values[MIDDLE]->fact;
    rn_conv_pair_params params = {
        {*(const rn_conv_params *)first->params, *(const rn_conv_params *)second->params}};

    rn_conv_shape shape;
    if (rn_machine_wants_blas(rewrite->machine) || !can_be_paired(first) ||
        !can_be_paired(second) ||
        rn_conv_describe(second->op, second->params, &rewrite->values[WEIGHTS]->fact, &shape) !=
            RN_OK ||
        !rn_conv_is_depthwise(&shape)) {
        return NULL;
    }

    size_t size = shape.in_channels * sizeof(float);
    for (int axis = 1; axis <= shape.taps.rank; axis++) {
        size = rn_size_mul(size, (size_t)usual_size(middle->shape[axis]));
    }
    if (size <= RN_PAIR_LEAST_BYTES) {
        return NULL;
    }

    return RN_EMIT(rewrite, conv_pair, &params, first->inputs[RN_PRODUCT_INPUT],
                   first->inputs[RN_PRODUCT_WEIGHTS], first->inputs[RN_PRODUCT_BIAS],
                   second->inputs[RN_PRODUCT_WEIGHTS], second->inputs[RN_PRODUCT_BIAS]);
}

const rn_rule rn_conv_method_rules[] = {
    {
        .name = "winograd",
        .pattern = RN_OP(conv, RN_ANY, RN_CONST(WEIGHTS), RN_REST),
        .build = choose_form,
        .changes_rounding = true,
        .cannot_stream = true,
    },
    {
        .name = "integer-winograd",
        .pattern = RN_OP(integer_conv, RN_ANY, RN_CONST(WEIGHTS), RN_REST),
        .build = choose_integer_form,
        .cannot_stream = true,
    },
    {
        .name = "pair-with-depthwise",
        .pattern = RN_OP(conv, RN_OP_AS(MIDDLE, conv, RN_ANY, RN_CONST(RN_NO_SLOT), RN_REST),
                         RN_CONST(WEIGHTS), RN_REST),
        .build = pair_with_depthwise,
        .cannot_stream = true,
    },
    {0},
};
