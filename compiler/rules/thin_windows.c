/* Rules for windows with so few channels that the channels-last kernels would leave lanes idle. */
#include "compiler/rules/emit.h"
#include "compiler/rules/product.h"
#include "compiler/rules/rules.h"
#include "ops/conv/pool.h"
#include "ops/kernels/planes.h"
#include "ops/shared/params.h"

enum {
    IMAGE_RANK = 4,
    HEIGHT = 0,
    WIDTH = 1,
};

static int64_t lanes_of(const rn_rewrite *rewrite)
{
    return (int64_t)rewrite->machine->kernels->lanes;
}

/* How many outputs each input channel has, if every group has just one input. Otherwise 0. */
static int64_t depth_multiplier(const rn_node *conv)
{
    int64_t groups = ((const rn_conv_params *)conv->params)->group;
    const rn_fact *weights = &conv->inputs[1]->fact;
    bool is_depthwise = groups > 1 && rn_fact_is_fixed(weights) && weights->rank > 2 &&
                        rn_dim_is(weights->shape[1], 1);
    return is_depthwise ? weights->shape[0].constant / groups : 0;
}

/* With each input channel repeated, it is an ordinary depthwise convolution. */
static rn_value *repeat_channels(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    rn_conv_params params = *(const rn_conv_params *)node->params;
    int64_t multiplier = depth_multiplier(node);
    if (multiplier < 2 || multiplier >= lanes_of(rewrite) || params.window.channels_last ||
        node->inputs[0]->fact.dtype != RN_F32 || params.group > RN_LONGEST_EMITTED_ROW) {
        return NULL;
    }
    params.group *= multiplier;

    void *data = NULL;
    rn_value *sources = rn_rewrite_constant(rewrite, RN_I64, &params.group, 1, &data);
    for (int64_t i = 0; sources != NULL && i < params.group; i++) {
        ((int64_t *)data)[i] = i / multiplier;
    }

    rn_value *inputs[RN_INTEGER_INPUT_COUNT] = {
        RN_EMIT(rewrite, gather, &(rn_gather_params){.axis = 1}, node->inputs[0], sources)};
    for (int i = 1; i < node->input_count; i++) {
        inputs[i] = node->inputs[i];
    }
    return rn_rewrite_emit(rewrite, node->op, &params, inputs, node->input_count);
}

/* Keeps one axis's entries of a list for two axes. Pads have two each, and a default has none. */
static void keep_axis(rn_int_list *list, int axis)
{
    rn_int_list kept = {.count = list->count / 2, .is_given = list->is_given};
    for (int i = 0; i < kept.count; i++) {
        kept.at[i] = list->at[2 * i + axis];
    }
    *list = kept;
}

/* Pools the last axis of [planes, lines, length] as the root pools `axis`, and turns the planes. */
static rn_value *pool_and_turn(rn_rewrite *rewrite, rn_value *planes, int axis)
{
    rn_pool_params params = *(const rn_pool_params *)rewrite->root->params;
    keep_axis(&params.window.kernel_shape, axis);
    keep_axis(&params.window.strides, axis);
    keep_axis(&params.window.dilations, axis);
    keep_axis(&params.window.pads, axis);

    rn_value *pooled = RN_EMIT(rewrite, max_pool, &params, planes);
    return rn_emit_transpose(rewrite, pooled, &(rn_permutation){.rank = 3, .at = {0, 2, 1}});
}

/* An image of one channel is a plane in either layout. */
static bool has_kernel_for_planes(const rn_node *pool)
{
    const rn_window *window = pool->params;
    rn_taps taps;
    return rn_dim_is(pool->inputs[0]->fact.shape[1], 1) &&
           rn_window_taps(window, IMAGE_RANK - 2, NULL, &taps) == RN_OK && rn_planes_take(&taps) &&
           rn_list_holds_only(&window->dilations, 1);
}

/* A maximum can be taken one axis at a time, with the other axis in the place of the channels. */
static rn_value *separate_axes(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    const rn_fact *image = &node->inputs[0]->fact;
    bool has_indices = node->output_count > 1 && node->outputs[1] != NULL;
    if (image->rank != IMAGE_RANK || image->dtype != RN_F32 || has_indices ||
        ((const rn_window *)node->params)->channels_last || rewrite->is_for_streams ||
        !rn_dim_is_int(image->shape[1]) || image->shape[1].constant >= lanes_of(rewrite) / 2 ||
        has_kernel_for_planes(node)) {
        return NULL;
    }

    rn_dim shape[] = {rn_dim_mul(rewrite->dims, image->shape[0], image->shape[1]), image->shape[2],
                      image->shape[3]};
    rn_value *planes = rn_emit_reshape(rewrite, node->inputs[0], shape, RN_COUNT_OF(shape));
    planes = pool_and_turn(rewrite, pool_and_turn(rewrite, planes, WIDTH), HEIGHT);
    return rn_emit_reshape(rewrite, planes, node->outputs[0]->fact.shape, IMAGE_RANK);
}

const rn_rule rn_depth_multiplier_rules[] = {
    {
        .name = "depth-multiplier-to-repeated-channels",
        .pattern = RN_OP(conv, RN_REST),
        .build = repeat_channels,
    },
    {0},
};

const rn_rule rn_thin_pool_rules[] = {
    {
        .name = "thin-max-pool-by-axes",
        .pattern = RN_OP(max_pool, RN_REST),
        .build = separate_axes,
    },
    {0},
};
