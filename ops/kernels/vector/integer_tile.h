/* The tiles of a product of bytes: a few rows by one panel, summed in registers. */
#ifndef RN_KERNELS_VECTOR_INTEGER_TILE_H
#define RN_KERNELS_VECTOR_INTEGER_TILE_H

#include "ops/kernels/vector/integer_band.h"

enum {
    /* A dot product of several instructions needs registers for its steps. */
    TILE_ROWS = VEC_DOT_SATURATES ? 4 : RN_MIN((int)VEC_TILE_ROWS, (int)MOST_TILE_ROWS),

    FLAGGED_WORDS = 256,

    /* The longest rows that are widened, since a band of them must stay in the nearest cache. */
    WIDENED_WORDS = 128,
};

/* How a tile keeps its sums from saturating. */
typedef enum {
    QUICK,   /* it has no large inputs */
    FLAGGED, /* it takes the slow form where large inputs meet risks */
    WIDENED, /* it takes the slow form throughout, on inputs that are widened once for all panels */
} tile_form;

/* The low and the high bytes of a row's words, as shorts. A vector may be stored past the end. */
typedef struct {
    uint32_t parts[2][WIDENED_WORDS + VEC_LANES];
} widened_row;

/* What a block learns of its rows, once for all its columns. */
typedef struct {
    /* For each tile. Words that are FLAGGED_WORDS apart share a flag. */
    tile_form forms[RN_GEMM_BLOCK_ROWS / TILE_ROWS];
    uint8_t large_words[RN_GEMM_BLOCK_ROWS / TILE_ROWS][FLAGGED_WORDS];

    uint32_t sums[RN_GEMM_BLOCK_ROWS];
} row_facts;

/* Some rows of a block, by one panel of a band. */
typedef struct {
    const rn_gemm_rows *rows;
    const row_facts *facts;
    size_t input_offset; /* of the group, within each segment */
    size_t k;

    band *sums;
    widened_row *widened; /* one for each row of the band */
    size_t row;           /* the band's first, in the block */
    size_t column;        /* in the band */
    const float *weights;
    const uint8_t *risks;
    const int32_t *negated_zero_points; /* or NULL */

    /* Each tile fetches its share of the weights that come next, so that none waits for memory. */
    const char *upcoming;
    size_t upcoming_step;
} tile;

typedef vec_int tile_sums[TILE_ROWS][RN_PANEL_VECTORS];

/* Which bytes of a word a step multiplies. As shorts, two of them cannot saturate. */
typedef enum {
    ALL_BYTES,
    LOW_BYTES,
    HIGH_BYTES,
} word_part;

VEC_INLINE vec_int part_of(vec_int word, word_part part, bool is_signed)
{
    if (part == ALL_BYTES) {
        return word;
    }
    return part == LOW_BYTES ? vec_low_bytes(word, is_signed) : vec_high_bytes(word, is_signed);
}

VEC_INLINE void load_columns(const float *weights, word_part part, vec_int *columns)
{
    VEC_UNROLL
    for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
        columns[v] = part_of(vec_int_load(weights + v * VEC_LANES), part, true);
    }
}

VEC_INLINE void step(size_t height, const float *const *inputs, size_t word, const float *weights,
                     word_part part, vec_int (*sums)[RN_PANEL_VECTORS])
{
    vec_int columns[RN_PANEL_VECTORS];
    load_columns(weights, part, columns);

    VEC_UNROLL
    for (size_t r = 0; r < height; r++) {
        vec_int input = part_of(vec_int_load_splat(inputs[r] + word), part, false);
        VEC_UNROLL
        for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
            sums[r][v] = part == ALL_BYTES ? vec_dot(sums[r][v], input, columns[v])
                                           : vec_dot_shorts(sums[r][v], input, columns[v]);
        }
    }
}

VEC_INLINE void point_at_rows(const tile *place, const float *const *segment, size_t height,
                              const float **inputs)
{
    VEC_UNROLL
    for (size_t r = 0; r < height; r++) {
        inputs[r] = segment[r] + place->input_offset;
    }
}

