/* What the expansions of ONNX Runtime's attention operators share. */
#ifndef RN_MICROSOFT_HEADS_H
#define RN_MICROSOFT_HEADS_H

#include "ops/attention/fused.h"
#include "ops/microsoft/operands.h"

/* A fused Attention in the making. Its inputs may still be of any float type. */
typedef struct {
    rn_attention_params params;
    rn_value *inputs[RN_ATTENTION_INPUT_COUNT];
} rn_heads;

/* The size of each of `heads` along an axis. Fails the expansion, and gives 0, if there is none. */
int64_t rn_heads_size(rn_rewrite *rewrite, rn_dim width, int64_t heads);

/* Makes `value`, which is [batch, tokens, heads * size], one of the operands. */
void rn_heads_set(rn_heads *attention, int operand, rn_value *value, int64_t heads, int64_t size);

/* Cuts the last axis into queries, keys and values. Leaves `parts` alone on a failure. */
void rn_heads_split(rn_rewrite *rewrite, rn_value *packed, const int64_t widths[RN_ATTENTION_MASK],
                    rn_value *parts[RN_ATTENTION_MASK]);

/* The RMS normalization of each head, as long as `scale`, along the last axis; in float32. */
rn_value *rn_heads_normalize(rn_rewrite *rewrite, rn_value *value, rn_value *scale, float epsilon);

/* The result, as [batch, tokens, heads * size] of `dtype`. A `scale` of 0 is the usual one. */
rn_value *rn_heads_attend(rn_rewrite *rewrite, rn_heads *attention, float scale, rn_dtype dtype);

/* The attributes of MultiHeadAttention, with which those of Attention and QAttention begin. */
typedef struct {
    int64_t num_heads;
    float scale;
    float mask_filter_value;
    bool unidirectional;
} rn_multi_head_params;

#define RN_MULTI_HEAD_ATTRS                                                \
    RN_ATTR_REQUIRED_INT(rn_multi_head_params, num_heads),                 \
        RN_ATTR_FLOAT(rn_multi_head_params, scale, 0.0f),                  \
        RN_ATTR_FLOAT(rn_multi_head_params, mask_filter_value, -10000.0f), \
        RN_ATTR_BOOL(rn_multi_head_params, unidirectional, false)

/*
 * Gives the keys or the values the layout [batch, heads, tokens, size], after those of `past`,
 * which may be NULL. Returns them.
 */
rn_value *rn_heads_extend(rn_rewrite *rewrite, rn_heads *attention, int operand, rn_value *past);

/*
 * The same for a `past` of a fixed size, of which `length` tokens count. The new ones replace the
 * next, and the attention sees no further.
 */
rn_value *rn_heads_fill(rn_rewrite *rewrite, rn_heads *attention, int operand, rn_value *past,
                        rn_value *length);

/*
 * Sets the mask, once the keys are complete. `padding` is int32 in any of ONNX Runtime's forms,
 * and `bias` is added to the scores. Either may be NULL.
 */
void rn_heads_mask(rn_rewrite *rewrite, rn_heads *attention, rn_value *padding, rn_value *bias);

#endif
