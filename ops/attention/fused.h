/*
 * The params of the private operator Attention, which is float32 but for keys and values of
 * float16. Its inputs are numbered as in ops/kernels/attention.h. The optional mask broadcasts to
 * [batch, heads, queries, keys].
 */
#ifndef RN_ATTENTION_FUSED_H
#define RN_ATTENTION_FUSED_H

#include "ops/kernels/attention.h"

/* The optional inputs after the mask, whose meaning is that in rn_attention_data. */
enum {
    RN_ATTENTION_LAST_KEYS = RN_ATTENTION_MASK + 1,
    RN_ATTENTION_SINKS,
    RN_ATTENTION_EARLIER_BOUNDS, /* only in a stream: the second output of the segment before */
    RN_ATTENTION_INPUT_COUNT,
};

enum {
    RN_ATTENTION_RESULT,
    RN_ATTENTION_BOUNDS, /* each head's rn_score_bounds, which a stream with a soft mask carries */
    RN_ATTENTION_PEAKS,  /* [batch, heads, queries]: the highest score of each query */
    RN_ATTENTION_OUTPUT_COUNT,
};

/*
 * All zeros stands for [batch, heads, tokens, size]. A token-major operand is [batch, tokens,
 * width], and has its heads side by side from the column `offset` on.
 */
typedef struct {
    bool is_token_major;
    int64_t heads;
    int64_t size;
    int64_t offset;
} rn_attention_operand;

/* Keys and values may have fewer heads than the queries, if their counts divide that one. */
typedef struct {
    rn_scoring scoring;
    rn_attention_operand operands[RN_ATTENTION_MASK];
    bool output_is_token_major;
} rn_attention_params;

#endif
