/*
 * Multiplies by weights of a few bits. A lane holds a word of one column's levels, and a mask picks
 * a *field* of it: one level for float inputs, and one level in each byte for rounded ones.
 */
#include "ops/kernels/vector/block_arrange.h"

enum {
    PANEL_WIDTH = RN_PANEL_VECTORS * VEC_LANES,
    BYTE_BITS = 8,

    /* The dot product of bytes needs more spare registers than a multiply-add does. */
    FLOAT_ROWS = 6,
    ROUNDED_ROWS = 4,

    /* A single row spans panels, to have enough sums to hide their latency. */
    WIDEST_TILE = 4 * RN_PANEL_VECTORS,
};

/* What each tile function fixes, so that its loops unroll. */
typedef struct {
    size_t rows;
    size_t vectors;
    size_t bits;
    bool is_rounded;
} tile_shape;

typedef struct {
    const rn_block_shape *shape;
    const float *inputs;
    size_t input_stride;
    const float *weights;
    size_t panel_stride;
    float *outputs;
    size_t columns; /* that are left in an output row */
} tile;

/* Floats, or the bits of integers. */
typedef vec tile_sums[FLOAT_ROWS][WIDEST_TILE];

VEC_INLINE vec load_weights(const tile *place, size_t vector)
{
    size_t panel = vector / RN_PANEL_VECTORS;
    return vec_load(place->weights + panel * place->panel_stride +
                    vector % RN_PANEL_VECTORS * VEC_LANES);
}

VEC_INLINE vec pick_field(tile_shape shape, vec_int word, size_t field)
{
    uint32_t mask = (1U << shape.bits) - 1;
    int shift = (int)(field * shape.bits);

    if (shape.is_rounded) {
        vec_int shifted = shift > 0 ? vec_int_shift_right(word, shift) : word;
        return vec_as_float(vec_int_and(shifted, vec_int_splat(mask * 0x01010101)));
    }
    if (shift + shape.bits == WORD_BITS) {
        return vec_to_float(vec_int_shift_right(word, shift));
    }
    return vec_to_float(vec_int_and(word, vec_int_splat(mask << shift)));
}

VEC_INLINE vec accumulate(tile_shape shape, vec sum, const float *input, vec levels)
{
    if (!shape.is_rounded) {
        return vec_fma(vec_splat(*input), levels, sum);
    }

    vec_int bytes = vec_int_load_splat(input);
    if (shape.bits == BYTE_BITS) {
        return vec_as_float(vec_dot_exact(vec_as_int(sum), vec_as_int(levels), bytes));
    }
    return vec_as_float(vec_dot(vec_as_int(sum), vec_as_int(levels), bytes));
}

/* Takes one word of each column, and moves on. */
VEC_INLINE void add_word(tile *place, tile_shape shape, tile_sums sums)
{
    size_t fields = (shape.is_rounded ? BYTE_BITS : WORD_BITS) / shape.bits;

    VEC_UNROLL
    for (size_t field = 0; field < fields; field++) {
        vec levels[WIDEST_TILE];
        VEC_UNROLL
        for (size_t r = 0; r < shape.rows; r++) {
            VEC_UNROLL
            for (size_t v = 0; v < shape.vectors; v++) {
                if (r == 0) {
                    levels[v] = pick_field(shape, vec_as_int(load_weights(place, v)), field);
                }
                const float *input = place->inputs + r * place->input_stride + field;
                sums[r][v] = accumulate(shape, sums[r][v], input, levels[v]);
            }
        }

        /* Keeps GCC from holding all fields' words and inputs at once, which spills the sums. */
        __asm__ volatile("" ::: "memory");
    }

    place->inputs += fields;
    place->weights += PANEL_WIDTH;
}

VEC_INLINE void add_block(tile *place, tile_shape shape, tile_sums totals)
{
    tile scales = *place;
    tile zero_points = *place;
    bool has_zero_points = place->shape->has_zero_points;
    zero_points.weights += PANEL_WIDTH;
    place->weights += has_zero_points ? 2 * PANEL_WIDTH : PANEL_WIDTH;
    place->inputs += RN_ARRANGED_INPUTS;

    tile_sums sums;
    VEC_UNROLL
    for (size_t i = 0; i < shape.rows * shape.vectors; i++) {
        sums[i / shape.vectors][i % shape.vectors] = vec_zero();
    }

    for (size_t left = place->shape->block_size * shape.bits / WORD_BITS; left > 0; left--) {
        add_word(place, shape, sums);
    }

    VEC_UNROLL
    for (size_t v = 0; v < shape.vectors; v++) {
        vec middle = vec_splat((float)(1 << (shape.bits - 1)));
        vec zero_point = has_zero_points ? load_weights(&zero_points, v) : middle;

        VEC_UNROLL
        for (size_t r = 0; r < shape.rows; r++) {
            const float *arranged = scales.inputs + r * place->input_stride;
            vec sum = sums[r][v];
            vec scale = load_weights(&scales, v);
            if (shape.is_rounded) {
                sum = vec_to_float(vec_as_int(sum));
                scale = vec_mul(scale, vec_splat(arranged[RN_ARRANGED_SCALE]));
            }

            sum = vec_fma(zero_point, vec_splat(-arranged[RN_ARRANGED_SUM]), sum);
            totals[r][v] = vec_fma(sum, scale, totals[r][v]);
        }
    }
}

