/* GroupQueryAttention: a decoder's attention, with its cache and its rotary embedding. */
#include "ops/attention/cache.h"
#include "ops/attention/rotary.h"
#include "ops/microsoft/heads.h"
#include "ops/microsoft/lengths.h"
#include "runtime/stream/plan/plan.h"

#include <math.h>

enum {
    QUERY,
    KEY,
    VALUE,
    PAST_KEY,
    PAST_VALUE,
    LAST_KEYS,
    TOTAL_LENGTH,
    COSINES,
    SINES,
    POSITIONS,
    SCORE_BIAS,
    SINKS,
    FIRST_UNSUPPORTED,
};

enum {
    PRESENT_KEY = 1,
    PRESENT_VALUE,
    SCORES,
};

typedef struct {
    int64_t num_heads;
    int64_t kv_num_heads;
    int64_t local_window_size;
    int64_t smooth_softmax;
    float scale;
    float softcap;
    bool causal;
    bool do_rotary;
    bool rotary_interleaved;
    bool sliding_window_cache;
} group_query_params;

/* The ignored ones concern only the inputs and the output that are refused. */
static const rn_attr_spec group_query_attrs[] = {
    RN_ATTR_REQUIRED_INT(group_query_params, num_heads),
    RN_ATTR_REQUIRED_INT(group_query_params, kv_num_heads),
    RN_ATTR_INT(group_query_params, local_window_size, -1),
    RN_ATTR_INT(group_query_params, smooth_softmax, -1),
    RN_ATTR_FLOAT(group_query_params, scale, 0.0f),
    RN_ATTR_FLOAT(group_query_params, softcap, 0.0f),
    RN_ATTR_BOOL(group_query_params, causal, true),
    RN_ATTR_BOOL(group_query_params, do_rotary, false),
    RN_ATTR_BOOL(group_query_params, rotary_interleaved, false),
    RN_ATTR_BOOL(group_query_params, sliding_window_cache, false),
    RN_ATTR_IGNORED("k_norm_epsilon"),
    RN_ATTR_IGNORED("k_quant_type"),
    RN_ATTR_IGNORED("kv_cache_bit_width"),
    RN_ATTR_IGNORED("q_norm_epsilon"),
    RN_ATTR_IGNORED("qk_norm_epsilon"),
    RN_ATTR_IGNORED("qk_output"),
    RN_ATTR_IGNORED("v_quant_type"),
    {0},
};

static rn_status check_support(const rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    const group_query_params *params = node->params;

    for (int i = FIRST_UNSUPPORTED; i < node->input_count; i++) {
        if (node->inputs[i] != NULL) {
            return RN_FAIL(RN_UNSUPPORTED, "a quantized cache, q_norm_weight, k_norm_weight and "
                                           "query_seqlens are not supported");
        }
    }
    if (params->sliding_window_cache || rn_output_is_wanted(rewrite, SCORES)) {
        return RN_FAIL(RN_UNSUPPORTED, "sliding_window_cache and output_qk are not supported");
    }
    if (params->local_window_size == 0 || (params->local_window_size > 0 && !params->causal)) {
        return RN_FAIL(RN_UNSUPPORTED, "a local window must be causal, and hold a key at least");
    }
    return RN_OK;
}

static rn_status check_operands(const rn_rewrite *rewrite)
{
    const group_query_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;

    if (inputs[QUERY]->fact.rank != 3 || (inputs[KEY] == NULL) != (inputs[VALUE] == NULL)) {
        return RN_FAIL(
            RN_INVALID_MODEL,
            "the query must have rank 3, and come with both a key and a value or with neither");
    }
    if (params->kv_num_heads < 1 || params->num_heads < params->kv_num_heads ||
        params->num_heads > INT32_MAX) {
        return RN_FAIL(RN_INVALID_MODEL, "num_heads must be a multiple of kv_num_heads");
    }
    if (params->do_rotary &&
        (inputs[COSINES] == NULL || inputs[SINES] == NULL || inputs[COSINES]->fact.rank != 2 ||
         !rn_dim_is_int(inputs[COSINES]->fact.shape[1]))) {
        return RN_FAIL(RN_INVALID_MODEL,
                       "do_rotary needs cos_cache and sin_cache, as matrices of a fixed width");
    }
    return RN_OK;
}

