/* What the expansions of ONNX Runtime's attention operators share: heads, caches and masks. */
#include "ops/microsoft/heads.h"

#include "ops/attention/cache.h"
#include "ops/movement/concat.h"
#include "ops/movement/split.h"
#include "ops/norm/params.h"

#include <math.h>
#include <string.h>

int64_t rn_heads_size(rn_rewrite *rewrite, rn_dim width, int64_t heads)
{
    if (!rn_dim_is_int(width)) {
        rewrite->status =
            RN_FAIL(RN_UNSUPPORTED, "the hidden size must be fixed in the file, or by --dim");
        return 0;
    }
    if (heads < 1 || width.constant < 1 || width.constant % heads != 0) {
        rewrite->status = RN_FAIL(
            RN_INVALID_MODEL, "a hidden size of %" PRId64 " cannot be cut into %" PRId64 " heads",
            width.constant, heads);
        return 0;
    }
    return width.constant / heads;
}

void rn_heads_set(rn_heads *attention, int operand, rn_value *value, int64_t heads, int64_t size)
{
    attention->inputs[operand] = value;
    attention->params.operands[operand] =
        (rn_attention_operand){true, .heads = heads, .size = size};
}

void rn_heads_split(rn_rewrite *rewrite, rn_value *packed, const int64_t widths[RN_ATTENTION_MASK],
                    rn_value *parts[RN_ATTENTION_MASK])
{
    rn_node_spec spec = {
        .op = RN_NEED(rewrite, split),
        .params = &(rn_split_params){.axis = -1, .num_outputs = RN_ATTR_ABSENT},
        .inputs = (rn_value *[]){packed, rn_emit_ints(rewrite, widths, RN_ATTENTION_MASK)},
        .input_count = 2,
        .output_count = RN_ATTENTION_MASK,
    };
    const rn_node *split = rn_rewrite_emit_node(rewrite, &spec);
    for (int i = 0; split != NULL && i < RN_ATTENTION_MASK; i++) {
        parts[i] = split->outputs[i];
    }
}

rn_value *rn_heads_normalize(rn_rewrite *rewrite, rn_value *value, rn_value *scale, float epsilon)
{
    if (rewrite->status != RN_OK) {
        return NULL;
    }

    int rank = value->fact.rank;
    int64_t size = rn_fact_count(&scale->fact);
    RN_EXPAND_REQUIRE(
        rewrite, rank > 0 && scale->fact.rank == 1 && size > 0, RN_INVALID_MODEL,
        "a norm needs an input with an axis, and a list of a fixed length as its scale");

    int64_t shape[RN_MAX_RANK + 1] = {0};
    shape[rank - 1] = rn_heads_size(rewrite, value->fact.shape[rank - 1], size);
    shape[rank] = size;
    rn_value *heads = RN_EMIT(rewrite, reshape, NULL, rn_emit_cast(rewrite, value, RN_F32),
                              rn_emit_ints(rewrite, shape, (size_t)rank + 1));

    rn_layer_norm_params norm;
    memset(&norm, 0, sizeof norm);
    norm.axis = -1;
    norm.epsilon = epsilon;
    norm.stash_type = RN_F32;

    heads = RN_EMIT(rewrite, rms_normalization, &norm, heads, rn_emit_cast(rewrite, scale, RN_F32));
    shape[rank - 1] *= size;
    return RN_EMIT(rewrite, reshape, NULL, heads, rn_emit_ints(rewrite, shape, (size_t)rank));
}

rn_value *rn_heads_attend(rn_rewrite *rewrite, rn_heads *attention, float scale, rn_dtype dtype)
{
    int64_t head_size = attention->params.operands[RN_ATTENTION_QUERY].size;
    attention->params.scoring.scale = scale != 0.0f ? scale : 1 / sqrtf((float)head_size);
    attention->params.output_is_token_major = true;

    for (int i = 0; i < RN_ATTENTION_INPUT_COUNT; i++) {
        if (attention->inputs[i] != NULL && rn_dtype_is_float(attention->inputs[i]->fact.dtype)) {
            attention->inputs[i] = rn_emit_cast(rewrite, attention->inputs[i], RN_F32);
        }
    }
    rn_value *output = RN_EMIT_LIST(rewrite, fused_attention, &attention->params, attention->inputs,
                                    RN_ATTENTION_INPUT_COUNT);
    return rn_emit_cast(rewrite, output, dtype);
}

rn_value *rn_heads_extend(rn_rewrite *rewrite, rn_heads *attention, int operand, rn_value *past)
{
    rn_attention_operand *layout = &attention->params.operands[operand];
    rn_value *present = attention->inputs[operand];

    if (layout->is_token_major) {
        present = RN_EMIT(rewrite, reshape, NULL, present,
                          RN_EMIT_INTS(rewrite, 0, 0, layout->heads, layout->size));
        present = rn_emit_move_axis(rewrite, present, 4, 2, 1);
        *layout = (rn_attention_operand){0};
    }
    if (past != NULL) {
        present = RN_EMIT(rewrite, concat, &(rn_concat_params){.axis = 2}, past, present);
    }

    attention->inputs[operand] = present;
    return present;
}

