/* What the parts of GroupQueryAttention's expansion share. */
#ifndef RN_MICROSOFT_GROUP_QUERY_H
#define RN_MICROSOFT_GROUP_QUERY_H

#include "ops/microsoft/heads.h"

/* After the query, the key and the value, which are numbered as the fused attention's. */
enum {
    RN_GROUP_PAST_KEY = RN_ATTENTION_MASK,
    RN_GROUP_PAST_VALUE,
    RN_GROUP_LAST_KEYS,
    RN_GROUP_TOTAL_LENGTH,
    RN_GROUP_COSINES,
    RN_GROUP_SINES,
    RN_GROUP_POSITIONS,
    RN_GROUP_SCORE_BIAS,
    RN_GROUP_SINKS,
    RN_GROUP_KEY_SCALE,
    RN_GROUP_VALUE_SCALE,
    RN_GROUP_QUERY_NORM,
    RN_GROUP_KEY_NORM,
    RN_GROUP_QUERY_COUNTS,
    RN_GROUP_INPUT_COUNT,
};

/* The present key and value have the numbers of the key and the value. */
enum {
    RN_GROUP_SCORES = RN_ATTENTION_VALUE + 1
};

typedef enum {
    RN_CACHE_AS_IS,
    RN_CACHE_PER_TENSOR,
    RN_CACHE_PER_CHANNEL,
} rn_cache_quantization;

typedef struct {
    int64_t num_heads;
    int64_t kv_num_heads;
    int64_t local_window_size;
    int64_t smooth_softmax;
    int64_t qk_output;
    int64_t kv_cache_bit_width;
    rn_cache_quantization k_quant_type;
    rn_cache_quantization v_quant_type;
    float scale;
    float softcap;
    float qk_norm_epsilon;
    float q_norm_epsilon; /* 0 for that one */
    float k_norm_epsilon;
    bool causal;
    bool do_rotary;
    bool rotary_interleaved;
    bool sliding_window_cache;
} rn_group_params;

/* A node in the making. */
typedef struct {
    const rn_group_params *params;
    rn_value *inputs[RN_GROUP_INPUT_COUNT];
    bool is_streamed_prompt; /* its tokens are a stream's whole signal */

    /* rn_group_start sets these. The operands are token-major, with norms and rotations done. */
    rn_heads attention;
    rn_value *last_keys;  /* [batch] */
    rn_value *last_slots; /* the same, if the new tokens' padding is counted too */
} rn_group_query;

/* Says whether the expansion may go on. */
bool rn_group_start(rn_rewrite *rewrite, rn_group_query *group);

/* The places of the new tokens, as [batch, tokens]. Every layer emits the same, so they merge. */
rn_value *rn_group_positions(rn_rewrite *rewrite, const rn_group_query *group);

/* Adds the new keys and values to the caches, replaces the presents, and gives the result. */
rn_value *rn_group_attend_to_caches(rn_rewrite *rewrite, rn_group_query *group);

/* The new keys or values as the cache would give them back. */
rn_value *rn_group_round(rn_rewrite *rewrite, const rn_group_query *group, int operand);

#endif
