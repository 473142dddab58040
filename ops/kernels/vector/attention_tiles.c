/*
 * Attention with a query in each lane. Queries, scores and sums are held transposed, in panels.
 * Keys and values are then read an element at a time, so need no packing, and the softmax never
 * has to add across lanes.
 */
#include "ops/kernels/attention.h"
#include "ops/kernels/pack.h"
#include "ops/kernels/vector/running_softmax.h"

#include <string.h>

enum {
    VECTORS = RN_PANEL_VECTORS,
    PANEL_WIDTH = VECTORS * VEC_LANES,
    MOST_PANELS = RN_ATTENTION_BLOCK_QUERIES / PANEL_WIDTH,
    TILE_ROWS = VEC_TILE_ROWS,
};

/* target[row] = target[row] * kept + the sum over k of left[row][k] * panel[k]. */
typedef struct {
    const float *left;
    size_t row_stride;
    size_t k_stride;
    size_t k;
    const float *panel;
    float *target;
    const vec *kept; /* NULL when the target holds nothing yet */
} panel_product;

VEC_INLINE void multiply_tile(const panel_product *restrict product, size_t row, size_t height)
{
    float *target = product->target + row * PANEL_WIDTH;
    vec sums[TILE_ROWS * VECTORS];
    VEC_UNROLL
    for (size_t i = 0; i < height * VECTORS; i++) {
        sums[i] = vec_zero();
    }

    const float *left = product->left + row * product->row_stride;
    const float *end = product->panel + product->k * PANEL_WIDTH;
    for (const float *panel = product->panel; panel < end; panel += PANEL_WIDTH) {
        VEC_UNROLL
        for (size_t i = 0; i < height * VECTORS; i++) {
            vec factor = vec_splat(left[i / VECTORS * product->row_stride]);
            sums[i] = vec_fma(factor, vec_load(panel + i % VECTORS * VEC_LANES), sums[i]);
        }
        left += product->k_stride;
    }

    VEC_UNROLL
    for (size_t i = 0; i < height * VECTORS; i++) {
        if (product->kept != NULL) {
            sums[i] =
                vec_fma(vec_load(target + i * VEC_LANES), product->kept[i % VECTORS], sums[i]);
        }
        vec_store(target + i * VEC_LANES, sums[i]);
    }
}

/* Sizes are mostly multiples of 4, so a full tile is not taken if it would leave two rows. */
static void multiply(const panel_product *product, size_t rows)
{
    size_t row = 0;
    for (; row + TILE_ROWS <= rows && row + TILE_ROWS + 2 != rows; row += TILE_ROWS) {
        multiply_tile(product, row, TILE_ROWS);
    }
    for (; row + 4 <= rows; row += 4) {
        multiply_tile(product, row, 4);
    }
    for (; row < rows; row++) {
        multiply_tile(product, row, 1);
    }
}

/* Up to PANEL_WIDTH queries. */
typedef struct {
    const rn_attention_block *block;
    size_t first;
    size_t count;
    float *queries; /* [key_size][lane], scaled */
    float *sums;    /* [value_size][lane] */
    running_softmax softmax[VECTORS];
} query_panel;

/* Adds rows of a matrix, one to a lane and each times `factor`, to a panel of `columns` rows. */
static void add_transposed(float *panel, const float *rows, size_t stride, size_t count,
                           size_t columns, float factor)
{
    for (size_t lane = 0; lane < count; lane += VEC_LANES) {
        for (size_t column = 0; column < columns; column += VEC_LANES) {
            vec square[VEC_LANES];
            VEC_UNROLL
            for (size_t i = 0; i < VEC_LANES; i++) {
                const float *row = rows + RN_MIN(lane + i, count - 1) * stride;
                square[i] = vec_load_up_to(row + column, columns - column);
            }

            vec_transpose(square);

            VEC_UNROLL
            for (size_t i = 0; i < VEC_LANES; i++) {
                if (column + i < columns) {
                    float *target = panel + (column + i) * PANEL_WIDTH + lane;
                    vec_store(target, vec_fma(square[i], vec_splat(factor), vec_load(target)));
                }
            }
        }
    }
}

