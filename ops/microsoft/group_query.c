/* GroupQueryAttention: a decoder's attention, with its cache, its norms and its rotary embedding.
 */
#include "ops/microsoft/group_query.h"

#include "ops/attention/rotary.h"
#include "ops/microsoft/lengths.h"
#include "ops/microsoft/scores.h"
#include "runtime/stream/plan/plan.h"

#include <math.h>

enum {
    QUERY,
    KEY,
    VALUE,
};

/* The values of qk_output. */
enum {
    NO_SCORES,
    BEFORE_SOFTMAX,
    AFTER_SOFTMAX,
};

static const char *const quantization_names[] = {"NONE", "PER_TENSOR", "PER_CHANNEL", NULL};

static const rn_attr_spec group_query_attrs[] = {
    RN_ATTR_REQUIRED_INT(rn_group_params, num_heads),
    RN_ATTR_REQUIRED_INT(rn_group_params, kv_num_heads),
    RN_ATTR_INT(rn_group_params, local_window_size, -1),
    RN_ATTR_INT(rn_group_params, smooth_softmax, -1),
    RN_ATTR_INT(rn_group_params, qk_output, NO_SCORES),
    RN_ATTR_INT(rn_group_params, kv_cache_bit_width, CHAR_BIT),
    RN_ATTR_CHOICE(rn_group_params, k_quant_type, quantization_names),
    RN_ATTR_CHOICE(rn_group_params, v_quant_type, quantization_names),
    RN_ATTR_FLOAT(rn_group_params, scale, 0.0f),
    RN_ATTR_FLOAT(rn_group_params, softcap, 0.0f),
    RN_ATTR_FLOAT(rn_group_params, qk_norm_epsilon, 1e-6f),
    RN_ATTR_FLOAT(rn_group_params, q_norm_epsilon, 0.0f),
    RN_ATTR_FLOAT(rn_group_params, k_norm_epsilon, 0.0f),
    RN_ATTR_BOOL(rn_group_params, causal, true),
    RN_ATTR_BOOL(rn_group_params, do_rotary, false),
    RN_ATTR_BOOL(rn_group_params, rotary_interleaved, false),
    RN_ATTR_BOOL(rn_group_params, sliding_window_cache, false),
    {0},
};

static rn_status check_window(const rn_group_query *group, bool wants_scores)
{
    const rn_group_params *params = group->params;
    bool has_past =
        group->inputs[RN_GROUP_PAST_KEY] != NULL && group->inputs[RN_GROUP_PAST_VALUE] != NULL;

    if (params->local_window_size == 0 || (params->local_window_size > 0 && !params->causal)) {
        return RN_FAIL(RN_UNSUPPORTED, "a local window must be causal, and hold a key at least");
    }
    if (params->sliding_window_cache &&
        (params->local_window_size < 0 || params->local_window_size > INT32_MAX || !has_past)) {
        return RN_FAIL(RN_INVALID_MODEL, "sliding_window_cache needs a local window and a past");
    }
    if (params->sliding_window_cache && wants_scores) {
        return RN_FAIL(RN_UNSUPPORTED, "a sliding cache lacks the keys for output_qk; export the "
                                       "model without sliding_window_cache");
    }
    if (wants_scores && params->qk_output != BEFORE_SOFTMAX && params->qk_output != AFTER_SOFTMAX) {
        return RN_FAIL(RN_INVALID_MODEL, "output_qk needs a qk_output of 1 or 2");
    }
    if (group->inputs[RN_GROUP_QUERY_COUNTS] != NULL && !(has_past && params->causal)) {
        return RN_FAIL(RN_INVALID_MODEL, "query_seqlens needs causal attention and a past");
    }
    return RN_OK;
}

static rn_status check_quantization(const rn_group_query *group)
{
    const rn_group_params *params = group->params;
    if (params->k_quant_type == RN_CACHE_AS_IS && params->v_quant_type == RN_CACHE_AS_IS) {
        return RN_OK;
    }

    if (params->k_quant_type == RN_CACHE_AS_IS || params->v_quant_type == RN_CACHE_AS_IS ||
        group->inputs[RN_GROUP_KEY_SCALE] == NULL || group->inputs[RN_GROUP_VALUE_SCALE] == NULL ||
        (params->kv_cache_bit_width != 4 && params->kv_cache_bit_width != CHAR_BIT)) {
        return RN_FAIL(RN_INVALID_MODEL, "a quantized cache needs a type and scales for both keys "
                                         "and values, and a kv_cache_bit_width of 4 or 8");
    }
    return RN_OK;
}

