/*
 * Multiplies by weights of a few bits. A lane holds a word of one column's levels, and a mask picks
 * a *field* of it: one level for float inputs, and one level in each byte for rounded ones.
 *
 * Where the dot product of bytes can saturate, rounded inputs meet levels of 8 bits as 16-bit
 * numbers. Smaller levels cannot saturate it, and their products even add up in 16 bits for a
 * while.
 */
#include "ops/kernels/vector/block_arrange.h"

enum {
    PANEL_WIDTH = RN_PANEL_VECTORS * VEC_LANES,
    SHORT_BITS = 16,

    /* The dot product of bytes needs more spare registers than a multiply-add does. */
    FLOAT_ROWS = 6,
    ROUNDED_ROWS = 4,

    /* A single row spans panels, to have enough sums to hide their latency. */
    WIDEST_TILE = 4 * RN_PANEL_VECTORS,

    /* How many of a panel's vectors share a cache line. */
    LINE_VECTORS = VEC_LANES * sizeof(float) < RN_ALIGNMENT ? RN_PANEL_VECTORS : 1,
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
    size_t block_length;
    size_t input_stride;
    const float *weights;
    size_t panel_stride;
    float *outputs;
    size_t columns; /* that are left in an output row */
} tile;

typedef vec tile_sums[FLOAT_ROWS][WIDEST_TILE];

/* A tile uses one of the two. Holding integers as floats would make GCC spill them. */
typedef struct {
    tile_sums floats;
    vec_int tallies[ROUNDED_ROWS][WIDEST_TILE];
} stretch_sums;

VEC_INLINE const float *weights_at(const tile *place, size_t vector)
{
    size_t panel = vector / RN_PANEL_VECTORS;
    return place->weights + panel * place->panel_stride + vector % RN_PANEL_VECTORS * VEC_LANES;
}

VEC_INLINE vec load_weights(const tile *place, size_t vector)
{
    return vec_load(weights_at(place, vector));
}

VEC_INLINE bool takes_shorts(tile_shape shape)
{
    return shape.is_rounded && rounds_to_shorts(shape.bits);
}

/* The bits of a word that one multiplication takes as one number. */
VEC_INLINE size_t slot_bits(tile_shape shape)
{
    return takes_shorts(shape) ? SHORT_BITS : shape.is_rounded ? BYTE_BITS : WORD_BITS;
}

VEC_INLINE size_t fields_of(tile_shape shape)
{
    return slot_bits(shape) / shape.bits;
}

VEC_INLINE vec_int pick_integers(tile_shape shape, vec_int word, size_t field)
{
    uint32_t ones = takes_shorts(shape) ? 0x00010001 : 0x01010101;
    vec_int shifted = field > 0 ? vec_int_shift_right(word, (int)(field * shape.bits)) : word;
    return vec_int_and(shifted, vec_int_splat(((1U << shape.bits) - 1) * ones));
}

VEC_INLINE vec_int add_integers(tile_shape shape, vec_int tally, vec_int levels, vec_int inputs)
{
    if (takes_shorts(shape)) {
        return vec_dot_shorts(tally, levels, inputs);
    }
    return shape.bits == BYTE_BITS ? vec_dot(tally, levels, inputs)
                                   : vec_dot_nibbles(tally, levels, inputs);
}

VEC_INLINE vec pick_level(tile_shape shape, vec_int word, size_t field)
{
    int shift = (int)(field * shape.bits);
    if (shift + shape.bits == WORD_BITS) {
        return vec_to_float(vec_int_shift_right(word, shift));
    }
    return vec_to_float(vec_int_and(word, vec_int_splat(((1U << shape.bits) - 1) << shift)));
}

VEC_INLINE void add_field(const tile *place, tile_shape shape, size_t field, stretch_sums *sums)
{
    VEC_UNROLL
    for (size_t r = 0; r < shape.rows; r++) {
        const float *input = place->inputs + r * place->input_stride + field;

        VEC_UNROLL
        for (size_t v = 0; v < shape.vectors; v++) {
            vec_int word = vec_as_int(load_weights(place, v));
            if (shape.is_rounded) {
                vec_int levels = pick_integers(shape, word, field);
                sums->tallies[r][v] =
                    add_integers(shape, sums->tallies[r][v], levels, vec_int_load_splat(input));
            } else {
                sums->floats[r][v] =
                    vec_fma(vec_splat(*input), pick_level(shape, word, field), sums->floats[r][v]);
            }
        }
    }
}

