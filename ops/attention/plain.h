/*
 * What ONNX's Attention and FlexAttention share: their params, their shapes, and attention in
 * double precision, a row of scores at a time. Rewrite rules send the usual cases to the fused
 * operator instead.
 */
#ifndef RN_ATTENTION_PLAIN_H
#define RN_ATTENTION_PLAIN_H

#include "runtime/graph/op.h"

/* FlexAttention has only the first three. */
enum {
    RN_PLAIN_QUERY,
    RN_PLAIN_KEY,
    RN_PLAIN_VALUE,
    RN_PLAIN_MASK,
    RN_PLAIN_PAST_KEY,
    RN_PLAIN_PAST_VALUE,
    RN_PLAIN_KEY_COUNTS,
};

enum {
    RN_PLAIN_PRESENT_KEY = 1,
    RN_PLAIN_PRESENT_VALUE,
    RN_PLAIN_SCORES,
};

typedef struct {
    float scale; /* NaN for one over the root of the head size */
    int64_t softmax_precision;

    /* Attention only. */
    bool is_causal;
    int64_t q_num_heads;
    int64_t kv_num_heads;
    int64_t qk_matmul_output_mode;
    int64_t left_window_size; /* how many keys before its own a query sees; -1 for all */
    int64_t right_window_size;
    float softcap;
    bool broadcasts_mask; /* opset 23: a mask of one column serves all keys, and is not padded */

    /* FlexAttention only. Those that are not NULL are its bodies, in this order. */
    const rn_attr *score_mod;
    const rn_attr *prob_mod;
} rn_plain_params;

/* An operand is [batch, heads, tokens, size], or [batch, tokens, heads * size]. */
typedef struct {
    rn_dim batch;
    rn_dim heads;
    rn_dim tokens;
    rn_dim size;
} rn_head_shape;

/* Checks the queries, keys and values, gives their shapes, and sets output 0. */
RN_MUST_CHECK rn_status rn_plain_infer(rn_infer *ctx, rn_head_shape shapes[RN_PLAIN_MASK]);

double rn_plain_scale(const rn_plain_params *params, int64_t head_size);

/* A row is one query of one head of one batch entry, numbered in that order. */
typedef struct {
    size_t heads;
    size_t shared_heads; /* of the keys and values */
    size_t queries;
    size_t keys; /* the past ones included */
    size_t rows;
    size_t key_size;
    size_t value_size;
    double scale;

    size_t operand_offsets[RN_PLAIN_MASK];
    size_t thread_offset;
    size_t thread_size;
} rn_plain_attention;

/* Makes ctx->plan an rn_plain_attention. */
RN_MUST_CHECK rn_status rn_plain_plan(rn_plan *ctx);

/*
 * Converts keys or values, after the past ones if any, to [batch, heads, tokens, size] of `dtype`.
 */
void rn_plain_gather(const rn_run *ctx, int operand, void *target, rn_dtype dtype);

/* Brings the operands into the scratch, which the functions below need. */
void rn_plain_load(const rn_run *ctx);

/* Calls `range` on all the rows. */
void rn_plain_for_rows(const rn_run *ctx, rn_range_fn *range, void *context);

/* A thread's room for a row of scores. */
double *rn_plain_row(const rn_run *ctx, int thread);

void rn_plain_score(const rn_run *ctx, size_t row, double *scores);

/* A query that sees no key gets zeros. */
void rn_plain_softmax(double *scores, size_t count);

/* Writes a row of output 0: the sum of the values, weighted by the thread's row. */
void rn_plain_mix(const rn_run *ctx, size_t row, int thread);

#endif
