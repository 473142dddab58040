/*
 * Attention for one query at a time. Each span of keys has a softmax of its own, and their results
 * are joined in order.
 */
#include "ops/kernels/attention.h"
#include "ops/kernels/vector/running_softmax.h"

#include <string.h>

enum {
    /* Enough sums to hide the latency of a multiply-add. */
    MANY_VECTORS = 8,
    FEW_VECTORS = 4,

    /* Heads take turns at so many values, which meanwhile stay in the nearest cache. */
    VALUES_PER_TURN = 16,

    /* How many rows ahead of their use keys and values are asked for. */
    ROWS_AHEAD = 16,
};

/* Some keys or values. */
typedef struct {
    const void *first;
    size_t stride;
    size_t count;
    size_t size;
} rows;

static rows rows_of(const rn_attention_block *block, int operand, rn_key_range keys)
{
    const rn_attention *attention = block->attention;
    return (rows){
        .first = rn_attention_row(attention, &block->head, operand, keys.first),
        .stride = attention->layouts[operand].row_stride,
        .count = keys.end - keys.first,
        .size = operand == RN_ATTENTION_KEY ? attention->key_size : attention->value_size,
    };
}

VEC_INLINE vec load_row(rows source, size_t row, size_t column, size_t lanes, bool is_half)
{
    size_t index = row * source.stride + column;
    return is_half ? vec_load_halves_up_to((const uint16_t *)source.first + index, lanes)
                   : vec_load_up_to((const float *)source.first + index, lanes);
}

/* A long cache comes from memory. `count` rows from `first` on may reach past the last. */
VEC_INLINE void fetch_rows(rows source, size_t first, size_t count, bool is_half)
{
    size_t element_size = is_half ? sizeof(uint16_t) : sizeof(float);
    for (size_t row = first; row < RN_MIN(first + count, source.count); row++) {
        const char *start = (const char *)source.first + row * source.stride * element_size;
        for (size_t offset = 0; offset < source.size * element_size; offset += RN_ALIGNMENT) {
            __builtin_prefetch(start + offset);
        }
    }
}

/* The products of a query with `count` keys, one to a lane. The last key fills any other lanes. */
VEC_INLINE vec dot_keys(const float *query, rows keys, size_t first, size_t count, bool is_half)
{
    vec sums[VEC_LANES];
    VEC_UNROLL
    for (size_t lane = 0; lane < VEC_LANES; lane++) {
        sums[lane] = vec_zero();
    }

    size_t column = 0;
    for (; column + VEC_LANES <= keys.size; column += VEC_LANES) {
        vec part = vec_load(query + column);
        VEC_UNROLL
        for (size_t lane = 0; lane < VEC_LANES; lane++) {
            vec key = load_row(keys, first + RN_MIN(lane, count - 1), column, VEC_LANES, is_half);
            sums[lane] = vec_fma(part, key, sums[lane]);
        }
    }

    size_t rest = keys.size % VEC_LANES;
    if (rest > 0) {
        vec part = vec_load_up_to(query + column, rest);
        VEC_UNROLL
        for (size_t lane = 0; lane < VEC_LANES; lane++) {
            vec key = load_row(keys, first + RN_MIN(lane, count - 1), column, rest, is_half);
            sums[lane] = vec_fma(part, key, sums[lane]);
        }
    }

    vec_transpose(sums);
    VEC_UNROLL
    for (size_t lane = 1; lane < VEC_LANES; lane++) {
        sums[0] = vec_add(sums[0], sums[lane]);
    }
    return sums[0];
}

/* Each head's scores follow the last one's in the scratch memory. */
static float *scores_of(rn_attention_sharers sharers, size_t head)
{
    return sharers.heads->scratch + head * RN_ATTENTION_SPAN_KEYS;
}