/* The places of the new tokens, as [batch, tokens]. Every layer emits the same, so they merge. */
static rn_value *emit_positions(rn_rewrite *rewrite, rn_value *last_keys)
{
    rn_value *const *inputs = rewrite->root->inputs;
    rn_value *tokens = rn_emit_size(rewrite, inputs[QUERY], 1);
    rn_value *places = rn_emit_places(rewrite, inputs[QUERY], 1);

    /* A first prompt counts on from the first position that is given. */
    if (inputs[POSITIONS] != NULL) {
        rn_value *total = rn_emit_cast(rewrite, inputs[TOTAL_LENGTH], RN_I64);
        rn_value *first =
            rn_emit_pick(rewrite, rn_emit_pick(rewrite, inputs[POSITIONS], 0, 0), 0, 0);
        return RN_EMIT(rewrite, where, NULL, RN_EMIT(rewrite, equal, NULL, total, tokens),
                       rn_emit_add(rewrite, places, first), inputs[POSITIONS]);
    }

    rn_value *last = RN_EMIT(rewrite, unsqueeze, NULL, rn_emit_cast(rewrite, last_keys, RN_I64),
                             RN_EMIT_INTS(rewrite, 1));
    rn_value *before_last =
        RN_EMIT(rewrite, sub, NULL, tokens, rn_rewrite_scalar(rewrite, RN_I64, 1));
    rn_value *first = RN_EMIT(rewrite, max, NULL, RN_EMIT(rewrite, sub, NULL, last, before_last),
                              rn_rewrite_scalar(rewrite, RN_I64, 0));
    return rn_emit_add(rewrite, first, places);
}

/* The same for a first prompt, without a look at its length. */
static rn_value *emit_prompt_positions(rn_rewrite *rewrite)
{
    rn_value *const *inputs = rewrite->root->inputs;
    rn_value *places = rn_emit_places(rewrite, inputs[QUERY], 1);

    if (inputs[POSITIONS] != NULL) {
        rn_value *first =
            rn_emit_pick(rewrite, rn_emit_pick(rewrite, inputs[POSITIONS], 0, 0), 0, 0);
        places = rn_emit_add(rewrite, places, first);
    }
    return RN_EMIT(rewrite, expand, NULL, places,
                   rn_rewrite_dims(rewrite, inputs[QUERY]->fact.shape, 2));
}

static void rotate(rn_rewrite *rewrite, rn_value **operands, rn_value *positions)
{
    const group_query_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;
    rn_dim turned = rn_dim_affine(rewrite->dims, inputs[COSINES]->fact.shape[1], 2, 0);

    for (int i = QUERY; i <= KEY; i++) {
        rn_rotary_params rotary = {
            .interleaved = params->rotary_interleaved,
            .num_heads = i == QUERY ? params->num_heads : params->kv_num_heads,
            .rotary_embedding_dim = turned.constant,
        };
        operands[i] = RN_EMIT(rewrite, rotary_embedding, &rotary, operands[i], inputs[COSINES],
                              inputs[SINES], positions);
    }
}

/* A smooth softmax is one with a sink of 0. */
static rn_value *emit_sinks(rn_rewrite *rewrite)
{
    const group_query_params *params = rewrite->root->params;
    rn_value *sinks = rewrite->root->inputs[SINKS];
    if (sinks != NULL || params->smooth_softmax != 1) {
        return sinks;
    }
    return RN_EMIT(rewrite, expand, NULL, rn_rewrite_scalar(rewrite, RN_F32, 0),
                   RN_EMIT_INTS(rewrite, params->num_heads));
}

/* Fills in the queries, keys and values, and returns the size of a head. */
static int64_t read_operands(rn_rewrite *rewrite, rn_value *operands[RN_ATTENTION_MASK])
{
    const group_query_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;
    rn_dim width = inputs[QUERY]->fact.shape[2];

    if (inputs[KEY] != NULL) {
        for (int i = QUERY; i <= VALUE; i++) {
            operands[i] = inputs[i];
        }
        return rn_heads_size(rewrite, width, params->num_heads);
    }

    int64_t size = rn_heads_size(rewrite, width, params->num_heads + 2 * params->kv_num_heads);
    int64_t widths[] = {params->num_heads * size, params->kv_num_heads * size,
                        params->kv_num_heads * size};
    rn_heads_split(rewrite, inputs[QUERY], widths, operands);
    return size;
}

/* Whether the tokens are a stream's whole signal, unpadded or with the padding mask `*mask`. */
static bool is_streamed_prompt(const rn_rewrite *rewrite, rn_value **mask)
{
    rn_value *const *inputs = rewrite->root->inputs;
    const rn_dim *shape = inputs[QUERY]->fact.shape;

    bool is_prompt = rewrite->is_for_streams && rn_dim_mentions(shape[1], RN_LENGTH_SYMBOL) &&
                     rn_value_is_all(inputs[TOTAL_LENGTH], shape[1]);
    for (int i = PAST_KEY; i <= PAST_VALUE; i++) {
        is_prompt &= inputs[i] == NULL ||
                     (inputs[i]->fact.rank == 4 && rn_dim_is(inputs[i]->fact.shape[2], 0));
    }

    *mask = rn_summed_mask(inputs[LAST_KEYS], shape[0], shape[1]);
    return is_prompt &&
           (*mask != NULL ||
            rn_value_is_all(inputs[LAST_KEYS], rn_dim_affine(rewrite->dims, shape[1], 1, -1)));
}