#ifdef VEC_HAS_SQUARES

/* Each pair of a tile's rows is summed as squares. A row that is left over stays as it is. */
VEC_INLINE void swap_squares(size_t height, tile_sums sums)
{
    VEC_UNROLL
    for (size_t r = 1; r < height; r += 2) {
        VEC_UNROLL
        for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
            vec_swap_squares(&sums[r - 1][v], &sums[r][v]);
        }
    }
}

/* Takes `count` words, which is two or one. A missing word's weights are zeros. */
VEC_INLINE void step_squares(size_t height, const float *const *inputs, size_t word, size_t count,
                             const float *weights, tile_sums sums)
{
    vec columns[RN_PANEL_VECTORS][2];
    VEC_UNROLL
    for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
        const float *first = weights + v * VEC_LANES;
        vec_zip(vec_load(first), count == 2 ? vec_load(first + PANEL_WIDTH) : vec_zero(),
                columns[v]);
    }

    VEC_UNROLL
    for (size_t r = 1; r < height; r += 2) {
        vec_int rows = vec_load_square_rows(inputs[r - 1] + word, inputs[r] + word, count);
        VEC_UNROLL
        for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
            sums[r - 1][v] = vec_dot_square(sums[r - 1][v], rows, vec_as_int(columns[v][0]));
            sums[r][v] = vec_dot_square(sums[r][v], rows, vec_as_int(columns[v][1]));
        }
    }

    for (size_t i = 0; height % 2 != 0 && i < count; i++) {
        step(1, inputs + height - 1, word + i, weights + i * PANEL_WIDTH, ALL_BYTES,
             sums + height - 1);
    }
}

VEC_INLINE void sum_squares(tile *place, size_t row, size_t height, tile_sums sums)
{
    const float *const *segment = place->rows->inputs + row;
    const float *weights = place->weights;
    const char *upcoming = place->upcoming;
    size_t length = place->rows->segment_length;

    swap_squares(height, sums);
    for (size_t done = 0; done < place->k; done += length, segment += place->rows->count) {
        const float *inputs[TILE_ROWS];
        point_at_rows(place, segment, height, inputs);

        size_t word = 0;
        for (; word + 2 <= length; word += 2) {
            __builtin_prefetch(upcoming, 0, 2);
            upcoming += 2 * place->upcoming_step;
            step_squares(height, inputs, word, 2, weights + (done + word) * PANEL_WIDTH, sums);
        }
        if (word < length) {
            step_squares(height, inputs, word, 1, weights + (done + word) * PANEL_WIDTH, sums);
        }
    }
    swap_squares(height, sums);
    place->upcoming = upcoming;
}

#endif

VEC_INLINE void sum_dense(tile *place, size_t row, size_t height, bool is_careful, tile_sums sums)
{
    const float *const *segment = place->rows->inputs + row;
    const uint8_t *large_words = place->facts->large_words[row / TILE_ROWS];
    const float *weights = place->weights;
    const uint8_t *risks = place->risks;
    const char *upcoming = place->upcoming;
    size_t length = place->rows->segment_length;

    for (size_t done = 0; done < place->k; done += length, segment += place->rows->count) {
        const float *inputs[TILE_ROWS];
        point_at_rows(place, segment, height, inputs);

        for (size_t word = 0; word < length; word++, weights += PANEL_WIDTH) {
            __builtin_prefetch(upcoming, 0, 2);
            upcoming += place->upcoming_step;

            if (is_careful && (risks[done + word] & large_words[(done + word) % FLAGGED_WORDS])) {
                step(height, inputs, word, weights, LOW_BYTES, sums);
                step(height, inputs, word, weights, HIGH_BYTES, sums);
            } else {
                step(height, inputs, word, weights, ALL_BYTES, sums);
            }
        }
    }
    place->upcoming = upcoming;
}

