/* The caches of GroupQueryAttention: growing or sliding, and of floats or of a few bits. */
#include "ops/attention/cache.h"
#include "ops/microsoft/group_query.h"
#include "ops/movement/concat.h"
#include "ops/shared/params.h"

enum {
    KEY = RN_ATTENTION_KEY,
    VALUE = RN_ATTENTION_VALUE,
};

static rn_value *past_of(const rn_group_query *group, int operand)
{
    return group->inputs[RN_GROUP_PAST_KEY + operand - KEY];
}

static bool is_quantized(const rn_group_query *group)
{
    return group->params->k_quant_type != RN_CACHE_AS_IS;
}

static bool has_nibbles(const rn_group_query *group)
{
    return group->params->kv_cache_bit_width == 4;
}

/* One for each element of a token, as [heads * size]. */
static rn_value *emit_scales(rn_rewrite *rewrite, const rn_group_query *group, int operand)
{
    const rn_attention_operand *layout = &group->attention.params.operands[operand];
    rn_value *scales =
        RN_EMIT(rewrite, reshape, NULL, group->inputs[RN_GROUP_KEY_SCALE + operand - KEY],
                RN_EMIT_INTS(rewrite, -1));
    return RN_EMIT(rewrite, expand, NULL, scales,
                   RN_EMIT_INTS(rewrite, layout->heads * layout->size));
}

/* The signed levels of the new tokens, as floats. */
static rn_value *emit_levels(rn_rewrite *rewrite, const rn_group_query *group, int operand)
{
    double lowest = has_nibbles(group) ? -RN_NIBBLE_ZERO : INT8_MIN;
    rn_value *levels = rn_emit_cast(rewrite, group->attention.inputs[operand], RN_F32);
    levels = RN_EMIT(rewrite, div, NULL, levels, emit_scales(rewrite, group, operand));
    return RN_EMIT(rewrite, clip, NULL, RN_EMIT(rewrite, round, NULL, levels),
                   rn_rewrite_scalar(rewrite, RN_F32, lowest),
                   rn_rewrite_scalar(rewrite, RN_F32, -lowest - 1));
}

rn_value *rn_group_round(rn_rewrite *rewrite, const rn_group_query *group, int operand)
{
    return is_quantized(group) ? RN_EMIT(rewrite, mul, NULL, emit_levels(rewrite, group, operand),
                                         emit_scales(rewrite, group, operand))
                               : group->attention.inputs[operand];
}

/* The new tokens as the cache holds them. */
static rn_value *emit_added(rn_rewrite *rewrite, const rn_group_query *group, int operand)
{
    if (!is_quantized(group)) {
        return group->attention.inputs[operand];
    }

    rn_value *levels = emit_levels(rewrite, group, operand);
    if (!has_nibbles(group)) {
        return rn_emit_cast(rewrite, levels, RN_I8);
    }

    const rn_attention_operand *layout = &group->attention.params.operands[operand];
    levels = rn_emit_add(rewrite, levels, rn_rewrite_scalar(rewrite, RN_F32, RN_NIBBLE_ZERO));
    levels = RN_EMIT(rewrite, reshape, NULL, levels,
                     RN_EMIT_INTS(rewrite, 0, 0, layout->heads * layout->size / 2, 2));
    rn_value *high = RN_EMIT(rewrite, mul, NULL, rn_emit_pick(rewrite, levels, 3, 1),
                             rn_rewrite_scalar(rewrite, RN_F32, RN_NIBBLE_LEVELS));
    return rn_emit_cast(rewrite, rn_emit_add(rewrite, rn_emit_pick(rewrite, levels, 3, 0), high),
                        RN_U8);
}

/* Has an attention read its keys or values from a cache. `length` may be NULL. */
static void read_cache(rn_rewrite *rewrite, const rn_group_query *group, rn_heads *attention,
                       int operand, rn_value *cache, rn_value *length)
{
    if (is_quantized(group)) {
        rn_value *scales = RN_EMIT(rewrite, reshape, NULL, emit_scales(rewrite, group, operand),
                                   RN_EMIT_INTS(rewrite, group->params->kv_num_heads, -1));
        cache = RN_EMIT(rewrite, dequantize_cache, NULL, cache, scales, length);
    }
    attention->inputs[operand] = cache;
    attention->params.operands[operand] = (rn_attention_operand){0};
}

static rn_value *attend(rn_rewrite *rewrite, const rn_group_query *group, rn_heads *attention)
{
    return rn_heads_attend(rewrite, attention, group->params->scale,
                           group->inputs[RN_ATTENTION_QUERY]->fact.dtype);
}

/* Padding is written after its sequence, like any other token. It may lie past the total length. */
static rn_value *attend_to_all(rn_rewrite *rewrite, rn_group_query *group)
{
    rn_value *longest = group->inputs[RN_GROUP_TOTAL_LENGTH];
    rn_value *bias = group->inputs[RN_GROUP_SCORE_BIAS];
    if (group->inputs[RN_GROUP_QUERY_COUNTS] != NULL) {
        rn_value *capacity = rn_emit_size(rewrite, past_of(group, KEY), 2);
        longest = RN_EMIT(rewrite, max, NULL, rn_emit_cast(rewrite, longest, RN_I64), capacity);
        if (bias != NULL) {
            rn_value *padding = rn_emit_size(rewrite, group->inputs[RN_ATTENTION_QUERY], 1);
            bias = RN_EMIT(rewrite, pad, NULL, bias,
                           RN_EMIT(rewrite, mul, NULL, padding, RN_EMIT_INTS(rewrite, 0, 1)), NULL,
                           RN_EMIT_INTS(rewrite, -1));
        }
    }

    rn_heads attention = group->attention;
    for (int i = KEY; i <= VALUE; i++) {
        rn_value *present =
            RN_EMIT(rewrite, extend_cache, &(rn_cache_params){.heads = group->params->kv_num_heads},
                    emit_added(rewrite, group, i), group->last_slots, longest, past_of(group, i));
        rn_replace_output(rewrite, i, present);
        read_cache(rewrite, group, &attention, i, present, longest);
    }

    attention.inputs[RN_ATTENTION_MASK] = bias;
    attention.inputs[RN_ATTENTION_LAST_KEYS] = group->last_slots;
    group->attention = attention;
    return attend(rewrite, group, &group->attention);
}