static rn_status check_operands(const rn_rewrite *rewrite, const rn_group_query *group)
{
    const rn_group_params *params = group->params;
    rn_value *const *inputs = group->inputs;
    const rn_value *cosines = inputs[RN_GROUP_COSINES];

    if (inputs[QUERY]->fact.rank != 3 || (inputs[KEY] == NULL) != (inputs[VALUE] == NULL)) {
        return RN_FAIL(
            RN_INVALID_MODEL,
            "the query must have rank 3, and come with both a key and a value or with neither");
    }
    if (params->kv_num_heads < 1 || params->num_heads < params->kv_num_heads ||
        params->num_heads > INT32_MAX) {
        return RN_FAIL(RN_INVALID_MODEL, "num_heads must be a multiple of kv_num_heads");
    }
    if (params->do_rotary && (cosines == NULL || inputs[RN_GROUP_SINES] == NULL ||
                              cosines->fact.rank != 2 || !rn_dim_is_int(cosines->fact.shape[1]))) {
        return RN_FAIL(RN_INVALID_MODEL,
                       "do_rotary needs cos_cache and sin_cache, as matrices of a fixed width");
    }
    RN_TRY(check_quantization(group));
    return check_window(group, rn_output_is_wanted(rewrite, RN_GROUP_SCORES));
}

/* A count that does not fit gives a last slot of -1, which the caches refuse. */
static void set_lengths(rn_rewrite *rewrite, rn_group_query *group)
{
    /* Some exporters leave the lengths as a column. */
    rn_value *last = RN_EMIT(rewrite, reshape, NULL, group->inputs[RN_GROUP_LAST_KEYS],
                             RN_EMIT_INTS(rewrite, -1));
    group->last_keys = group->last_slots = last;

    rn_value *counts = group->inputs[RN_GROUP_QUERY_COUNTS];
    if (counts != NULL) {
        rn_value *tokens =
            rn_emit_cast(rewrite, rn_emit_size(rewrite, group->inputs[QUERY], 1), RN_I32);
        rn_value *one = rn_rewrite_scalar(rewrite, RN_I32, 1);
        rn_value *most = RN_EMIT(rewrite, min, NULL, tokens, rn_emit_add(rewrite, last, one));
        rn_value *nearest =
            RN_EMIT(rewrite, min, NULL, most,
                    RN_EMIT(rewrite, max, NULL, counts, rn_rewrite_scalar(rewrite, RN_I32, 0)));
        group->last_slots =
            RN_EMIT(rewrite, where, NULL, RN_EMIT(rewrite, equal, NULL, nearest, counts),
                    rn_emit_add(rewrite, last, RN_EMIT(rewrite, sub, NULL, tokens, counts)),
                    rn_rewrite_scalar(rewrite, RN_I32, -1));
    }
}

rn_value *rn_group_positions(rn_rewrite *rewrite, const rn_group_query *group)
{
    rn_value *const *inputs = group->inputs;
    rn_value *tokens = rn_emit_size(rewrite, inputs[QUERY], 1);
    rn_value *places = rn_emit_places(rewrite, inputs[QUERY], 1);

    if (inputs[RN_GROUP_POSITIONS] != NULL && inputs[RN_GROUP_QUERY_COUNTS] != NULL) {
        return inputs[RN_GROUP_POSITIONS];
    }

    /* A first prompt counts on from the first position that is given. */
    if (inputs[RN_GROUP_POSITIONS] != NULL) {
        rn_value *total = rn_emit_cast(rewrite, inputs[RN_GROUP_TOTAL_LENGTH], RN_I64);
        rn_value *first =
            rn_emit_pick(rewrite, rn_emit_pick(rewrite, inputs[RN_GROUP_POSITIONS], 0, 0), 0, 0);
        return RN_EMIT(rewrite, where, NULL, RN_EMIT(rewrite, equal, NULL, total, tokens),
                       rn_emit_add(rewrite, places, first), inputs[RN_GROUP_POSITIONS]);
    }

    rn_value *last =
        RN_EMIT(rewrite, unsqueeze, NULL, rn_emit_cast(rewrite, group->last_slots, RN_I64),
                RN_EMIT_INTS(rewrite, 1));
    rn_value *before_last =
        RN_EMIT(rewrite, sub, NULL, tokens, rn_rewrite_scalar(rewrite, RN_I64, 1));
    rn_value *first = RN_EMIT(rewrite, max, NULL, RN_EMIT(rewrite, sub, NULL, last, before_last),
                              rn_rewrite_scalar(rewrite, RN_I64, 0));
    return rn_emit_add(rewrite, first, places);
}

