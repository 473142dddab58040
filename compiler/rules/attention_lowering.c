/* Lowers the usual cases of ONNX's Attention and FlexAttention to the fused operator. */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/attention/fused.h"
#include "ops/attention/plain.h"
#include "ops/movement/concat.h"
#include "ops/shared/expand.h"

#include <math.h>

static rn_value *optional_input(const rn_node *node, int index)
{
    return index < node->input_count ? node->inputs[index] : NULL;
}

static rn_value *used_output(const rn_node *node, int index)
{
    rn_value *output = index < node->output_count ? node->outputs[index] : NULL;
    return output != NULL && output->uses != NULL ? output : NULL;
}

/* Counts from the back, where the tokens are the second axis in either layout. */
static rn_dim size_from_back(const rn_value *value, int back)
{
    return value->fact.shape[value->fact.rank - back];
}

/* ONNX lines up the first query with the first new key, and the kernel the last with the last. */
static bool is_square(const rn_node *node)
{
    return rn_dim_same(size_from_back(node->inputs[RN_PLAIN_QUERY], 2),
                       size_from_back(node->inputs[RN_PLAIN_KEY], 2));
}

static bool fits_fused(const rn_match *match)
{
    const rn_node *node = match->root;
    const rn_plain_params *params = node->params;
    for (int i = 0; i < RN_PLAIN_MASK; i++) {
        if (rn_dtype_wide(node->inputs[i]->fact.dtype) != RN_F32 ||
            !rn_dim_is_int(size_from_back(node->inputs[i], 1))) {
            return false;
        }
    }

    return (is_square(node) || !params->is_causal) && params->softmax_precision != RN_F64 &&
           node->body_count == 0 && optional_input(node, RN_PLAIN_KEY_COUNTS) == NULL &&
           used_output(node, RN_PLAIN_SCORES) == NULL;
}

static rn_attention_operand describe_operand(const rn_node *node, int index)
{
    const rn_plain_params *params = node->params;
    if (node->inputs[index]->fact.rank == 4) {
        return (rn_attention_operand){0};
    }

    int64_t heads = index == RN_PLAIN_QUERY ? params->q_num_heads : params->kv_num_heads;
    return (rn_attention_operand){true, .heads = heads,
                                  .size = size_from_back(node->inputs[index], 1).constant / heads};
}

/* The keys or the values. Where there is a cache, they take its layout and join it. */
static rn_value *emit_present(rn_rewrite *rewrite, int index, rn_attention_operand *operand)
{
    rn_value *present = rewrite->root->inputs[index];
    rn_value *past = optional_input(rewrite->root, RN_PLAIN_PAST_KEY + index - RN_PLAIN_KEY);
    rn_value *output = used_output(rewrite->root, RN_PLAIN_PRESENT_KEY + index - RN_PLAIN_KEY);

    if (operand->is_token_major && (past != NULL || output != NULL)) {
        const rn_dim *sizes = present->fact.shape;
        rn_dim parted[] = {sizes[0], sizes[1], rn_dim_int(operand->heads),
                           rn_dim_int(operand->size)};
        present = rn_emit_transpose(rewrite, rn_emit_reshape(rewrite, present, parted, 4),
                                    &(rn_permutation){4, {0, 2, 1, 3}});
        *operand = (rn_attention_operand){0};
    }
    if (past != NULL) {
        present = RN_EMIT(rewrite, concat, &(rn_concat_params){.axis = 2}, past, present);
    }

    rn_rewrite_replace(rewrite, output, present);
    return present;
}

/* A mask with fewer columns than there are keys hides the rest. */
static rn_value *emit_mask(rn_rewrite *rewrite, rn_dim keys)
{
    rn_value *mask = optional_input(rewrite->root, RN_PLAIN_MASK);
    if (mask == NULL) {
        return NULL;
    }

    rn_dtype dtype = mask->fact.dtype == RN_BOOL ? RN_BOOL : RN_F32;
    rn_dim columns = mask->fact.rank > 0 ? size_from_back(mask, 1) : keys;
    mask = rn_emit_rounding_cast(rewrite, mask, dtype);
    if (((const rn_plain_params *)rewrite->root->params)->broadcasts_mask ||
        rn_dim_same(columns, keys)) {
        return mask;
    }

    rn_dim pads[] = {
        rn_dim_int(0),
        rn_dim_max(rewrite->dims, rn_dim_sub(rewrite->dims, keys, columns), rn_dim_int(0))};
    rn_value *hidden = rn_rewrite_scalar(rewrite, dtype, dtype == RN_BOOL ? 0 : -INFINITY);
    return RN_EMIT(rewrite, pad, NULL, mask, rn_rewrite_dims(rewrite, pads, 2), hidden,
                   rn_emit_axes(rewrite, (int[]){-1}, 1));
}