/* Asks for what the next tile will read, since a single row uses weights faster than they come. */
VEC_INLINE void fetch_ahead(const tile *place, tile_shape shape)
{
    if (shape.rows > 1) {
        return;
    }

    VEC_UNROLL
    for (size_t v = 0; v < shape.vectors; v += LINE_VECTORS) {
        __builtin_prefetch(weights_at(place, v + shape.vectors));
    }
}

/* Takes one word of each column, and moves on. */
VEC_INLINE void add_word(tile *place, tile_shape shape, stretch_sums *sums)
{
    fetch_ahead(place, shape);

    VEC_UNROLL
    for (size_t field = 0; field < fields_of(shape); field++) {
        add_field(place, shape, field, sums);

        /* Keeps GCC from holding all fields' words and inputs at once, which spills the sums. */
        __asm__ volatile("" ::: "memory");
    }

    place->inputs += fields_of(shape);
    place->weights += PANEL_WIDTH;
}

VEC_INLINE vec sum_of(tile_shape shape, const stretch_sums *sums, size_t row, size_t vector)
{
    if (!shape.is_rounded) {
        return sums->floats[row][vector];
    }
    vec_int tally = sums->tallies[row][vector];
    return vec_to_float(shape.bits == BYTE_BITS ? tally : vec_tally_sums(tally));
}

/* Some words of a block, whose sums are made together. */
typedef struct {
    size_t words;
    size_t unrolled;       /* a constant that divides `words` */
    bool bears_zero_point; /* one stretch of each block does */
} stretch;

/* `block` is at the block's start. `place` is at the stretch's, and moves on. */
VEC_INLINE void add_stretch(const tile *block, tile *place, tile_shape shape, stretch part,
                            tile_sums totals)
{
    stretch_sums sums;
    VEC_UNROLL
    for (size_t i = 0; i < shape.rows * shape.vectors; i++) {
        if (shape.is_rounded) {
            sums.tallies[i / shape.vectors][i % shape.vectors] = vec_int_splat(0);
        } else {
            sums.floats[i / shape.vectors][i % shape.vectors] = vec_zero();
        }
    }

    size_t left = part.words;
    do {
        VEC_UNROLL
        for (size_t i = 0; i < part.unrolled; i++) {
            add_word(place, shape, &sums);
        }
        left -= part.unrolled;
    } while (left > 0);

    tile zero_points = *block;
    zero_points.weights += PANEL_WIDTH;

    VEC_UNROLL
    for (size_t v = 0; v < shape.vectors; v++) {
        vec middle = vec_splat((float)(1 << (shape.bits - 1)));
        vec zero_point = block->shape->has_zero_points ? load_weights(&zero_points, v) : middle;

        VEC_UNROLL
        for (size_t r = 0; r < shape.rows; r++) {
            const float *arranged = block->inputs + r * place->input_stride;
            vec sum = sum_of(shape, &sums, r, v);
            vec scale = load_weights(block, v);
            if (shape.is_rounded) {
                scale = vec_mul(scale, vec_splat(arranged[RN_ARRANGED_SCALE]));
            }

            if (part.bears_zero_point) {
                sum = vec_fma(zero_point, vec_splat(arranged[RN_ARRANGED_NEGATED_SUM]), sum);
            }
            totals[r][v] = vec_fma(sum, scale, totals[r][v]);
        }
    }
}

VEC_INLINE void add_block(tile *place, tile_shape shape, tile_sums totals)
{
    const tile block = *place;
    fetch_ahead(place, shape);
    place->weights += place->shape->has_zero_points ? 2 * PANEL_WIDTH : PANEL_WIDTH;
    place->inputs += RN_ARRANGED_INPUTS;

    size_t left = place->shape->block_size * shape.bits / WORD_BITS;
    size_t longest = VEC_TALLY_DOTS / fields_of(shape);
    bool is_tallied = shape.is_rounded && shape.bits < BYTE_BITS && VEC_DOT_SATURATES;

    /* A straight run of words spares GCC from moving a tall tile's sums between registers. */
    bool unrolls = shape.is_rounded && shape.rows > 1;
    if (is_tallied && left >= longest) {
        stretch full = {longest, .unrolled = unrolls ? longest : 1};
        for (; left > longest; left -= longest) {
            add_stretch(&block, place, shape, full, totals);
        }
        full.bears_zero_point = true;
        add_stretch(&block, place, shape, full, totals);
    } else {
        size_t shortest = RN_SMALLEST_BLOCK * shape.bits / WORD_BITS;
        add_stretch(&block, place, shape, (stretch){left, unrolls ? shortest : 1, true}, totals);
    }
    place->inputs = block.inputs + place->block_length;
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
        .block_length = rn_block_arranged_length(shape),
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