static void apply_mask(const query_panel *panel, rn_key_range keys, float *scores)
{
    const rn_attention *attention = panel->block->attention;
    size_t stride = attention->layouts[RN_ATTENTION_MASK].row_stride;
    size_t count = keys.end - keys.first;

    if (attention->mask_is_bool || attention->mask_key_stride == 0) {
        for (size_t lane = 0; lane < panel->count; lane++) {
            rn_mask_scores(panel->block, panel->first + lane, keys, scores + lane, PANEL_WIDTH);
        }
        return;
    }

    const float *mask = (const float *)panel->block->head.mask + panel->first * stride + keys.first;
    if (stride != 0) {
        add_transposed(scores, mask, stride, panel->count, count, 1.0f);
        return;
    }

    for (size_t i = 0; i < count * VECTORS; i++) {
        float *target = scores + i * VEC_LANES;
        vec_store(target, vec_add(vec_load(target), vec_splat(mask[i / VECTORS])));
    }
}

static void hide_unseen_keys(const query_panel *panel, rn_key_range keys, float *scores)
{
    for (size_t lane = 0; lane < panel->count; lane++) {
        rn_key_range seen = rn_visible_keys(panel->block->attention, panel->first + lane);

        for (size_t key = keys.first; key < RN_MIN(seen.first, keys.end); key++) {
            scores[(key - keys.first) * PANEL_WIDTH + lane] = -INFINITY;
        }
        for (size_t key = RN_MAX(seen.end, keys.first); key < keys.end; key++) {
            scores[(key - keys.first) * PANEL_WIDTH + lane] = -INFINITY;
        }
    }
}

/* Keys or values as floats, from the key `first_key` on. */
typedef struct {
    const float *data;
    size_t stride;
    size_t first_key;
} float_rows;

static const float *row_at(const float_rows *rows, size_t key)
{
    return rows->data + (key - rows->first_key) * rows->stride;
}

static void take_keys(query_panel *panel, rn_key_range keys, const float_rows *key_rows,
                      const float_rows *value_rows, float *scores)
{
    const rn_attention *attention = panel->block->attention;
    size_t count = keys.end - keys.first;

    multiply(&(panel_product){row_at(key_rows, keys.first), key_rows->stride, 1,
                              attention->key_size, panel->queries, scores, NULL},
             count);
    for (size_t i = 0; attention->scoring.softcap > 0 && i < count * VECTORS; i++) {
        float *lanes = scores + i * VEC_LANES;
        vec_store(lanes, softmax_cap(vec_load(lanes), attention->scoring.softcap));
    }
    if (panel->block->head.mask != NULL) {
        apply_mask(panel, keys, scores);
    }
    if (attention->scoring.is_causal || attention->scoring.band > 0) {
        hide_unseen_keys(panel, keys, scores);
    }

    vec kept[VECTORS];
    for (size_t v = 0; v < VECTORS; v++) {
        running_softmax *softmax = &panel->softmax[v];
        float *lanes = scores + v * VEC_LANES;
        kept[v] = softmax_raise(softmax, softmax_highest(lanes, count, PANEL_WIDTH));
        vec sum = softmax_weigh(softmax->shift, lanes, count, PANEL_WIDTH);
        softmax->total = vec_add(softmax->total, sum);
    }

    size_t size = attention->value_size;
    const float *values = row_at(value_rows, keys.first);
    multiply(&(panel_product){values, 1, size, count, scores, panel->sums, kept}, size);
}

static void start_panel(query_panel *panel, const rn_attention_block *block, size_t index)
{
    const rn_attention *attention = block->attention;
    size_t stride = attention->layouts[RN_ATTENTION_QUERY].row_stride;
    size_t floats = (attention->key_size + attention->value_size) * PANEL_WIDTH;

    panel->block = block;
    panel->first = block->first_query + index * PANEL_WIDTH;
    panel->count = RN_MIN(block->end_query - panel->first, PANEL_WIDTH);
    panel->queries = block->scratch + index * floats;
    panel->sums = panel->queries + attention->key_size * PANEL_WIDTH;
    for (size_t v = 0; v < VECTORS; v++) {
        panel->softmax[v] = softmax_start(block->sink);
    }

    memset(panel->queries, 0, floats * sizeof(float));
    add_transposed(panel->queries, block->head.query + panel->first * stride, stride, panel->count,
                   attention->key_size, attention->scoring.scale);
}