/* The values are asked for as the keys are read, so that memory is never idle. */
VEC_INLINE void dot_all_keys(rn_attention_sharers sharers, rows keys, rows values, bool is_half)
{
    size_t offset =
        sharers.query * sharers.heads->attention->layouts[RN_ATTENTION_QUERY].row_stride;

    for (size_t key = 0; key < keys.count; key += VEC_LANES) {
        if (keys.count > ROWS_AHEAD) {
            fetch_rows(keys, key + ROWS_AHEAD, VEC_LANES, is_half);
            fetch_rows(values, key / 2, VEC_LANES / 2, is_half);
        }

        for (size_t head = 0; head < sharers.count; head++) {
            const float *query = sharers.heads[head].head.query + offset;
            vec_store(scores_of(sharers, head) + key,
                      key + VEC_LANES <= keys.count
                          ? dot_keys(query, keys, key, VEC_LANES, is_half)
                          : dot_keys(query, keys, key, keys.count - key, is_half));
        }
    }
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

static void mask_keys(const rn_attention_block *block, size_t query, rn_key_range keys,
                      float *scores)
{
    const rn_attention *attention = block->attention;
    if (attention->mask_is_bool || attention->mask_key_stride == 0) {
        rn_mask_scores(block, query, keys, scores, 1);
        return;
    }

    size_t count = keys.end - keys.first;
    const float *terms = (const float *)block->head.mask + keys.first +
                         query * attention->layouts[RN_ATTENTION_MASK].row_stride;
    for (size_t i = 0; i < count; i += VEC_LANES) {
        vec_store(scores + i, vec_add(vec_load(scores + i), vec_load_up_to(terms + i, count - i)));
    }
}

/* Makes scores of a query's products with some keys. It fills whole vectors, with -inf at the end.
 */
static void score_keys(const rn_attention_block *block, size_t query, rn_key_range keys,
                       float *scores)
{
    const rn_attention *attention = block->attention;
    size_t count = keys.end - keys.first;

    for (size_t i = 0; i < count; i += VEC_LANES) {
        vec scaled = vec_mul(vec_load(scores + i), vec_splat(attention->scoring.scale));
        if (attention->scoring.softcap > 0) {
            scaled = softmax_cap(scaled, attention->scoring.softcap);
        }
        vec_mask exists = vec_first_lanes(RN_MIN(count - i, VEC_LANES));
        vec_store(scores + i, vec_select(exists, scaled, vec_splat(-INFINITY)));
    }

    if (block->head.mask != NULL) {
        mask_keys(block, query, keys, scores);
    }
    if (block->weighs_hidden_keys) {
        fill_hidden_keys(attention, query, keys, scores);
    }
}

/* What a call of sum_columns fixes, so that its loops unroll. */
typedef struct {
    size_t vectors;
    size_t lanes;
    bool is_half;
} column_shape;

VEC_INLINE void sum_columns(rows values, rn_key_range keys, const float *weights, size_t column,
                            column_shape shape, float *target)
{
    vec sums[MANY_VECTORS];
    VEC_UNROLL
    for (size_t v = 0; v < shape.vectors; v++) {
        float *earlier = target + column + v * VEC_LANES;
        sums[v] = keys.first > 0 ? vec_load_up_to(earlier, shape.lanes) : vec_zero();
    }

    for (size_t key = keys.first; key < keys.end; key++) {
        vec weight = vec_splat(weights[key]);
        VEC_UNROLL
        for (size_t v = 0; v < shape.vectors; v++) {
            vec value = load_row(values, key, column + v * VEC_LANES, shape.lanes, shape.is_half);
            sums[v] = vec_fma(weight, value, sums[v]);
        }
    }

    VEC_UNROLL
    for (size_t v = 0; v < shape.vectors; v++) {
        vec_store_up_to(target + column + v * VEC_LANES, sums[v], shape.lanes);
    }
}

VEC_INLINE void sum_values(rows values, rn_key_range keys, const float *weights, float *sums,
                           bool is_half)
{
    const column_shape many = {MANY_VECTORS, VEC_LANES, is_half};
    const column_shape few = {FEW_VECTORS, VEC_LANES, is_half};

    size_t column = 0;
    for (; column + MANY_VECTORS * VEC_LANES <= values.size; column += MANY_VECTORS * VEC_LANES) {
        sum_columns(values, keys, weights, column, many, sums);
    }
    for (; column + FEW_VECTORS * VEC_LANES <= values.size; column += FEW_VECTORS * VEC_LANES) {
        sum_columns(values, keys, weights, column, few, sums);
    }
    for (; column < values.size; column += VEC_LANES) {
        column_shape one = {1, values.size - column, is_half};
        sum_columns(values, keys, weights, column, one, sums);
    }
}

static void turn_into_weights(rn_attention_sharers sharers, rn_key_range keys,
                              rn_span_result *const *results)
{
    size_t vectors = rn_size_pieces(keys.end - keys.first, VEC_LANES);

    for (size_t head = 0; head < sharers.count; head++) {
        float *scores = scores_of(sharers, head);
        score_keys(&sharers.heads[head], sharers.query, keys, scores);

        results[head]->peak = vec_reduce_max(softmax_highest(scores, vectors, VEC_LANES));
        vec shift = softmax_shift(vec_splat(results[head]->peak));
        results[head]->total = vec_reduce_sum(softmax_weigh(shift, scores, vectors, VEC_LANES));
    }
}

VEC_INLINE void weigh_keys_as(rn_attention_sharers sharers, rn_key_range keys,
                              rn_span_result *const *results, bool is_half)
{
    rows values = rows_of(sharers.heads, RN_ATTENTION_VALUE, keys);
    dot_all_keys(sharers, rows_of(sharers.heads, RN_ATTENTION_KEY, keys), values, is_half);
    turn_into_weights(sharers, keys, results);

    for (size_t first = 0; first < values.count; first += VALUES_PER_TURN) {
        rn_key_range turn = {first, RN_MIN(first + VALUES_PER_TURN, values.count)};
        if (values.count > ROWS_AHEAD) {
            fetch_rows(values, (values.count + first) / 2, VALUES_PER_TURN / 2, is_half);
        }
        for (size_t head = 0; head < sharers.count; head++) {
            sum_values(values, turn, scores_of(sharers, head), results[head]->sums, is_half);
        }
    }
}

static void weigh_keys(rn_attention_sharers sharers, rn_key_range keys,
                       rn_span_result *const *results)
{
    if (sharers.heads->attention->reads_halves) {
        weigh_keys_as(sharers, keys, results, true);
    } else {
        weigh_keys_as(sharers, keys, results, false);
    }
}

/* A query's output, while it is the sum of the spans so far. */
typedef struct {
    running_softmax softmax; /* the same in every lane */
    float *output;
    size_t size;
} running_row;

static running_row start_row(const rn_attention_block *block, size_t query)
{
    const rn_attention *attention = block->attention;
    float *output = block->head.output + query * attention->layouts[RN_ATTENTION_OUTPUT].row_stride;

    memset(output, 0, attention->value_size * sizeof(float));
    return (running_row){softmax_start(block->sink), output, attention->value_size};
}

static void add_span(running_row *row, const rn_span_result *result)
{
    vec shrinkage = softmax_raise(&row->softmax, vec_splat(result->peak));
    vec weight = vec_exp_nonpositive(vec_sub(vec_splat(result->peak), row->softmax.shift));
    row->softmax.total = vec_fma(weight, vec_splat(result->total), row->softmax.total);

    for (size_t i = 0; i < row->size; i += VEC_LANES) {
        vec earlier = vec_mul(vec_load_up_to(row->output + i, row->size - i), shrinkage);
        vec sums = vec_load_up_to(result->sums + i, row->size - i);
        vec_store_up_to(row->output + i, vec_fma(weight, sums, earlier), row->size - i);
    }
}

static void finish_row(const running_row *row, const rn_attention_block *block, size_t query)
{
    if (block->head.peaks != NULL) {
        block->head.peaks[query] = vec_reduce_max(row->softmax.peak);
    }

    if (rn_attention_gives_zeros(block->attention, vec_reduce_max(row->softmax.total))) {
        memset(row->output, 0, row->size * sizeof(float));
        return;
    }
    for (size_t i = 0; i < row->size; i += VEC_LANES) {
        vec sums = vec_load_up_to(row->output + i, row->size - i);
        vec_store_up_to(row->output + i, vec_div(sums, row->softmax.total), row->size - i);
    }
}

/* False past the query's last span. */
static bool find_span(const rn_attention_block *block, size_t query, size_t span,
                      rn_key_range *keys)
{
    const rn_attention *attention = block->attention;
    rn_key_range all = rn_visible_keys(attention, query);
    if (block->weighs_hidden_keys) {
        all.first = 0;
        all.end = attention->scoring.soft.hides_only_by_age ? all.end : attention->keys;
    }

    keys->first = all.first + span * RN_ATTENTION_SPAN_KEYS;
    keys->end = RN_MIN(keys->first + RN_ATTENTION_SPAN_KEYS, all.end);
    return keys->first < keys->end;
}

static void attend(const rn_attention_block *block)
{
    rn_span_result *result = (rn_span_result *)(block->scratch + RN_ATTENTION_SPAN_KEYS);

    for (size_t query = block->first_query; query < block->end_query; query++) {
        running_row row = start_row(block, query);
        rn_key_range keys;
        for (size_t span = 0; find_span(block, query, span, &keys); span++) {
            weigh_keys((rn_attention_sharers){block, 1, query}, keys, &result);
            add_span(&row, result);
        }
        finish_row(&row, block, query);
    }
}

static void weigh_span(rn_attention_sharers sharers, size_t span, rn_span_result *const *results)
{
    rn_key_range keys;
    if (find_span(sharers.heads, sharers.query, span, &keys)) {
        weigh_keys(sharers, keys, results);
    }
}

static void join_spans(const rn_attention_block *block, size_t query, const char *results)
{
    running_row row = start_row(block, query);
    rn_key_range keys;
    for (size_t span = 0; find_span(block, query, span, &keys); span++) {
        const char *result = results + span * rn_span_result_size(block->attention);
        add_span(&row, (const rn_span_result *)result);
    }
    finish_row(&row, block, query);
}

RN_KERNELS(attention_rows) = {
    .attend = attend,
    .weigh_span = weigh_span,
    .join_spans = join_spans,
};
