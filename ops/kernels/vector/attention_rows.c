/* Attention for one query at a time. Blocks count from the first key that the query sees. */
#include "ops/kernels/attention.h"
#include "ops/kernels/vector/running_softmax.h"

#include <string.h>

enum {
    BLOCK_KEYS = 256,

    /* Enough sums to hide the latency of a multiply-add. */
    COLUMN_VECTORS = 4,
};

/* The products of a query with `count` keys, one to a lane. The last key fills any other lanes. */
VEC_INLINE vec dot_keys(const float *query, size_t size, const float *keys, size_t stride,
                        size_t count)
{
    vec sums[VEC_LANES];
    VEC_UNROLL
    for (size_t lane = 0; lane < VEC_LANES; lane++) {
        sums[lane] = vec_zero();
    }

    for (size_t i = 0; i < size; i += VEC_LANES) {
        vec part = vec_load_up_to(query + i, size - i);
        VEC_UNROLL
        for (size_t lane = 0; lane < VEC_LANES; lane++) {
            const float *key = keys + RN_MIN(lane, count - 1) * stride;
            sums[lane] = vec_fma(part, vec_load_up_to(key + i, size - i), sums[lane]);
        }
    }

    vec_transpose(sums);
    VEC_UNROLL
    for (size_t lane = 1; lane < VEC_LANES; lane++) {
        sums[0] = vec_add(sums[0], sums[lane]);
    }
    return sums[0];
}

static void fill_hidden_keys(const rn_attention *attention, size_t query, rn_key_range keys,
                             float *scores)
{
    const rn_soft_mask *mask = &attention->scoring.soft;
    rn_key_range shown = rn_visible_keys(attention, query);

    for (size_t key = keys.first; key < keys.end; key++, scores++) {
        if (key < shown.first || key >= shown.end) {
            *scores = mask->is_added ? *scores + mask->fill : mask->fill;
        }
    }
}

/* Fills whole vectors, with -inf past the last key. */
static void score_keys(const rn_attention_block *block, size_t query, rn_key_range keys,
                       float *scores)
{
    const rn_attention *attention = block->attention;
    const float *row =
        block->head.query + query * attention->layouts[RN_ATTENTION_QUERY].row_stride;
    size_t stride = attention->layouts[RN_ATTENTION_KEY].row_stride;

    for (size_t key = keys.first; key < keys.end; key += VEC_LANES) {
        size_t count = RN_MIN(keys.end - key, VEC_LANES);
        vec dots =
            dot_keys(row, attention->key_size, block->head.key + key * stride, stride, count);
        vec scaled = vec_mul(dots, vec_splat(attention->scoring.scale));
        if (attention->scoring.softcap > 0) {
            scaled = softmax_cap(scaled, attention->scoring.softcap);
        }
        vec_store(scores + (key - keys.first),
                  vec_select(vec_first_lanes(count), scaled, vec_splat(-INFINITY)));
    }

    if (block->head.mask != NULL) {
        rn_mask_scores(block, query, keys, scores, 1);
    }
    if (block->weighs_hidden_keys) {
        fill_hidden_keys(attention, query, keys, scores);
    }
}

typedef struct {
    const float *weights;
    size_t count;
    const float *values;
    size_t stride;
    vec shrinkage;
} weighted_values;

VEC_INLINE void add_columns(const weighted_values *block, float *output, size_t column,
                            size_t vectors, size_t lanes)
{
    vec sums[COLUMN_VECTORS];
    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        sums[v] = vec_zero();
    }

    for (size_t key = 0; key < block->count; key++) {
        const float *value = block->values + key * block->stride + column;
        vec weight = vec_splat(block->weights[key]);
        VEC_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            sums[v] = vec_fma(weight, vec_load_up_to(value + v * VEC_LANES, lanes), sums[v]);
        }
    }

    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        float *target = output + column + v * VEC_LANES;
        vec earlier = vec_load_up_to(target, lanes);
        vec_store_up_to(target, vec_fma(earlier, block->shrinkage, sums[v]), lanes);
    }
}

static void add_values(const weighted_values *block, float *output, size_t size)
{
    size_t column = 0;
    for (; column + COLUMN_VECTORS * VEC_LANES <= size; column += COLUMN_VECTORS * VEC_LANES) {
        add_columns(block, output, column, COLUMN_VECTORS, VEC_LANES);
    }
    for (; column < size; column += VEC_LANES) {
        add_columns(block, output, column, 1, size - column);
    }
}

static void attend_row(const rn_attention_block *block, size_t query)
{
    const rn_attention *attention = block->attention;
    size_t stride = attention->layouts[RN_ATTENTION_VALUE].row_stride;
    float *output = block->head.output + query * attention->layouts[RN_ATTENTION_OUTPUT].row_stride;
    float *scores = block->scratch;
    memset(output, 0, attention->value_size * sizeof(float));

    /* Every lane holds the same softmax. */
    running_softmax softmax = softmax_start(block->sink);
    rn_key_range visible = rn_visible_keys(attention, query);
    if (block->weighs_hidden_keys) {
        visible.first = 0;
        visible.end = attention->scoring.soft.hides_only_by_age ? visible.end : attention->keys;
    }

    for (size_t first = visible.first; first < visible.end; first += BLOCK_KEYS) {
        size_t count = RN_MIN(visible.end - first, BLOCK_KEYS);
        size_t vectors = rn_size_pieces(count, VEC_LANES);
        score_keys(block, query, (rn_key_range){first, first + count}, scores);

        float highest = vec_reduce_max(softmax_highest(scores, vectors, VEC_LANES));
        vec shrinkage = softmax_raise(&softmax, vec_splat(highest));
        float sum = vec_reduce_sum(softmax_weigh(softmax.shift, scores, vectors, VEC_LANES));
        softmax.total = vec_add(softmax.total, vec_splat(sum));

        const float *values = block->head.value + first * stride;
        add_values(&(weighted_values){scores, count, values, stride, shrinkage}, output,
                   attention->value_size);
    }

    if (block->head.peaks != NULL) {
        block->head.peaks[query] = vec_reduce_max(softmax.peak);
    }

    float total = vec_reduce_max(softmax.total);
    bool gives_zeros = rn_attention_gives_zeros(attention, total);
    for (size_t i = 0; i < attention->value_size; i++) {
        output[i] = gives_zeros ? 0.0f : output[i] / total;
    }
}

static void attend(const rn_attention_block *block)
{
    for (size_t query = block->first_query; query < block->end_query; query++) {
        attend_row(block, query);
    }
}

RN_KERNELS(attention_rows) = {
    .attend = attend,
};