/* The positions of a first prompt, without a look at its length. */
static rn_value *emit_prompt_positions(rn_rewrite *rewrite, const rn_group_query *group)
{
    rn_value *const *inputs = group->inputs;
    rn_value *places = rn_emit_places(rewrite, inputs[QUERY], 1);

    if (inputs[RN_GROUP_POSITIONS] != NULL) {
        rn_value *first =
            rn_emit_pick(rewrite, rn_emit_pick(rewrite, inputs[RN_GROUP_POSITIONS], 0, 0), 0, 0);
        places = rn_emit_add(rewrite, places, first);
    }
    return RN_EMIT(rewrite, expand, NULL, places,
                   rn_rewrite_dims(rewrite, inputs[QUERY]->fact.shape, 2));
}

static void rotate(rn_rewrite *rewrite, const rn_group_query *group, rn_value **operands,
                   rn_value *positions)
{
    const rn_group_params *params = group->params;
    rn_value *const *inputs = group->inputs;
    rn_dim turned = rn_dim_affine(rewrite->dims, inputs[RN_GROUP_COSINES]->fact.shape[1], 2, 0);

    for (int i = QUERY; i <= KEY; i++) {
        rn_rotary_params rotary = {
            .interleaved = params->rotary_interleaved,
            .num_heads = i == QUERY ? params->num_heads : params->kv_num_heads,
            .rotary_embedding_dim = turned.constant,
        };
        operands[i] = RN_EMIT(rewrite, rotary_embedding, &rotary, operands[i],
                              inputs[RN_GROUP_COSINES], inputs[RN_GROUP_SINES], positions);
    }
}

/* A smooth softmax is one with a sink of 0. */
static rn_value *emit_sinks(rn_rewrite *rewrite, const rn_group_query *group)
{
    const rn_group_params *params = group->params;
    rn_value *sinks = group->inputs[RN_GROUP_SINKS];
    if (sinks != NULL || params->smooth_softmax != 1) {
        return sinks;
    }
    return RN_EMIT(rewrite, expand, NULL, rn_rewrite_scalar(rewrite, RN_F32, 0),
                   RN_EMIT_INTS(rewrite, params->num_heads));
}

