/* Convolutions and pools that differ from ONNX's in their layout, or in where their pads come from.
 */
#include "ops/conv/conv.h"
#include "ops/conv/pool.h"
#include "ops/quant/product.h"
#include "ops/shared/expand.h"

enum {
    LEAST_RANK = 3,
    MOST_INPUTS = RN_QUANT_BIAS + 1,
};

/* The twin, between two Transposes. The layout rule expects to find every window channels-first. */
static rn_value *emit_channels_first(rn_rewrite *rewrite, const void *params)
{
    const rn_node *node = rewrite->root;
    int rank = node->inputs[0]->fact.rank;
    RN_EXPAND_REQUIRE(rewrite, rank >= LEAST_RANK, RN_INVALID_MODEL,
                      "the input must be [batch, spatial axes, channels]");

    rn_value *inputs[MOST_INPUTS] = {
        rn_emit_move_axis(rewrite, node->inputs[0], rank, rank - 1, 1)};
    for (int i = 1; i < node->input_count; i++) {
        inputs[i] = node->inputs[i];
    }

    rn_value *result =
        rn_rewrite_emit(rewrite, rn_twin_of(rewrite), params, inputs, node->input_count);
    return rn_emit_move_axis(rewrite, result, rank, 1, rank - 1);
}

static const rn_attr_spec max_pool_attrs[] = {
    RN_WINDOW_ATTRS,
    RN_ATTR_BOOL(rn_window, ceil_mode, false),
    {0},
};

static rn_value *expand_max_pool(rn_rewrite *rewrite)
{
    return emit_channels_first(rewrite, rewrite->root->params);
}

const rn_op rn_op_nhwc_max_pool = {
    .id = RN_ID(nhwc_max_pool),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "NhwcMaxPool",
    RN_TWIN(max_pool),
    RN_OP_INPUTS({RN_QUANT_BYTES, 0}),
    RN_OP_PARAMS(rn_pool_params, max_pool_attrs),
    .expand = expand_max_pool,
};

static const rn_attr_spec quantized_conv_attrs[] = {
    RN_WINDOW_ATTRS,
    RN_ATTR_INT(rn_conv_params, group, 1),
    RN_ATTR_BOOL(rn_window, channels_last, false),
    {0},
};

static rn_value *expand_quantized_conv(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    rn_conv_params params = *(const rn_conv_params *)node->params;
    if (!params.window.channels_last) {
        return RN_EMIT_LIST(rewrite, qlinear_conv, &params, node->inputs, node->input_count);
    }

    params.window.channels_last = false;
    return emit_channels_first(rewrite, &params);
}

/* clang-format off */
#define SCALE_AND_ZERO {RN_SET(RN_F32), 0}, {RN_QUANT_BYTES, 0}
/* clang-format on */

const rn_op rn_op_microsoft_qlinear_conv = {
    .id = RN_ID(microsoft_qlinear_conv),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "QLinearConv",
    RN_TWIN(qlinear_conv),
    RN_OP_INPUTS({RN_QUANT_BYTES, 0}, SCALE_AND_ZERO, {RN_QUANT_BYTES, 0}, SCALE_AND_ZERO,
                 SCALE_AND_ZERO, {RN_SET(RN_I32), RN_OPTIONAL}),
    RN_OP_PARAMS(rn_conv_params, quantized_conv_attrs),
    .expand = expand_quantized_conv,
};

enum {
    SIGNAL,
    WEIGHTS,
    PADS,
    BIAS,
};

static const rn_attr_spec dynamic_pads_attrs[] = {
    RN_ATTR_CHOICE(rn_window, auto_pad, rn_auto_pad_names),
    RN_ATTR_INT_LIST(rn_window, kernel_shape),
    RN_ATTR_INT_LIST(rn_window, strides),
    RN_ATTR_INT_LIST(rn_window, dilations),
    RN_ATTR_INT_LIST(rn_window, output_padding),
    RN_ATTR_INT(rn_conv_params, group, 1),
    {0},
};

/* A transposed convolution's pads crop its output. One below zero adds places for the bias alone.
 */
static rn_value *expand_dynamic_pads(rn_rewrite *rewrite)
{
    const rn_conv_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;
    int rank = inputs[SIGNAL]->fact.rank;
    if (inputs[PADS] == NULL || params->window.auto_pad != RN_AUTO_PAD_NOTSET ||
        rank < LEAST_RANK) {
        return RN_EMIT(rewrite, conv_transpose, params, inputs[SIGNAL], inputs[WEIGHTS],
                       inputs[BIAS]);
    }

    int64_t from_back[RN_MAX_RANK];
    for (int axis = 2; axis < rank; axis++) {
        from_back[axis - 2] = axis - rank;
    }
    rn_value *spatial_axes = rn_emit_ints(rewrite, from_back, (size_t)rank - 2);

    rn_value *whole = RN_EMIT(rewrite, conv_transpose, params, inputs[SIGNAL], inputs[WEIGHTS]);
    rn_value *cropped = RN_EMIT(rewrite, pad, NULL, whole,
                                RN_EMIT(rewrite, neg, NULL, inputs[PADS]), NULL, spatial_axes);
    if (inputs[BIAS] == NULL) {
        return cropped;
    }
    return rn_emit_add(rewrite, cropped,
                       RN_EMIT(rewrite, unsqueeze, NULL, inputs[BIAS], spatial_axes));
}

const rn_op rn_op_conv_transpose_with_dynamic_pads = {
    .id = RN_ID(conv_transpose_with_dynamic_pads),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "ConvTransposeWithDynamicPads",
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE},
                 {RN_SET(RN_I64), RN_OPTIONAL}, {RN_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}),
    RN_OP_PARAMS(rn_conv_params, dynamic_pads_attrs),
    .expand = expand_dynamic_pads,
};
