/* Covers one block of a product with tiles. */
#include "ops/kernels/summation.h"
#include "ops/kernels/vector/tile.h"

/* Computes `count` tiles, one below the other. */
typedef void tile_fn(tile_strip *strip, size_t row, size_t count);

/* Rows, and vectors. */
/* clang-format off */
#define TILE_SHAPES(TILE)                                  \
    TILE(1, 1) TILE(1, 2) TILE(1, 4) TILE(1, 6) TILE(1, 8) \
    TILE(2, 1) TILE(2, 2) TILE(2, 4)                       \
    TILE(3, 1) TILE(3, 2) TILE(3, 4)                       \
    TILE(4, 1) TILE(4, 2)                                  \
    TILE(5, 1) TILE(5, 2)                                  \
    TILE(6, 1) TILE(6, 2)                                  \
    VEC_TALL_TILES(TILE)
/* clang-format on */

/* A table with few registers goes without the larger ones. */
#define FITS(rows, vectors) \
    ((rows) <= TILE_ROWS && (rows) * (vectors) <= TILE_ROWS * RN_PANEL_VECTORS)

#define DEFINE_TILE(rows, vectors)                                                   \
    static void tile_##rows##x##vectors(tile_strip *strip, size_t row, size_t count) \
    {                                                                                \
        tile_compute(strip, (tile_shape){rows, vectors, false}, row, count);         \
    }

#define LIST_TILE(rows, vectors) \
    [rows][vectors] = FITS(rows, vectors) ? tile_##rows##x##vectors : NULL,

TILE_SHAPES(DEFINE_TILE)

static tile_fn *const tiles[][WIDEST_TILE + 1] = {TILE_SHAPES(LIST_TILE)};

/* Columns of one group, counted as in an output row. */
typedef struct {
    size_t first;
    size_t end;
    const float *panels; /* the first column's */
} column_range;

/* Moves the strip to a column, and returns the width in vectors of the tiles that it then has. */
VEC_INLINE size_t place_strip(tile_strip *strip, const column_range *columns, size_t column,
                              size_t k, size_t tile_rows)
{
    size_t left = columns->end - column;
    size_t vectors = left < PANEL_WIDTH ? rn_size_pieces(left, VEC_LANES)
                                        : RN_MIN(left / VEC_LANES, WIDEST_TILE);
    while (tiles[tile_rows][vectors] == NULL) {
        vectors--;
    }

    size_t panel = (column - columns->first) / PANEL_WIDTH;
    strip->weights = columns->panels + panel * strip->panel_stride + k * PANEL_WIDTH;
    strip->column = column;
    strip->lanes = left;
    return vectors;
}

/* Tiles of nearly equal height, since a low one at the end would run far below the peak. */
typedef struct {
    size_t count;
    size_t height;
    size_t taller; /* how many have one row more */
} row_tiles;

static row_tiles cut_rows(size_t rows)
{
    size_t count = rn_size_pieces(rows, TILE_ROWS);
    return (row_tiles){count, rows / count, rows % count};
}

/* A strip's weights stay in the nearest cache while all the rows pass by. */
static void sweep(tile_strip *strip, const column_range *columns, size_t k,
                  const float *weights_end)
{
    row_tiles cut = cut_rows(strip->rows->count);
    size_t share = PANEL_WIDTH * sizeof(float) / cut.count;
    size_t widest_for = cut.count == 1 ? cut.height : TILE_ROWS;
    strip->upcoming_step = share;

    for (size_t column = columns->first; column < columns->end;) {
        size_t vectors = place_strip(strip, columns, column, k, widest_for);
        bool has_next = (size_t)(weights_end - strip->weights) > strip->panel_stride;
        strip->upcoming = (const char *)(strip->weights + (has_next ? strip->panel_stride : 0));

        if (cut.taller > 0) {
            tiles[cut.height + 1][vectors](strip, 0, cut.taller);
        }
        tiles[cut.height][vectors](strip, cut.taller * (cut.height + 1), cut.count - cut.taller);
        column += vectors * VEC_LANES;
    }
}

static void finish_in_tiles(tile_strip *strip, const rn_epilogue *epilogue)
{
    const rn_activation *activation = &epilogue->activation;
    bool has_residual = strip->rows->residuals[0] != NULL;

    strip->bias = epilogue->bias;
    strip->adds_residual_first = has_residual && !epilogue->residual_last;
    strip->activation = *activation;
    strip->adds_residual_last =
        has_residual && epilogue->residual_last && rn_activation_is_light(activation->kind);
}

static void finish_in_cache(const rn_gemm *gemm, const rn_gemm_rows *rows,
                            const column_range *columns)
{
    size_t width = columns->end - columns->first;

    /* Rows that adjoin make one array, which matters when they are short. */
    for (size_t row = 0; row < rows->count;) {
        float *start = rows->outputs[row] + columns->first;
        size_t count = 0;
        for (; row < rows->count && rows->outputs[row] + columns->first == start + count; row++) {
            count += width;
        }
        gemm->kernels->activation->apply(&gemm->epilogue.activation, start, start, count);
    }

    if (rows->residuals[0] == NULL || !gemm->epilogue.residual_last) {
        return;
    }

    for (size_t row = 0; row < rows->count; row++) {
        for (size_t i = columns->first; i < columns->end; i += VEC_LANES) {
            size_t left = columns->end - i;
            vec sum = vec_add(vec_load_up_to(rows->outputs[row] + i, left),
                              vec_load_up_to(rows->residuals[row] + i, left));
            vec_store_up_to(rows->outputs[row] + i, sum, left);
        }
    }
}

static void multiply(const rn_gemm *gemm, const rn_gemm_rows *rows, size_t group,
                     size_t first_column, size_t end_column)
{
    const rn_weights *weights = &gemm->weights;
    size_t group_size = rn_size_round_up(weights->n, PANEL_WIDTH) * weights->k;
    column_range columns = {
        .first = group * weights->n + first_column,
        .end = group * weights->n + end_column,
        .panels = weights->panels + group * group_size + first_column * weights->k,
    };
    tile_strip strip = {
        .rows = rows,
        .depth = rn_sum_block_length(weights->k),
        .segment = rows->inputs,
        .input_offset = group * rows->segment_length,
        .panel_stride = weights->k * PANEL_WIDTH,
    };

    const float *weights_end = weights->panels + weights->groups * group_size;
    size_t k = 0;

    while (k + strip.depth < weights->k) {
        sweep(&strip, &columns, k, weights_end);
        k += strip.depth;
        strip.segment = rows->inputs + k / rows->segment_length * rows->count;
        strip.skip = k % rows->segment_length;
        strip.resumes = true;
    }

    strip.depth = weights->k - k;
    finish_in_tiles(&strip, &gemm->epilogue);
    sweep(&strip, &columns, k, weights_end);

    if (!rn_activation_is_light(gemm->epilogue.activation.kind)) {
        finish_in_cache(gemm, rows, &columns);
    }
}

RN_KERNELS(gemm) = {
    .tile_rows = TILE_ROWS,
    .multiply = multiply,
};