rn_value *rn_heads_fill(rn_rewrite *rewrite, rn_heads *attention, int operand, rn_value *past,
                        rn_value *length)
{
    rn_attention_operand *layout = &attention->params.operands[operand];
    rn_value *added = attention->inputs[operand];
    rn_value *none = rn_rewrite_scalar(rewrite, RN_I32, -1);

    /* ExtendCache refuses a last key of -1, so that stands for any length below 0. */
    length = RN_EMIT(rewrite, reshape, NULL, length, RN_EMIT_INTS(rewrite, 1));
    rn_value *tokens = rn_emit_cast(rewrite, rn_emit_size(rewrite, added, -2), RN_I32);
    rn_value *last_key =
        RN_EMIT(rewrite, where, NULL, RN_EMIT(rewrite, greater, NULL, length, none),
                rn_emit_add(rewrite, rn_emit_add(rewrite, length, none), tokens), none);
    rn_value *batch =
        RN_EMIT(rewrite, reshape, NULL, rn_emit_size(rewrite, added, 0), RN_EMIT_INTS(rewrite, 1));
    rn_value *last_keys = RN_EMIT(rewrite, expand, NULL, last_key, batch);

    rn_cache_params params = {.heads = layout->heads, .keeps_rest = true};
    attention->inputs[operand] = RN_EMIT(rewrite, extend_cache, &params, added, last_keys,
                                         rn_emit_size(rewrite, past, 2), past);
    attention->inputs[RN_ATTENTION_LAST_KEYS] = last_keys;
    *layout = (rn_attention_operand){0};
    return attention->inputs[operand];
}

/* One number for each entry of the batch, from `list`, starting at `first`; as [batch, 1]. */
static rn_value *take_column(rn_rewrite *rewrite, rn_value *list, rn_value *first, rn_value *query)
{
    rn_value *entries = rn_emit_add(rewrite, rn_emit_places(rewrite, query, 0), first);
    rn_value *row = rn_emit_cast(rewrite, RN_EMIT(rewrite, gather, NULL, list, entries), RN_I64);
    return RN_EMIT(rewrite, reshape, NULL, row, RN_EMIT_INTS(rewrite, -1, 1));
}

/*
 * A list begins with where each sequence ends. If it is twice as long as the batch, the rest is
 * where each starts.
 */
static rn_value *emit_visible_range(rn_rewrite *rewrite, const rn_heads *attention, rn_value *list)
{
    rn_value *query = attention->inputs[RN_ATTENTION_QUERY];
    rn_value *places = rn_emit_places(rewrite, attention->inputs[RN_ATTENTION_KEY], -2);
    rn_value *visible =
        RN_EMIT(rewrite, less, NULL, places, take_column(rewrite, list, NULL, query));
    if (visible == NULL ||
        (query->fact.rank > 0 && rn_dim_same(list->fact.shape[0], query->fact.shape[0]))) {
        return visible;
    }

    rn_value *batch = rn_emit_size(rewrite, query, 0);
    rn_value *has_starts = RN_EMIT(rewrite, equal, NULL, rn_emit_size(rewrite, list, 0),
                                   rn_emit_add(rewrite, batch, batch));
    has_starts = rn_emit_cast(rewrite, has_starts, RN_I64);

    rn_value *starts =
        take_column(rewrite, list, RN_EMIT(rewrite, mul, NULL, batch, has_starts), query);
    starts = RN_EMIT(rewrite, mul, NULL, starts, has_starts);
    return RN_EMIT(rewrite, and, NULL, visible,
                   RN_EMIT(rewrite, greater_or_equal, NULL, places, starts));
}

/* The padding as floats to add to the scores. */
static rn_value *emit_padding(rn_rewrite *rewrite, const rn_heads *attention, rn_value *padding)
{
    const rn_multi_head_params *params = rewrite->root->params;
    int rank = padding->fact.rank;
    RN_EXPAND_REQUIRE(rewrite, rank >= 1 && rank <= 3, RN_UNSUPPORTED,
                      "the padding mask must have rank 1, 2 or 3");

    rn_value *visible =
        rank == 1 ? emit_visible_range(rewrite, attention, padding)
                  : RN_EMIT(rewrite, greater, NULL, padding, rn_rewrite_scalar(rewrite, RN_I32, 0));
    rn_value *terms = RN_EMIT(rewrite, where, NULL, visible, rn_rewrite_scalar(rewrite, RN_F32, 0),
                              rn_rewrite_scalar(rewrite, RN_F32, params->mask_filter_value));
    return RN_EMIT(rewrite, unsqueeze, NULL, terms,
                   rank == 3 ? RN_EMIT_INTS(rewrite, 1) : RN_EMIT_INTS(rewrite, 1, 2));
}

void rn_heads_mask(rn_rewrite *rewrite, rn_heads *attention, rn_value *padding, rn_value *bias)
{
    rn_value *terms = padding != NULL ? emit_padding(rewrite, attention, padding) : NULL;
    attention->inputs[RN_ATTENTION_MASK] =
        rn_emit_add(rewrite, terms, rn_emit_cast(rewrite, bias, RN_F32));
}