/* Hides the keys that are further than `reach` from a query: after it, or for -1 before it. */
static rn_value *hide_far_keys(rn_rewrite *rewrite, rn_value *mask, rn_value *key, int direction,
                               int64_t reach)
{
    const rn_node *node = rewrite->root;
    rn_value *past = optional_input(node, RN_PLAIN_PAST_KEY);
    int token_axis = node->inputs[RN_PLAIN_QUERY]->fact.rank - 2;

    rn_value *queries = rn_emit_places(rewrite, node->inputs[RN_PLAIN_QUERY], token_axis);
    if (past != NULL) {
        queries = rn_emit_add(rewrite, queries, rn_emit_size(rewrite, past, 2));
    }

    rn_value *ahead = RN_EMIT(rewrite, sub, NULL, rn_emit_places(rewrite, key, key->fact.rank - 2),
                              rn_emit_move_axis(rewrite, queries, 2, 1, 0));
    rn_value *bound = RN_EMIT_INTS(rewrite, direction * reach);
    rn_value *is_near = direction > 0 ? RN_EMIT(rewrite, less_or_equal, NULL, ahead, bound)
                                      : RN_EMIT(rewrite, greater_or_equal, NULL, ahead, bound);
    if (mask == NULL) {
        return is_near;
    }
    if (mask->fact.dtype == RN_BOOL) {
        return RN_EMIT(rewrite, and, NULL, mask, is_near);
    }
    return RN_EMIT(rewrite, where, NULL, is_near, mask,
                   rn_rewrite_scalar(rewrite, RN_F32, -INFINITY));
}

/* A window that ends at the query's own key is the kernel's band, and any other joins the mask. */
static rn_value *apply_window(rn_rewrite *rewrite, rn_value *mask, rn_value *key,
                              rn_scoring *scoring)
{
    const rn_plain_params *plain = rewrite->root->params;
    int64_t behind = plain->left_window_size;
    scoring->is_causal |= plain->right_window_size == 0 && is_square(rewrite->root);

    if (scoring->is_causal) {
        scoring->band = behind < RN_MAX_SYMBOL ? behind + 1 : 0;
        return mask;
    }
    if (behind >= 0) {
        mask = hide_far_keys(rewrite, mask, key, -1, behind);
    }
    if (plain->right_window_size >= 0) {
        mask = hide_far_keys(rewrite, mask, key, 1, plain->right_window_size);
    }
    return mask;
}

static rn_value *lower_attention(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    const rn_plain_params *plain = node->params;
    rn_value *query = node->inputs[RN_PLAIN_QUERY];

    rn_attention_params params = {.output_is_token_major = query->fact.rank == 3};
    for (int i = 0; i < RN_PLAIN_MASK; i++) {
        params.operands[i] = describe_operand(node, i);
    }

    rn_value *key = emit_present(rewrite, RN_PLAIN_KEY, &params.operands[RN_ATTENTION_KEY]);
    rn_value *value = emit_present(rewrite, RN_PLAIN_VALUE, &params.operands[RN_ATTENTION_VALUE]);
    if (key == NULL || value == NULL) {
        return NULL;
    }
    rn_value *mask = emit_mask(rewrite, size_from_back(key, 2));

    int64_t head_size = query->fact.rank == 3 ? params.operands[RN_ATTENTION_QUERY].size
                                              : size_from_back(query, 1).constant;
    params.scoring.scale = (float)rn_plain_scale(plain, head_size);
    params.scoring.softcap = fmaxf(plain->softcap, 0);
    params.scoring.is_causal = plain->is_causal;
    if (node->op->id == RN_ID(attention)) {
        mask = apply_window(rewrite, mask, key, &params.scoring);
    }
    params.scoring.mask_fill = -INFINITY;
    params.scoring.zeroes_blind = mask != NULL;

    query = rn_emit_rounding_cast(rewrite, query, RN_F32);
    key = rn_emit_rounding_cast(rewrite, key, RN_F32);
    value = rn_emit_rounding_cast(rewrite, value, RN_F32);
    rn_value *output = RN_EMIT(rewrite, fused_attention, &params, query, key, value, mask);
    return rn_emit_rounding_cast(rewrite, output, node->outputs[0]->fact.dtype);
}

const rn_rule rn_attention_lowering_rules[] = {
    {
        .name = "attention-to-fused",
        .pattern = RN_EITHER(RN_OP(attention, RN_REST), RN_OP(flex_attention, RN_REST)),
        .where = fits_fused,
        .build = lower_attention,
    },
    {0},
};