/* A stream cannot wait for the sum of the mask, so the mask itself hides the padding. */
static void set_prompt_keys(rn_rewrite *rewrite, rn_heads *attention, rn_value *mask)
{
    rn_value *bias = rewrite->root->inputs[SCORE_BIAS];

    for (int i = 0; i < 2; i++) {
        rn_replace_output(rewrite, PRESENT_KEY + i,
                          rn_heads_extend(rewrite, attention, KEY + i, NULL));
    }

    if (mask != NULL) {
        rn_value *keeps =
            RN_EMIT(rewrite, unsqueeze, NULL, RN_EMIT(rewrite, right_padding, NULL, mask),
                    RN_EMIT_INTS(rewrite, 1, 2));
        rn_dtype dtype = bias != NULL ? bias->fact.dtype : RN_F32;
        bias = RN_EMIT(rewrite, where, NULL, keeps,
                       bias != NULL ? bias : rn_rewrite_scalar(rewrite, dtype, 0),
                       rn_rewrite_scalar(rewrite, dtype, -INFINITY));
    }
    attention->inputs[RN_ATTENTION_MASK] = bias;
}

static void set_cached_keys(rn_rewrite *rewrite, rn_heads *attention, rn_value *last_keys)
{
    const group_query_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;

    for (int i = 0; i < 2; i++) {
        attention->params.operands[KEY + i] = (rn_attention_operand){0};
        attention->inputs[KEY + i] = RN_EMIT(
            rewrite, extend_cache, &(rn_cache_params){params->kv_num_heads},
            attention->inputs[KEY + i], last_keys, inputs[TOTAL_LENGTH], inputs[PAST_KEY + i]);
        rn_replace_output(rewrite, PRESENT_KEY + i, attention->inputs[KEY + i]);
    }

    attention->inputs[RN_ATTENTION_MASK] = inputs[SCORE_BIAS];
    attention->inputs[RN_ATTENTION_LAST_KEYS] = last_keys;
}

static rn_value *expand_group_query(rn_rewrite *rewrite)
{
    const group_query_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;

    rn_status status = check_support(rewrite);
    rewrite->status = status == RN_OK ? check_operands(rewrite) : status;
    if (rewrite->status != RN_OK) {
        return NULL;
    }

    /* Some exporters leave the lengths as a column. */
    rn_value *last_keys =
        RN_EMIT(rewrite, reshape, NULL, inputs[LAST_KEYS], RN_EMIT_INTS(rewrite, -1));

    rn_value *mask = NULL;
    bool is_prompt = is_streamed_prompt(rewrite, &mask);

    rn_value *operands[RN_ATTENTION_MASK] = {0};
    int64_t size = read_operands(rewrite, operands);
    if (params->do_rotary) {
        rotate(rewrite, operands,
               is_prompt ? emit_prompt_positions(rewrite) : emit_positions(rewrite, last_keys));
    }

    /* Padding may lie a whole window past the keys, and then sees none. */
    rn_scoring scoring = {
        .softcap = params->softcap,
        .is_causal = params->causal,
        .band = RN_MAX(params->local_window_size, 0),
        .zeroes_blind = params->local_window_size > 0,
    };
    rn_heads attention = {.params.scoring = scoring};
    for (int i = QUERY; i <= VALUE; i++) {
        rn_heads_set(&attention, i, operands[i],
                     i == QUERY ? params->num_heads : params->kv_num_heads, size);
    }
    if (is_prompt) {
        set_prompt_keys(rewrite, &attention, mask);
    } else {
        set_cached_keys(rewrite, &attention, last_keys);
    }

    attention.inputs[RN_ATTENTION_SINKS] = emit_sinks(rewrite);
    return rn_heads_attend(rewrite, &attention, params->scale, inputs[QUERY]->fact.dtype);
}

const rn_op rn_op_group_query_attention = {
    .id = RN_ID(group_query_attention),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "GroupQueryAttention",
    RN_OP_INPUTS(RN_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL,
                 {RN_SET(RN_I32), 0}, {RN_SET(RN_I32), 0}, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL,
                 {RN_SET(RN_I64), RN_OPTIONAL}, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL,
                 {RN_NUMBERS, RN_OPTIONAL | RN_VARIADIC}),
    .max_outputs = SCORES + 1,
    RN_OP_PARAMS(group_query_params, group_query_attrs),
    .expand = expand_group_query,
};
