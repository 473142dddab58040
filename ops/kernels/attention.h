/*
 * Float32 attention, softmax(scale Q K^T + mask) V, with a running softmax over blocks of keys.
 * Keys and values are read where they lie, and results do not depend on the threads.
 */
#ifndef RN_KERNELS_ATTENTION_H
#define RN_KERNELS_ATTENTION_H

#include "ops/kernels/kernels.h"
#include "runtime/base/integer.h"
#include "runtime/base/workers.h"

/* How a mask with a finite fill hid the keys that `is_causal` and `band` now stand for. */
typedef struct rn_soft_mask {
    float fill;             /* 0 if there was no such mask */
    bool is_added;          /* to the score, or else put in its place */
    bool hides_only_by_age; /* later keys were hidden outright */
} rn_soft_mask;

/* Query q stands at key q + keys - queries, so that the last query is at the last key. */
typedef struct rn_scoring {
    float scale;
    float softcap;   /* if positive, a scaled product s becomes softcap tanh(s / softcap) */
    float mask_fill; /* the score wherever a bool mask is false */
    bool is_causal;  /* a query sees no key after its own */
    int64_t band;    /* nor any that is this far or further before its own; 0 for no limit */

    /* Hidden keys are skipped only where soft_mask.h proves that they weigh nothing. */
    rn_soft_mask soft;

    /* Zeros in place of NaN: for a query that sees no key, or for any whose softmax is NaN. */
    bool zeroes_blind;
    bool zeroes_nan;
} rn_scoring;

/* Strides count elements, and are 0 along an axis that is broadcast. */
typedef struct rn_head_layout {
    size_t offset;
    size_t batch_stride;
    size_t head_stride;
    size_t row_stride;
    size_t group; /* how many heads in a row share one */
} rn_head_layout;

enum {
    RN_ATTENTION_QUERY,
    RN_ATTENTION_KEY,
    RN_ATTENTION_VALUE,
    RN_ATTENTION_MASK,
    RN_ATTENTION_OUTPUT,
    RN_ATTENTION_OPERAND_COUNT,
};

typedef struct rn_attention {
    rn_scoring scoring;
    size_t batch;
    size_t heads;
    size_t queries;
    size_t keys;
    size_t padding; /* how many of the last queries stand past the last key */
    size_t key_size;
    size_t value_size;
    rn_head_layout layouts[RN_ATTENTION_OPERAND_COUNT];
    size_t mask_key_stride; /* 0 or 1 */
    bool mask_is_bool;      /* or else floats that are added */
    bool reads_halves;      /* the keys and values are float16 */

    /* A query's bits then depend only on itself and on the keys that it sees. */
    bool is_row_by_row;
} rn_attention;

/* The output overlaps nothing else. */
typedef struct rn_attention_data {
    const float *query;
    const void *key;
    const void *value;
    const void *mask; /* may be NULL */
    float *output;

    /*
     * May be NULL. For each batch entry, the last key that there is. If that leaves fewer keys than
     * queries, the first query stands at the first key.
     */
    const int32_t *last_keys;

    /* May be NULL. For each head, the score of one more key, whose value is zero. */
    const float *sinks;

    /* May be NULL. Gets the highest score of each query, head after head. */
    float *peaks;
} rn_attention_data;

size_t rn_attention_scratch_size(const rn_attention *attention, int threads);

/* `scratch` is aligned to RN_ALIGNMENT. */
void rn_attention_run(const rn_kernels *kernels, rn_workers *workers, const rn_attention *attention,
                      const rn_attention_data *data, void *scratch);

/* The operands of one head, which is counted through the batch. */
rn_attention_data rn_attention_head(const rn_attention *attention, const rn_attention_data *data,
                                    size_t head);

/* The rest is between the driver and the vector kernels. */

enum {
    RN_ATTENTION_BLOCK_QUERIES = 256,
    RN_ATTENTION_BLOCK_KEYS = 96,

    /* One query takes its keys in *spans* of this many, from the first that it sees. */
    RN_ATTENTION_SPAN_KEYS = 256,

