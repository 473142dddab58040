/*
 * MultiHeadAttention, and its form for one step of a decoder: attention on queries, keys and values
 * that are projected already.
 */
#include "ops/microsoft/scores.h"

#include <float.h>

enum {
    QUERY,
    KEY,
    VALUE,
    BIAS,
    PADDING,
    SCORE_BIAS,
    PAST_KEY,
    PAST_VALUE,
    PAST_LENGTH,
    BEAM_SOURCES,
    INPUT_COUNT,
};

enum {
    PRESENT_KEY = 1,
    PRESENT_VALUE,
    SCORES,
};

/* Packed operands are [batch, tokens, heads, 2 or 3, size]. */
enum {
    PACKED_RANK = 5,
    PACKED_AXIS = 3,
};

static const rn_attr_spec multi_head_attrs[] = {
    RN_MULTI_HEAD_ATTRS,
    {0},
};

/* The input that holds an operand: its own, or else the last one before it that is given. */
static int holder_of(rn_value *const *inputs, int operand)
{
    while (inputs[operand] == NULL) {
        operand--;
    }
    return operand;
}

static bool is_known_form(rn_value *const *inputs, int operand)
{
    int holder = holder_of(inputs, operand);
    const rn_fact *fact = &inputs[holder]->fact;
    if (fact->rank == PACKED_RANK) {
        return holder_of(inputs, VALUE) == holder &&
               rn_dim_is(fact->shape[PACKED_AXIS], BIAS - holder);
    }
    return holder == operand && (fact->rank == 3 || (fact->rank == 4 && operand != QUERY));
}

/* Returns the operand's width. */
static int64_t read_operand(rn_rewrite *rewrite, rn_value *const *inputs, rn_heads *attention,
                            int operand)
{
    int64_t heads = ((const rn_multi_head_params *)rewrite->root->params)->num_heads;
    int holder = holder_of(inputs, operand);
    rn_value *value = inputs[holder];
    int rank = value->fact.rank;

    rn_dim width = value->fact.shape[rank - 1];
    if (rank > 3) {
        width = rn_dim_affine(rewrite->dims, width, heads, 0);
    }
    int64_t size = rn_heads_size(rewrite, width, heads);

    if (rank == PACKED_RANK) {
        value = rn_emit_pick(rewrite, value, PACKED_AXIS, operand - holder);
        value = RN_EMIT(rewrite, reshape, NULL, value, RN_EMIT_INTS(rewrite, 0, 0, heads * size));
    }
    if (rank == 4) {
        attention->inputs[operand] = value;
    } else {
        rn_heads_set(attention, operand, value, heads, size);
    }
    return heads * size;
}

/* Keys and values that come with their heads apart are a cache, which has had its bias. */
static void add_biases(rn_rewrite *rewrite, rn_value *bias, rn_heads *attention,
                       const int64_t *widths)
{
    rn_value *biases[RN_ATTENTION_MASK] = {0};
    rn_heads_split(rewrite, bias, widths, biases);

    for (int i = 0; i < RN_ATTENTION_MASK; i++) {
        if (attention->params.operands[i].is_token_major) {
            attention->inputs[i] = rn_emit_add(rewrite, attention->inputs[i], biases[i]);
        }
    }
}

static bool has_a_key_for_each_query(rn_value *const *inputs)
{
    const rn_fact *key = &inputs[holder_of(inputs, KEY)]->fact;
    return rn_dim_same(inputs[QUERY]->fact.shape[1], key->shape[key->rank == 4 ? 2 : 1]);
}

/*
 * For when queries and new keys may differ in number. The first query stands at the first new key,
 * and ONNX Runtime hides nothing from the last.
 */