/* Fills in the queries, keys and values, and returns the size of a head. */
static int64_t read_operands(rn_rewrite *rewrite, const rn_group_query *group,
                             rn_value *operands[RN_ATTENTION_MASK])
{
    const rn_group_params *params = group->params;
    rn_value *const *inputs = group->inputs;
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
static bool is_streamed_prompt(const rn_rewrite *rewrite, const rn_group_query *group,
                               rn_value **mask)
{
    rn_value *const *inputs = group->inputs;
    const rn_dim *shape = inputs[QUERY]->fact.shape;

    bool is_prompt = rewrite->is_for_streams && rn_dim_mentions(shape[1], RN_LENGTH_SYMBOL) &&
                     rn_value_is_all(inputs[RN_GROUP_TOTAL_LENGTH], shape[1]) &&
                     inputs[RN_GROUP_QUERY_COUNTS] == NULL;
    for (int i = RN_GROUP_PAST_KEY;
         i <= RN_GROUP_PAST_VALUE && !group->params->sliding_window_cache; i++) {
        is_prompt &= inputs[i] == NULL ||
                     (inputs[i]->fact.rank == 4 && rn_dim_is(inputs[i]->fact.shape[2], 0));
    }

    *mask = rn_summed_mask(inputs[RN_GROUP_LAST_KEYS], shape[0], shape[1]);
    return is_prompt &&
           (*mask != NULL || rn_value_is_all(inputs[RN_GROUP_LAST_KEYS],
                                             rn_dim_affine(rewrite->dims, shape[1], 1, -1)));
}

static void normalize(rn_rewrite *rewrite, const rn_group_query *group, rn_value **operands,
                      int64_t size)
{
    const rn_group_params *params = group->params;
    for (int i = QUERY; i <= KEY; i++) {
        rn_value *scale = group->inputs[RN_GROUP_QUERY_NORM + i];
        float epsilon = i == QUERY ? params->q_norm_epsilon : params->k_norm_epsilon;
        if (scale != NULL) {
            scale = RN_EMIT(rewrite, reshape, NULL, scale, RN_EMIT_INTS(rewrite, size));
            operands[i] = rn_heads_normalize(rewrite, operands[i], scale,
                                             epsilon != 0 ? epsilon : params->qk_norm_epsilon);
            operands[i] = rn_emit_cast(rewrite, operands[i], group->inputs[QUERY]->fact.dtype);
        }
    }
}

static void set_operands(rn_rewrite *rewrite, rn_group_query *group)
{
    const rn_group_params *params = group->params;
    rn_value *operands[RN_ATTENTION_MASK] = {0};
    int64_t size = read_operands(rewrite, group, operands);
    normalize(rewrite, group, operands, size);
    if (params->do_rotary) {
        rotate(rewrite, group, operands,
               group->is_streamed_prompt ? emit_prompt_positions(rewrite, group)
                                         : rn_group_positions(rewrite, group));
    }

    /* Padding may lie a whole window past the keys, and then sees none. */
    group->attention.params.scoring = (rn_scoring){
        .softcap = params->softcap,
        .is_causal = params->causal,
        .band = RN_MAX(params->local_window_size, 0),
        .zeroes_blind = params->local_window_size > 0,
    };
    for (int i = QUERY; i <= VALUE; i++) {
        rn_heads_set(&group->attention, i, operands[i],
                     i == QUERY ? params->num_heads : params->kv_num_heads, size);
    }
    group->attention.inputs[RN_ATTENTION_SINKS] = emit_sinks(rewrite, group);
}

bool rn_group_start(rn_rewrite *rewrite, rn_group_query *group)
{
    if (rewrite->status == RN_OK && rn_rewrite_check(rewrite, check_operands(rewrite, group))) {
        set_lengths(rewrite, group);
        set_operands(rewrite, group);
    }
    return rewrite->status == RN_OK;
}

/* A stream cannot wait for the sum of the mask, so the mask itself hides the padding. */
static rn_value *attend_to_prompt(rn_rewrite *rewrite, rn_group_query *group, rn_value *mask)
{
    const rn_group_params *params = group->params;
    rn_heads *attention = &group->attention;
    rn_value *bias = group->inputs[RN_GROUP_SCORE_BIAS];

    /* Only a cache that is all the keys as they are can be streamed. */
    bool is_plain = !params->sliding_window_cache && params->k_quant_type == RN_CACHE_AS_IS;
    if (!is_plain) {
        rn_group_query cached = *group;
        rn_group_attend_to_caches(rewrite, &cached);
    }
    for (int i = KEY; i <= VALUE; i++) {
        attention->inputs[i] = rn_group_round(rewrite, group, i);
        rn_value *keys = rn_heads_extend(rewrite, attention, i, NULL);
        if (is_plain) {
            rn_replace_output(rewrite, i, keys);
        }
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
    return rn_heads_attend(rewrite, attention, params->scale, group->inputs[QUERY]->fact.dtype);
}

static rn_value *expand_group_query(rn_rewrite *rewrite)
{
    rn_group_query group = {.params = rewrite->root->params};
    for (int i = 0; i < RN_GROUP_INPUT_COUNT; i++) {
        group.inputs[i] = rewrite->root->inputs[i];
    }

    rn_value *mask = NULL;
    group.is_streamed_prompt =
        group.inputs[QUERY]->fact.rank == 3 && is_streamed_prompt(rewrite, &group, &mask);
    if (!rn_group_start(rewrite, &group)) {
        return NULL;
    }

    rn_value *result = group.is_streamed_prompt ? attend_to_prompt(rewrite, &group, mask)
                                                : rn_group_attend_to_caches(rewrite, &group);
    if (rn_output_is_wanted(rewrite, RN_GROUP_SCORES)) {
        rn_score_form form = {group.inputs[RN_GROUP_TOTAL_LENGTH],
                              .are_weights = group.params->qk_output == AFTER_SOFTMAX};
        rn_value *scores = rn_heads_scores(rewrite, group.attention, &form);
        rn_replace_output(rewrite, RN_GROUP_SCORES,
                          rn_emit_cast(rewrite, scores, group.inputs[QUERY]->fact.dtype));
    }
    return result;
}

/* clang-format off */
#define CACHE {RN_SINGLE_FLOATS | RN_SET(RN_I8) | RN_SET(RN_U8), RN_OPTIONAL}
#define SCALE {RN_SET(RN_F32), RN_OPTIONAL}
/* clang-format on */

const rn_op rn_op_group_query_attention = {
    .id = RN_ID(group_query_attention),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "GroupQueryAttention",
    RN_OP_INPUTS(RN_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL, CACHE, CACHE, {RN_SET(RN_I32), 0},
                 {RN_SET(RN_I32), 0}, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL,
                 {RN_SET(RN_I64), RN_OPTIONAL}, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL, SCALE, SCALE,
                 RN_OPTIONAL_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_INT32),
    .max_outputs = RN_GROUP_SCORES + 1,
    RN_OP_PARAMS(rn_group_params, group_query_attrs),
    .expand = expand_group_query,
};
