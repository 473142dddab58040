/*
 * Lets nodes that only move or pick elements work on bytes. The Quantize after them rises until it
 * meets the Dequantize before them, where the two become a table, or nothing.
 */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/movement/pad.h"
#include "ops/movement/resize.h"
#include "ops/quant/bytes.h"

enum {
    MOVED,
    DEQUANTIZED,
    BYTES,
};

enum {
    /* How far back a Dequantize is looked for. */
    MOST_MOVES = 8
};

static const rn_op_id moving_ops[] = {
    RN_ID(concat),         RN_ID(depth_to_space),
    RN_ID(expand),         RN_ID(flatten),
    RN_ID(gather),         RN_ID(pad),
    RN_ID(reshape),        RN_ID(slice),
    RN_ID(space_to_depth), RN_ID(squeeze),
    RN_ID(tile),           RN_ID(transpose),
    RN_ID(unsqueeze),      RN_NO_ID,
};

/* Whether it gives the same if its elements are rounded to rising levels first. */
static bool commutes_with_rounding(const rn_node *node)
{
    if (node->op->id == RN_ID(resize)) {
        const rn_resize_params *params = node->params;
        return params->mode == RN_RESIZE_NEAREST &&
               params->coordinate_transformation_mode != RN_RESIZE_TF_CROP_AND_RESIZE;
    }
    if (node->op->id == RN_ID(max_pool)) {
        return node->output_count == 1 || node->outputs[1] == NULL;
    }
    return rn_op_is_among(node->op, moving_ops);
}

static int moved_input_count(const rn_node *node)
{
    return node->op->id == RN_ID(concat) ? node->input_count : 1;
}

static bool comes_from_bytes(const rn_value *value)
{
    for (int i = 0; i < MOST_MOVES && value->producer != NULL; i++) {
        const rn_node *node = value->producer;
        if (!commutes_with_rounding(node) || value->use_count > 1) {
            return node->op->id == RN_ID(dequantize);
        }
        value = node->inputs[0];
    }
    return false;
}

static bool moves_dequantized_bytes(const rn_match *match)
{
    const rn_node *node = match->values[MOVED]->producer;
    if (!commutes_with_rounding(node) ||
        ((const rn_quantization *)match->root->params)->scale < 0) {
        return false;
    }

    for (int i = 0; i < moved_input_count(node); i++) {
        if (comes_from_bytes(node->inputs[i])) {
            return true;
        }
    }
    return false;
}

static rn_value *quantize_before_moving(rn_rewrite *rewrite)
{
    const rn_quantization *quantization = rewrite->root->params;
    const rn_node *node = rewrite->values[MOVED]->producer;
    rn_value **inputs = rn_new_input_list(rewrite, node->input_count);
    if (inputs == NULL) {
        return NULL;
    }

    for (int i = 0; i < node->input_count; i++) {
        inputs[i] = node->inputs[i];
        bool is_filler = node->op->id == RN_ID(pad) && i == RN_PAD_VALUE;
        if (is_filler && inputs[i] == NULL) {
            inputs[i] = rn_rewrite_scalar(rewrite, RN_F32, 0);
        }
        if (is_filler || i < moved_input_count(node)) {
            inputs[i] = RN_EMIT(rewrite, quantize, quantization, inputs[i]);
        }
    }
    return rn_rewrite_emit(rewrite, node->op, node->params, inputs, node->input_count);
}

/* Each piece may be quantized in a way of its own, so here the Dequantize sinks instead. */
static rn_value *split_before_dequantizing(rn_rewrite *rewrite)
{
    const rn_node *old = rewrite->root;
    const rn_quantization *quantization = rewrite->values[DEQUANTIZED]->producer->params;
    rn_value *inputs[] = {rewrite->values[BYTES], old->inputs[1]};

    rn_node_spec spec = {old->op, old->params, inputs, RN_COUNT_OF(inputs),
                         .output_count = old->output_count};
    const rn_node *split = rn_rewrite_emit_node(rewrite, &spec);
    if (split == NULL) {
        return NULL;
    }

    for (int i = 1; i < old->output_count; i++) {
        rn_rewrite_replace(rewrite, old->outputs[i],
                           RN_EMIT(rewrite, dequantize, quantization, split->outputs[i]));
    }
    return RN_EMIT(rewrite, dequantize, quantization, split->outputs[0]);
}

const rn_rule rn_byte_movement_rules[] = {
    {
        .name = "quantize-before-moving",
        .pattern = RN_OP(quantize, RN_ANY_OP_AS(MOVED, RN_REST)),
        .where = moves_dequantized_bytes,
        .build = quantize_before_moving,
    },
    {
        .name = "split-before-dequantizing",
        .pattern = RN_OP(split, RN_SHARED_OP_AS(DEQUANTIZED, dequantize, RN_VAR(BYTES)), RN_REST),
        .build = split_before_dequantizing,
    },
    {0},
};