static rn_value *emit_causal_mask(rn_rewrite *rewrite, const rn_heads *attention,
                                  rn_value *old_tokens)
{
    rn_value *places = rn_emit_places(rewrite, attention->inputs[QUERY], 1);
    rn_value *next = rn_emit_add(rewrite, places, rn_rewrite_scalar(rewrite, RN_I64, 1));
    rn_value *is_last =
        RN_EMIT(rewrite, equal, NULL, next, rn_emit_size(rewrite, attention->inputs[QUERY], 1));

    rn_value *own = rn_emit_add(rewrite, places, old_tokens);
    own = RN_EMIT(rewrite, where, NULL, is_last, rn_emit_size(rewrite, attention->inputs[KEY], -2),
                  own);
    own = RN_EMIT(rewrite, reshape, NULL, own, RN_EMIT_INTS(rewrite, -1, 1));

    rn_value *is_ahead =
        RN_EMIT(rewrite, less, NULL, own, rn_emit_places(rewrite, attention->inputs[KEY], -2));
    return RN_EMIT(rewrite, where, NULL, is_ahead, rn_rewrite_scalar(rewrite, RN_F32, -FLT_MAX),
                   rn_rewrite_scalar(rewrite, RN_F32, 0));
}

/* The tokens of the past that count, as an int64 scalar; NULL without a past. */
static rn_value *emit_old_tokens(rn_rewrite *rewrite, rn_value *const *inputs)
{
    if (inputs[PAST_LENGTH] == NULL) {
        return inputs[PAST_KEY] != NULL ? rn_emit_size(rewrite, inputs[PAST_KEY], 2) : NULL;
    }

    rn_value *length =
        RN_EMIT(rewrite, reshape, NULL, inputs[PAST_LENGTH], RN_EMIT_INTS(rewrite, 1));
    return rn_emit_cast(rewrite, rn_emit_pick(rewrite, length, 0, 0), RN_I64);
}

/* Returns how many keys count, if the caches have a fixed size; else NULL. */
static rn_value *extend_caches(rn_rewrite *rewrite, rn_value *const *inputs, rn_heads *attention)
{
    if (inputs[PAST_LENGTH] == NULL) {
        for (int i = 0; i < 2; i++) {
            if (inputs[PAST_KEY + i] != NULL || rn_output_is_wanted(rewrite, PRESENT_KEY + i)) {
                rn_replace_output(
                    rewrite, PRESENT_KEY + i,
                    rn_heads_extend(rewrite, attention, KEY + i, inputs[PAST_KEY + i]));
            }
        }
        return NULL;
    }

    rn_value *old = emit_old_tokens(rewrite, inputs);
    rn_value *all = rn_emit_add(rewrite, old, rn_emit_size(rewrite, attention->inputs[KEY], -2));
    for (int i = 0; i < 2; i++) {
        rn_value *present =
            rn_heads_fill(rewrite, attention, KEY + i, inputs[PAST_KEY + i], inputs[PAST_LENGTH]);
        rn_replace_output(rewrite, PRESENT_KEY + i, present);
        if (inputs[BEAM_SOURCES] != NULL) {
            attention->inputs[KEY + i] =
                RN_EMIT(rewrite, follow_beams, NULL, present, inputs[BEAM_SOURCES], old, all);
        }
    }
    return all;
}

static void set_masks(rn_rewrite *rewrite, rn_value *const *inputs, rn_heads *attention)
{
    bool is_causal = ((const rn_multi_head_params *)rewrite->root->params)->unidirectional;
    rn_heads_mask(rewrite, attention, inputs[PADDING], inputs[SCORE_BIAS]);

    attention->params.scoring.is_causal =
        is_causal && (has_a_key_for_each_query(inputs) || inputs[PAST_LENGTH] != NULL);
    if (is_causal && !attention->params.scoring.is_causal) {
        rn_value **mask = &attention->inputs[RN_ATTENTION_MASK];
        *mask = rn_emit_add(rewrite, *mask,
                            emit_causal_mask(rewrite, attention, emit_old_tokens(rewrite, inputs)));
    }
}