/* A bias has a column for each token of the whole sequence. This takes those of the staged keys. */
static rn_value *emit_staged_bias(rn_rewrite *rewrite, const rn_group_query *group,
                                  const rn_heads *staged)
{
    rn_value *bias = group->inputs[RN_GROUP_SCORE_BIAS];
    rn_value *one = rn_rewrite_scalar(rewrite, RN_I64, 1);

    rn_value *tokens = rn_emit_size(rewrite, group->inputs[RN_ATTENTION_QUERY], 1);
    rn_value *last = RN_EMIT(rewrite, max, NULL, rn_emit_cast(rewrite, group->last_slots, RN_I64),
                             RN_EMIT(rewrite, sub, NULL, tokens, one));
    rn_value *first =
        RN_EMIT(rewrite, sub, NULL, last,
                rn_emit_cast(rewrite, staged->inputs[RN_ATTENTION_LAST_KEYS], RN_I64));
    first = RN_EMIT(rewrite, reshape, NULL, first, RN_EMIT_INTS(rewrite, -1, 1, 1, 1));

    rn_value *columns =
        rn_emit_add(rewrite, first, rn_emit_places(rewrite, staged->inputs[KEY], 2));
    columns = RN_EMIT(rewrite, min, NULL, columns,
                      RN_EMIT(rewrite, sub, NULL, rn_emit_size(rewrite, bias, 3), one));

    bias = RN_EMIT(rewrite, expand, NULL, bias, RN_EMIT(rewrite, shape, NULL, first));
    rn_value *rows = RN_EMIT(rewrite, min, NULL, RN_EMIT(rewrite, shape, NULL, bias),
                             RN_EMIT_INTS(rewrite, INT64_MAX, INT64_MAX, INT64_MAX, 1));
    return RN_EMIT(rewrite, gather_elements, &(rn_gather_params){.axis = 3}, bias,
                   RN_EMIT(rewrite, expand, NULL, columns, rows));
}

static void keep_queries(rn_rewrite *rewrite, rn_heads *attention, int64_t first, int64_t end)
{
    rn_value **queries = &attention->inputs[RN_ATTENTION_QUERY];
    *queries = RN_EMIT(rewrite, slice, NULL, *queries, RN_EMIT_INTS(rewrite, first),
                       RN_EMIT_INTS(rewrite, end), RN_EMIT_INTS(rewrite, 1));
}

/* The last query reads the present, so a step of one token stages nothing and copies no window. */
static rn_value *attend_to_window(rn_rewrite *rewrite, const rn_group_query *group)
{
    rn_value *counts = group->inputs[RN_GROUP_QUERY_COUNTS];
    rn_cache_params params = {
        .heads = group->params->kv_num_heads,
        .window = group->params->local_window_size,
        .stages_all = counts != NULL || group->inputs[RN_GROUP_SCORE_BIAS] != NULL,
    };

    rn_heads staged = group->attention;
    rn_heads last = group->attention;
    for (int i = KEY; i <= VALUE; i++) {
        rn_value *inputs[] = {emit_added(rewrite, group, i), group->last_keys, counts,
                              past_of(group, i)};
        rn_node_spec spec = {RN_NEED(rewrite, slide_cache), .params = &params, .inputs = inputs,
                             .input_count = RN_COUNT_OF(inputs),
                             .output_count = RN_SLIDE_OUTPUT_COUNT};
        const rn_node *slide = rn_rewrite_emit_node(rewrite, &spec);
        if (slide == NULL) {
            return NULL;
        }

        rn_replace_output(rewrite, i, slide->outputs[RN_SLIDE_PRESENT]);
        read_cache(rewrite, group, &staged, i, slide->outputs[RN_SLIDE_STAGED], NULL);
        read_cache(rewrite, group, &last, i, slide->outputs[RN_SLIDE_PRESENT], NULL);
        staged.inputs[RN_ATTENTION_LAST_KEYS] = slide->outputs[RN_SLIDE_LAST_STAGED];
        last.inputs[RN_ATTENTION_LAST_KEYS] = slide->outputs[RN_SLIDE_LAST_PRESENT];
    }

    if (group->inputs[RN_GROUP_SCORE_BIAS] != NULL) {
        staged.inputs[RN_ATTENTION_MASK] = emit_staged_bias(rewrite, group, &staged);
    }
    if (params.stages_all) {
        return attend(rewrite, group, &staged);
    }

    keep_queries(rewrite, &staged, 0, -1);
    keep_queries(rewrite, &last, -1, INT64_MAX);
    rn_value *earlier = attend(rewrite, group, &staged);
    return RN_EMIT(rewrite, concat, &(rn_concat_params){.axis = 1}, earlier,
                   attend(rewrite, group, &last));
}

rn_value *rn_group_attend_to_caches(rn_rewrite *rewrite, rn_group_query *group)
{
    return group->params->sliding_window_cache ? attend_to_window(rewrite, group)
                                               : attend_to_all(rewrite, group);
}