    /* The most heads that read the keys and values of a span together. */
    RN_ATTENTION_SHARERS = 8,
};

/* What a query gets from one span alone. */
typedef struct rn_span_result {
    float peak;   /* the highest score */
    float total;  /* of the weights, e^(score - peak) */
    float sums[]; /* of the values times their weights */
} rn_span_result;

static inline size_t rn_span_result_size(const rn_attention *attention)
{
    return rn_size_round_up(sizeof(rn_span_result) + attention->value_size * sizeof(float),
                            RN_ALIGNMENT);
}

/* Where a head's key or value begins. */
static inline const void *rn_attention_row(const rn_attention *attention,
                                           const rn_attention_data *head, int operand, size_t key)
{
    const char *first = operand == RN_ATTENTION_KEY ? head->key : head->value;
    size_t element_size = attention->reads_halves ? sizeof(uint16_t) : sizeof(float);
    return first + key * attention->layouts[operand].row_stride * element_size;
}

/* Some queries of one head, RN_ATTENTION_BLOCK_QUERIES at most. */
typedef struct rn_attention_block {
    const rn_attention *attention;
    rn_attention_data head;
    size_t first_query;
    size_t end_query;
    float *scratch;
    float sink;              /* -inf for none */
    bool weighs_hidden_keys; /* as the soft mask has it; only one query at a time can */
} rn_attention_block;

/* One query of some heads that share their keys and values. */
typedef struct rn_attention_sharers {
    const rn_attention_block *heads;
    size_t count;
    size_t query;
} rn_attention_sharers;

typedef struct rn_key_range {
    size_t first;
    size_t end;
} rn_key_range;

/* The keys that a query sees, but for the mask. */
static inline rn_key_range rn_visible_keys(const rn_attention *attention, size_t query)
{
    int64_t keys = (int64_t)attention->keys;
    int64_t past_own =
        (int64_t)(query + attention->padding) + keys - (int64_t)attention->queries + 1;
    int64_t band = attention->scoring.band;

    int64_t first = band > 0 && past_own > band ? past_own - band : 0;
    int64_t end = attention->scoring.is_causal ? rn_clamp(past_own, 0, keys) : keys;
    return (rn_key_range){(size_t)first, (size_t)end};
}

/* Applies a query's mask to its scores for some keys, which lie `stride` apart. */
static inline void rn_mask_scores(const rn_attention_block *block, size_t query, rn_key_range keys,
                                  float *scores, size_t stride)
{
    const rn_attention *attention = block->attention;
    size_t row = query * attention->layouts[RN_ATTENTION_MASK].row_stride;

    for (size_t key = keys.first; key < keys.end; key++, scores += stride) {
        size_t index = row + key * attention->mask_key_stride;
        if (!attention->mask_is_bool) {
            *scores += ((const float *)block->head.mask)[index];
        } else if (((const uint8_t *)block->head.mask)[index] == 0) {
            *scores = attention->scoring.mask_fill;
        }
    }
}

/* What a query's weighted sum is divided by may be 0 or NaN. With no keys there is no softmax. */
static inline bool rn_attention_gives_zeros(const rn_attention *attention, float total)
{
    return attention->keys == 0 || (attention->scoring.zeroes_blind && total == 0.0f) ||
           (attention->scoring.zeroes_nan && !(total > 0.0f));
}

/* Each query has a lane to itself, so this wants many of them. */
struct rn_attention_tiles_kernels {
    void (*attend)(const rn_attention_block *block);
};

/* One query at a time. */
struct rn_attention_rows_kernels {
    void (*attend)(const rn_attention_block *block);

    /*
     * The same bits in two steps, so that threads can share a query's keys. The first writes a
     * result for each head, unless the span is past the last. The second takes a head's results,
     * which lie one after another.
     */
    void (*weigh_span)(rn_attention_sharers sharers, size_t span, rn_span_result *const *results);
    void (*join_spans)(const rn_attention_block *block, size_t query, const char *results);
};

#endif
