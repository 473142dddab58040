/* MultiHeadAttention: attention on queries, keys and values that are projected already. */
#include "ops/microsoft/heads.h"

#include <math.h>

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
static int holder_of(const rn_node *node, int operand)
{
    while (node->inputs[operand] == NULL) {
        operand--;
    }
    return operand;
}

static bool is_known_form(const rn_node *node, int operand)
{
    int holder = holder_of(node, operand);
    const rn_fact *fact = &node->inputs[holder]->fact;
    if (fact->rank == PACKED_RANK) {
        return holder_of(node, VALUE) == holder &&
               rn_dim_is(fact->shape[PACKED_AXIS], BIAS - holder);
    }
    return holder == operand && (fact->rank == 3 || (fact->rank == 4 && operand != QUERY));
}

/* Returns the operand's width. */
static int64_t read_operand(rn_rewrite *rewrite, rn_heads *attention, int operand)
{
    int64_t heads = ((const rn_multi_head_params *)rewrite->root->params)->num_heads;
    int holder = holder_of(rewrite->root, operand);
    rn_value *value = rewrite->root->inputs[holder];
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
static void add_biases(rn_rewrite *rewrite, rn_heads *attention, const int64_t *widths)
{
    rn_value *biases[RN_ATTENTION_MASK] = {0};
    rn_heads_split(rewrite, rewrite->root->inputs[BIAS], widths, biases);

    for (int i = 0; i < RN_ATTENTION_MASK; i++) {
        if (attention->params.operands[i].is_token_major) {
            attention->inputs[i] = rn_emit_add(rewrite, attention->inputs[i], biases[i]);
        }
    }
}

static bool has_a_key_for_each_query(const rn_node *node)
{
    const rn_fact *key = &node->inputs[holder_of(node, KEY)]->fact;
    return rn_dim_same(node->inputs[QUERY]->fact.shape[1], key->shape[key->rank == 4 ? 2 : 1]);
}

/*
 * For when queries and new keys may differ in number. The first query stands at the first new key,
 * and ONNX Runtime hides nothing from the last.
 */
static rn_value *emit_causal_mask(rn_rewrite *rewrite, const rn_heads *attention)
{
    rn_value *past = rewrite->root->inputs[PAST_KEY];
    rn_value *places = rn_emit_places(rewrite, attention->inputs[QUERY], 1);
    rn_value *next = rn_emit_add(rewrite, places, rn_rewrite_scalar(rewrite, RN_I64, 1));
    rn_value *is_last =
        RN_EMIT(rewrite, equal, NULL, next, rn_emit_size(rewrite, attention->inputs[QUERY], 1));

    rn_value *own =
        rn_emit_add(rewrite, places, past != NULL ? rn_emit_size(rewrite, past, 2) : NULL);
    own = RN_EMIT(rewrite, where, NULL, is_last, rn_emit_size(rewrite, attention->inputs[KEY], -2),
                  own);
    own = RN_EMIT(rewrite, reshape, NULL, own, RN_EMIT_INTS(rewrite, -1, 1));

    rn_value *is_ahead =
        RN_EMIT(rewrite, less, NULL, own, rn_emit_places(rewrite, attention->inputs[KEY], -2));
    return RN_EMIT(rewrite, where, NULL, is_ahead, rn_rewrite_scalar(rewrite, RN_F32, -INFINITY),
                   rn_rewrite_scalar(rewrite, RN_F32, 0));
}

static rn_value *expand_multi_head(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    const rn_multi_head_params *params = node->params;
    rn_value *const *inputs = node->inputs;
    RN_EXPAND_REQUIRE(
        rewrite,
        inputs[PAST_LENGTH] == NULL && inputs[BEAM_SOURCES] == NULL &&
            !rn_output_is_wanted(rewrite, SCORES),
        RN_UNSUPPORTED,
        "past_sequence_length, cache_indirection and the output qk are not supported");
    RN_EXPAND_REQUIRE(
        rewrite,
        is_known_form(node, QUERY) && is_known_form(node, KEY) && is_known_form(node, VALUE),
        RN_INVALID_MODEL, "the query, key and value are in none of the operator's layouts");

    rn_heads attention = {0};
    int64_t widths[RN_ATTENTION_MASK];
    for (int i = 0; i < RN_ATTENTION_MASK; i++) {
        widths[i] = read_operand(rewrite, &attention, i);
    }
    if (inputs[BIAS] != NULL) {
        add_biases(rewrite, &attention, widths);
    }

    for (int i = 0; i < 2; i++) {
        if (inputs[PAST_KEY + i] != NULL || rn_output_is_wanted(rewrite, PRESENT_KEY + i)) {
            rn_replace_output(rewrite, PRESENT_KEY + i,
                              rn_heads_extend(rewrite, &attention, KEY + i, inputs[PAST_KEY + i]));
        }
    }

    rn_heads_mask(rewrite, &attention, inputs[PADDING], inputs[SCORE_BIAS]);
    attention.params.scoring.is_causal = params->unidirectional && has_a_key_for_each_query(node);
    if (params->unidirectional && !attention.params.scoring.is_causal) {
        rn_value **mask = &attention.inputs[RN_ATTENTION_MASK];
        *mask = rn_emit_add(rewrite, *mask, emit_causal_mask(rewrite, &attention));
    }
    return rn_heads_attend(rewrite, &attention, params->scale, inputs[QUERY]->fact.dtype);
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
