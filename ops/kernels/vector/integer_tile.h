/* The tiles of a product of bytes: a few rows by one panel, summed in registers. */
#ifndef RN_KERNELS_VECTOR_INTEGER_TILE_H
#define RN_KERNELS_VECTOR_INTEGER_TILE_H

#include "ops/kernels/vector/integer_finish.h"

enum {
    /* A dot product of several instructions needs registers for its steps. */
    TILE_ROWS = VEC_DOT_SATURATES ? 4 : 6,
};

/* Some rows of a block, by one panel. */
typedef struct {
    const rn_gemm_rows *rows;
    size_t row;
    size_t input_offset; /* of the group, within each segment */
    size_t k;

    const float *weights;
    const uint8_t *risks; /* NULL when the rows are harmless */
    const int32_t *offsets;
    float *cells;
    size_t stride;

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

VEC_INLINE void step(size_t height, const float *const *inputs, size_t word, const float *weights,
                     word_part part, tile_sums sums)
{
    vec_int columns[RN_PANEL_VECTORS];
    VEC_UNROLL
    for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
        columns[v] = part_of(vec_int_load(weights + v * VEC_LANES), part, true);
    }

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

VEC_INLINE void sum_dense(const tile *place, size_t height, bool is_careful, tile_sums sums)
{
    const float *const *segment = place->rows->inputs + place->row;
    const float *weights = place->weights;
    const uint8_t *risks = place->risks;
    const char *upcoming = place->upcoming;
    size_t length = place->rows->segment_length;

    for (size_t done = 0; done < place->k; done += length, segment += place->rows->count) {
        const float *inputs[TILE_ROWS];
        VEC_UNROLL
        for (size_t r = 0; r < height; r++) {
            inputs[r] = segment[r] + place->input_offset;
        }

        for (size_t word = 0; word < length; word++, weights += PANEL_WIDTH) {
            __builtin_prefetch(upcoming, 0, 2);
            upcoming += place->upcoming_step;

            if (is_careful && risks[done + word]) {
                step(height, inputs, word, weights, LOW_BYTES, sums);
                step(height, inputs, word, weights, HIGH_BYTES, sums);
            } else {
                step(height, inputs, word, weights, ALL_BYTES, sums);
            }
        }
    }
}

VEC_INLINE void compute_tile(const tile *place, size_t height)
{
    tile_sums sums;
    VEC_UNROLL
    for (size_t r = 0; r < height; r++) {
        VEC_UNROLL
        for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
            sums[r][v] = vec_int_load(place->offsets + v * VEC_LANES);
        }
    }

    if (VEC_DOT_SATURATES && place->risks != NULL) {
        sum_dense(place, height, true, sums);
    } else {
        sum_dense(place, height, false, sums);
    }

    float *cells = place->cells;
    size_t stride = place->stride;
    VEC_UNROLL
    for (size_t r = 0; r < height; r++) {
        VEC_UNROLL
        for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
            vec_store(cells + r * stride + v * VEC_LANES, vec_as_float(sums[r][v]));
        }
    }
}

#define DEFINE_TILE(height)                             \
    static void tile_##height(const tile *place)        \
    {                                                   \
        compute_tile(place, RN_MIN(height, TILE_ROWS)); \
    }

DEFINE_TILE(1)
DEFINE_TILE(2)
DEFINE_TILE(3)
DEFINE_TILE(4)
DEFINE_TILE(5)
DEFINE_TILE(6)

static void (*const tiles[])(const tile *) = {tile_1, tile_2, tile_3, tile_4, tile_5, tile_6};

#endif