VEC_INLINE void compute_tile(tile place, tile_shape shape)
{
    tile_sums totals;
    VEC_UNROLL
    for (size_t i = 0; i < shape.rows * shape.vectors; i++) {
        totals[i / shape.vectors][i % shape.vectors] = vec_zero();
    }

    for (size_t left = rn_block_count(place.shape); left > 0; left--) {
        add_block(&place, shape, totals);
    }

    for (size_t r = 0; r < shape.rows; r++) {
        float *output = place.outputs + r * place.shape->n;
        for (size_t v = 0; v < shape.vectors && v * VEC_LANES < place.columns; v++) {
            vec_store_up_to(output + v * VEC_LANES, totals[r][v], place.columns - v * VEC_LANES);
        }
    }
}

typedef void tile_fn(const tile *place);

typedef struct {
    size_t rows;
    tile_fn *tall;
    tile_fn *wide;
    tile_fn *small;
} tile_set;

#define DEFINE_TILE(name, ...)                           \
    static void name(const tile *place)                  \
    {                                                    \
        compute_tile(*place, (tile_shape){__VA_ARGS__}); \
    }

#define DEFINE_TILES(name, rows, bits, is_rounded)                     \
    DEFINE_TILE(name##_tall, rows, RN_PANEL_VECTORS, bits, is_rounded) \
    DEFINE_TILE(name##_wide, 1, WIDEST_TILE, bits, is_rounded)         \
    DEFINE_TILE(name##_small, 1, RN_PANEL_VECTORS, bits, is_rounded)   \
    static const tile_set name = {rows, name##_tall, name##_wide, name##_small};

DEFINE_TILES(floats_by_2, FLOAT_ROWS, 2, false)
DEFINE_TILES(floats_by_4, FLOAT_ROWS, 4, false)
DEFINE_TILES(floats_by_8, FLOAT_ROWS, 8, false)
DEFINE_TILES(bytes_by_2, ROUNDED_ROWS, 2, true)
DEFINE_TILES(bytes_by_4, ROUNDED_ROWS, 4, true)
DEFINE_TILES(bytes_by_8, ROUNDED_ROWS, 8, true)

static const tile_set *const tile_sets[2][BYTE_BITS + 1] = {
    {[2] = &floats_by_2, [4] = &floats_by_4, [8] = &floats_by_8},
    {[2] = &bytes_by_2, [4] = &bytes_by_4, [8] = &bytes_by_8},
};

static void run_tile(tile_fn *compute, const rn_block_product *product, size_t row, size_t column,
                     size_t end_column)
{
    const rn_block_shape *shape = &product->shape;
    size_t input_stride = rn_block_count(shape) * rn_block_arranged_length(shape);
    size_t panel_rows = rn_block_count(shape) * rn_block_packed_rows(shape);

    compute(&(tile){
        .shape = shape,
        .inputs = product->arranged + row * input_stride,
        .input_stride = input_stride,
        .weights = product->panels + column * panel_rows,
        .panel_stride = panel_rows * PANEL_WIDTH,
        .outputs = product->output + row * shape->n + column,
        .columns = end_column - column,
    });
}

/* Up to as many columns as the widest tile has. */
static void sweep_rows(const rn_block_product *product, const rn_gemm_rows *rows, size_t first,
                       size_t end)
{
    const tile_set *tiles = tile_sets[product->shape.rounds_input][product->shape.bits];
    size_t end_row = rows->first + rows->count;
    size_t first_single = end_row - rows->count % tiles->rows;

    for (size_t column = first; column < end; column += PANEL_WIDTH) {
        for (size_t row = rows->first; row < first_single; row += tiles->rows) {
            run_tile(tiles->tall, product, row, column, end);
        }
    }

    bool is_wide = end - first == WIDEST_TILE * VEC_LANES;
    for (size_t row = first_single; row < end_row; row++) {
        for (size_t column = first; column < end; column += is_wide ? end - first : PANEL_WIDTH) {
            run_tile(is_wide ? tiles->wide : tiles->small, product, row, column, end);
        }
    }
}

static void multiply(const void *context, const rn_gemm_rows *rows, size_t group,
                     size_t first_column, size_t end_column)
{
    (void)group;
    const rn_block_product *product = context;

    for (size_t column = first_column; column < end_column; column += WIDEST_TILE * VEC_LANES) {
        sweep_rows(product, rows, column, RN_MIN(column + WIDEST_TILE * VEC_LANES, end_column));
    }

    rn_epilogue epilogue = product->epilogue;
    epilogue.bias = epilogue.bias != NULL ? epilogue.bias + first_column : NULL;

    for (size_t row = rows->first; row < rows->first + rows->count; row++) {
        size_t start = row * product->shape.n + first_column;
        const float *residual = product->residual != NULL ? product->residual + start : NULL;
        float *output = product->output + start;
        rn_block_add_outliers(product, row, first_column, end_column);
        product->kernels->epilogue->apply(&epilogue, output, residual, output,
                                          end_column - first_column);
    }
}

RN_KERNELS(block_gemm) = {
    .arrange = arrange,
    .multiply = multiply,
};