VEC_INLINE void sum_widened(tile *place, const widened_row *rows, size_t height, tile_sums sums)
{
    const float *weights = place->weights;
    const char *upcoming = place->upcoming;

    for (size_t word = 0; word < place->k; word++, weights += PANEL_WIDTH) {
        __builtin_prefetch(upcoming, 0, 2);
        upcoming += place->upcoming_step;

        VEC_UNROLL
        for (size_t part = 0; part < 2; part++) {
            vec_int columns[RN_PANEL_VECTORS];
            load_columns(weights, part == 0 ? LOW_BYTES : HIGH_BYTES, columns);

            VEC_UNROLL
            for (size_t r = 0; r < height; r++) {
                vec_int input = vec_int_load_splat(&rows[r].parts[part][word]);
                sums[r][0] = vec_dot_shorts(sums[r][0], input, columns[0]);
                sums[r][1] = vec_dot_shorts(sums[r][1], input, columns[1]);
            }
        }
    }
    place->upcoming = upcoming;
}

VEC_INLINE void deliver_tile(const tile *place, size_t band_row, size_t height, tile_sums sums)
{
    band *target = place->sums;

    if (place->column < target->requantized) {
        band_requantize(target, band_row, place->column, height, sums);
        return;
    }

    size_t stride = target->stride;
    float *cells = target->cells + band_row * stride + place->column;
    VEC_UNROLL
    for (size_t r = 0; r < height; r++) {
        VEC_UNROLL
        for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
            vec_store(cells + r * stride + v * VEC_LANES, vec_as_float(sums[r][v]));
        }
    }
}

/* The weights' zero points take a multiple of each row's own sum off its results. */
VEC_INLINE void start_tile(const tile *place, size_t row, size_t height, tile_sums sums)
{
    const int32_t *offsets = place->sums->offsets + place->column;
    const int32_t *negated = place->negated_zero_points;

    VEC_UNROLL
    for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
        VEC_UNROLL
        for (size_t r = 0; r < height; r++) {
            sums[r][v] = vec_int_load(offsets + v * VEC_LANES);
        }
    }
    if (negated == NULL) {
        return;
    }

    VEC_UNROLL
    for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
        VEC_UNROLL
        for (size_t r = 0; r < height; r++) {
            vec_int row_sum = vec_int_splat(place->facts->sums[row + r]);
            sums[r][v] = vec_int_add(sums[r][v],
                                     vec_int_mul(vec_int_load(negated + v * VEC_LANES), row_sum));
        }
    }
}

/* Each form has sums of its own, or the compiler would move them between registers at each step. */
VEC_INLINE void compute_tile(tile *place, size_t band_row, size_t height, tile_form form)
{
    tile_sums sums;
    start_tile(place, place->row + band_row, height, sums);

    if (form == WIDENED) {
        sum_widened(place, place->widened + band_row, height, sums);
    } else {
#ifdef VEC_HAS_SQUARES
        sum_squares(place, place->row + band_row, height, sums);
#else
        sum_dense(place, place->row + band_row, height, form == FLAGGED, sums);
#endif
    }
    deliver_tile(place, band_row, height, sums);
}

/* The rows of the band from `first` up to `end`, which make whole tiles. */
VEC_INLINE void compute_tiles(tile *place, size_t first, size_t end, size_t height)
{
    for (size_t row = first; row < end; row += height) {
        tile_form form =
            VEC_DOT_SATURATES ? place->facts->forms[(place->row + row) / TILE_ROWS] : QUICK;
        if (form == WIDENED) {
            compute_tile(place, row, height, WIDENED);
        } else if (form == FLAGGED) {
            compute_tile(place, row, height, FLAGGED);
        } else {
            compute_tile(place, row, height, QUICK);
        }
    }
}

#define DEFINE_TILE(height)                                          \
    static void tile_##height(tile *place, size_t first, size_t end) \
    {                                                                \
        compute_tiles(place, first, end, RN_MIN(height, TILE_ROWS)); \
    }

DEFINE_TILE(1)
DEFINE_TILE(2)
DEFINE_TILE(3)
DEFINE_TILE(4)
DEFINE_TILE(5)
DEFINE_TILE(6)

static void (*const tiles[])(tile *, size_t, size_t) = {tile_1, tile_2, tile_3,
                                                        tile_4, tile_5, tile_6};

#endif