/* `inputs` are in MultiHeadAttention's order. */
static rn_value *attend(rn_rewrite *rewrite, rn_value **inputs)
{
    const rn_multi_head_params *params = rewrite->root->params;
    RN_EXPAND_REQUIRE(
        rewrite,
        is_known_form(inputs, QUERY) && is_known_form(inputs, KEY) && is_known_form(inputs, VALUE),
        RN_INVALID_MODEL, "the query, key and value are in none of the operator's layouts");

    /* Cross-attention is given the decoder's length too, but has no past. */
    if (inputs[PAST_KEY] == NULL || inputs[PAST_VALUE] == NULL) {
        inputs[PAST_LENGTH] = NULL;
    }

    rn_heads attention = {0};
    int64_t widths[RN_ATTENTION_MASK];
    for (int i = 0; i < RN_ATTENTION_MASK; i++) {
        widths[i] = read_operand(rewrite, inputs, &attention, i);
    }
    if (inputs[BIAS] != NULL) {
        add_biases(rewrite, inputs[BIAS], &attention, widths);
    }

    rn_value *keys = extend_caches(rewrite, inputs, &attention);
    set_masks(rewrite, inputs, &attention);

    rn_dtype dtype = inputs[QUERY]->fact.dtype;
    rn_value *result = rn_heads_attend(rewrite, &attention, params->scale, dtype);
    if (rn_output_is_wanted(rewrite, SCORES)) {
        rn_value *scores =
            rn_heads_scores(rewrite, attention, &(rn_score_form){keys, .hidden_fill = -FLT_MAX});
        rn_replace_output(rewrite, SCORES, rn_emit_cast(rewrite, scores, dtype));
    }
    return result;
}

static rn_value *expand_multi_head(rn_rewrite *rewrite)
{
    rn_value *inputs[INPUT_COUNT];
    for (int i = 0; i < INPUT_COUNT; i++) {
        inputs[i] = rewrite->root->inputs[i];
    }
    return attend(rewrite, inputs);
}

const rn_op rn_op_multi_head_attention = {
    .id = RN_ID(multi_head_attention),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "MultiHeadAttention",
    RN_OP_INPUTS(RN_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_INT32,
                 RN_OPTIONAL_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_INT32,
                 RN_OPTIONAL_INT32),
    .max_outputs = SCORES + 1,
    RN_OP_PARAMS(rn_multi_head_params, multi_head_attrs),
    .expand = expand_multi_head,
};

/* The inputs and outputs show all that the ignored ones say. */
static const rn_attr_spec decoder_attrs[] = {
    RN_MULTI_HEAD_ATTRS,
    RN_ATTR_IGNORED("output_qk"),
    RN_ATTR_IGNORED("past_present_share_buffer"),
    {0},
};

static rn_value *expand_decoder_masked(rn_rewrite *rewrite)
{
    /* The ninth input, beam_width, is also an axis of cache_indirection. */
    static const int sources[INPUT_COUNT] = {
        [QUERY] = 0,    [KEY] = 1,        [VALUE] = 2,       [PADDING] = 3,      [SCORE_BIAS] = 4,
        [PAST_KEY] = 5, [PAST_VALUE] = 6, [PAST_LENGTH] = 7, [BEAM_SOURCES] = 9, [BIAS] = 10,
    };
    rn_value *inputs[INPUT_COUNT];
    for (int i = 0; i < INPUT_COUNT; i++) {
        inputs[i] = rewrite->root->inputs[sources[i]];
    }

    const rn_fact *query = &inputs[QUERY]->fact;
    if (inputs[KEY] == NULL && inputs[VALUE] == NULL && query->rank == 3) {
        int64_t width = rn_heads_size(rewrite, query->shape[2], RN_ATTENTION_MASK);
        rn_heads_split(rewrite, inputs[QUERY], (int64_t[]){width, width, width}, inputs);
    }
    return rewrite->status == RN_OK ? attend(rewrite, inputs) : NULL;
}

const rn_op rn_op_decoder_masked_multi_head_attention = {
    .id = RN_ID(decoder_masked_multi_head_attention),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "DecoderMaskedMultiHeadAttention",
    RN_OP_INPUTS(RN_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_INT32, RN_OPTIONAL_REAL,
                 RN_OPTIONAL_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_INT32, RN_OPTIONAL_INT32,
                 RN_OPTIONAL_INT32, RN_OPTIONAL_REAL),
    .max_outputs = SCORES + 1,
    RN_OP_PARAMS(rn_multi_head_params, decoder_attrs),
    .expand = expand_decoder_masked,
};