/* Writes the queries of one vector of lanes. */
static void finish_lanes(const query_panel *panel, size_t first_lane)
{
    const rn_attention *attention = panel->block->attention;
    size_t size = attention->value_size;
    size_t stride = attention->layouts[RN_ATTENTION_OUTPUT].row_stride;
    size_t count = RN_MIN(panel->count - first_lane, VEC_LANES);
    float *output = panel->block->head.output + (panel->first + first_lane) * stride;
    vec total = panel->softmax[first_lane / VEC_LANES].total;

    for (size_t column = 0; column < size; column += VEC_LANES) {
        vec square[VEC_LANES];
        VEC_UNROLL
        for (size_t i = 0; i < VEC_LANES; i++) {
            const float *sums = panel->sums + RN_MIN(column + i, size - 1) * PANEL_WIDTH;
            square[i] = vec_div(vec_load(sums + first_lane), total);
        }

        vec_transpose(square);
        for (size_t i = 0; i < count; i++) {
            vec_store_up_to(output + i * stride + column, square[i], size - column);
        }
    }

    float totals[VEC_LANES];
    vec_store(totals, total);
    for (size_t i = 0; i < count; i++) {
        if (rn_attention_gives_zeros(attention, totals[i])) {
            memset(output + i * stride, 0, size * sizeof(float));
        }
    }
}

/* Those of `keys` that any of the queries from `first` up to `end` sees. */
static rn_key_range seen_among(const rn_attention *attention, size_t first, size_t end,
                               rn_key_range keys)
{
    size_t earliest = rn_visible_keys(attention, first).first;
    size_t latest = rn_visible_keys(attention, end - 1).end;
    return (rn_key_range){RN_MAX(keys.first, earliest), RN_MIN(keys.end, latest)};
}

/*
 * Copies rows to `room` if they are halves. Values are also copied to make them adjoin: they are
 * read down their columns, which in wide rows would all share a few sets of the cache.
 */
static float_rows read_rows(const rn_attention_block *block, int operand, rn_key_range keys,
                            float *room)
{
    const rn_attention *attention = block->attention;
    size_t size = operand == RN_ATTENTION_KEY ? attention->key_size : attention->value_size;
    size_t stride = attention->layouts[operand].row_stride;
    if (!attention->reads_halves && (operand == RN_ATTENTION_KEY || stride == size)) {
        const float *first = rn_attention_row(attention, &block->head, operand, keys.first);
        return (float_rows){first, stride, keys.first};
    }

    for (size_t key = keys.first; key < keys.end; key++) {
        const void *source = rn_attention_row(attention, &block->head, operand, key);
        float *target = room + (key - keys.first) * size;
        if (!attention->reads_halves) {
            memcpy(target, source, size * sizeof(float));
            continue;
        }
        for (size_t i = 0; i < size; i += VEC_LANES) {
            vec part = vec_load_halves_up_to((const uint16_t *)source + i, size - i);
            vec_store_up_to(target + i, part, size - i);
        }
    }
    return (float_rows){room, size, keys.first};
}

static void attend(const rn_attention_block *block)
{
    const rn_attention *attention = block->attention;
    size_t size = attention->value_size;
    size_t count = rn_size_pieces(block->end_query - block->first_query, PANEL_WIDTH);
    float *scores = block->scratch + count * (attention->key_size + size) * PANEL_WIDTH;
    float *value_room = scores + RN_ATTENTION_BLOCK_KEYS * PANEL_WIDTH;
    float *key_room = value_room + RN_ATTENTION_BLOCK_KEYS * size;

    query_panel panels[MOST_PANELS];
    for (size_t i = 0; i < count; i++) {
        start_panel(&panels[i], block, i);
    }

    /* Blocks of keys lie at fixed places, so that the cuts between threads change no bits. */
    rn_key_range all = seen_among(attention, block->first_query, block->end_query,
                                  (rn_key_range){0, attention->keys});
    for (rn_key_range keys = {0, all.first}; keys.end < all.end;) {
        keys.first = keys.end;
        keys.end = RN_MIN(rn_size_round_up(keys.first + 1, RN_ATTENTION_BLOCK_KEYS), all.end);
        float_rows key_rows = read_rows(block, RN_ATTENTION_KEY, keys, key_room);
        float_rows value_rows = read_rows(block, RN_ATTENTION_VALUE, keys, value_room);

        for (query_panel *panel = panels; panel < panels + count; panel++) {
            rn_key_range seen =
                seen_among(attention, panel->first, panel->first + panel->count, keys);
            if (seen.first < seen.end) {
                take_keys(panel, seen, &key_rows, &value_rows, scores);
            }
        }
    }

    for (size_t i = 0; i < count; i++) {
        for (size_t lane = 0; lane < panels[i].count; lane += VEC_LANES) {
            finish_lanes(&panels[i], lane);
        }
    }
}

RN_KERNELS(attention_tiles) = {
    .attend = attend,
};
