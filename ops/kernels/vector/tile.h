/*
 * One tile of a product: sums that stay in registers from zero to the store. Everything here
 * is inlined with a constant shape, so that one text gives every size of tile.
 */
#ifndef RN_KERNELS_VECTOR_TILE_H
#define RN_KERNELS_VECTOR_TILE_H

#include "ops/kernels/gemm.h"
#include "ops/kernels/vector/light_activation.h"

enum {
    PANEL_WIDTH = RN_PANEL_VECTORS * VEC_LANES,
    TILE_ROWS = VEC_TILE_ROWS,
    WIDEST_TILE = 4 * RN_PANEL_VECTORS,
};

/* The constants. */
typedef struct {
    size_t rows;
    size_t vectors;
    bool is_ragged; /* the last vector is partial */
} tile_shape;

/* What the tiles over one range of k and one strip of columns share. */
typedef struct {
    const rn_gemm_rows *rows;

    /* The range of k: `depth` steps, starting `skip` floats into a segment. */
    size_t depth;
    const float *const *segment;
    size_t skip;
    size_t input_offset; /* of the group, within each segment */

    /* The strip. Only one that is at most a panel wide may be partial. */
    size_t column;
    size_t lanes;
    const float *weights;
    size_t panel_stride;

    bool resumes; /* the output holds the sums over the earlier ranges of k */

    /* What follows the last range of k, in this order. */
    const float *bias;
    bool adds_residual_first;
    rn_activation activation;
    bool adds_residual_last;

    /* Each tile fetches its share of the weights that come next, so that none waits for memory. */
    const char *upcoming;
    size_t upcoming_step; /* bytes for each step of k */
} tile_strip;

/* Row by row. No tile has more than the tallest. */
typedef vec tile_sums[TILE_ROWS * RN_PANEL_VECTORS];

VEC_INLINE vec tile_load(const tile_strip *strip, tile_shape shape, const float *row, size_t vector)
{
    const float *source = row + strip->column + vector * VEC_LANES;
    return shape.is_ragged && vector + 1 == shape.vectors
               ? vec_load_partial(source, strip->lanes % VEC_LANES)
               : vec_load(source);
}

VEC_INLINE vec tile_weight(const float *weights, size_t panel_stride, size_t vector)
{
    size_t panel = vector / RN_PANEL_VECTORS;
    return vec_load(weights + panel * panel_stride + vector % RN_PANEL_VECTORS * VEC_LANES);
}

VEC_INLINE void tile_step(tile_shape shape, const float *const *inputs, size_t k,
                          const float *weights, size_t panel_stride, tile_sums sums)
{
    VEC_UNROLL
    for (size_t r = 0; r < shape.rows; r++) {
        vec input = vec_splat(inputs[r][k]);
        VEC_UNROLL
        for (size_t v = 0; v < shape.vectors; v++) {
            sums[r * shape.vectors + v] =
                vec_fma(input, tile_weight(weights, panel_stride, v), sums[r * shape.vectors + v]);
        }
    }
}

VEC_INLINE bool tile_reads_only(const float *padding, tile_shape shape, const float *const *inputs)
{
    if (__builtin_expect(inputs[0] != padding, true)) {
        return false;
    }

    size_t r = 1;
    while (r < shape.rows && inputs[r] == padding) {
        r++;
    }
    return r == shape.rows;
}

/* The loop over k is not unrolled: GCC would interleave the steps until the sums spill. */
VEC_INLINE void tile_sum(const tile_strip *strip, tile_shape shape, size_t row, tile_sums sums)
{
    const float *const *segment = strip->segment + row;
    const float *weights = strip->weights;
    const char *upcoming = strip->upcoming;
    size_t segment_end = strip->input_offset + strip->rows->segment_length;
    size_t k = strip->input_offset + strip->skip;

    for (size_t left = strip->depth; left > 0;
         segment += strip->rows->count, k = strip->input_offset) {
        const float *inputs[TILE_ROWS];
        VEC_UNROLL
        for (size_t r = 0; r < shape.rows; r++) {
            inputs[r] = segment[r];
        }

        size_t end = RN_MIN(segment_end, k + left);
        left -= end - k;

        if (tile_reads_only(strip->rows->padding, shape, segment)) {
            weights += (end - k) * PANEL_WIDTH;
            continue;
        }

        for (; k < end; k++) {
            /* Tiles that span panels read each weight once, which the hardware foresees unaided. */
            if (shape.vectors <= RN_PANEL_VECTORS) {
                __builtin_prefetch(upcoming, 0, 2);
                upcoming += strip->upcoming_step;
            }
            tile_step(shape, inputs, k, weights, strip->panel_stride, sums);
            weights += PANEL_WIDTH;
        }
    }
}

/* Adds to each row of the tile its own one of `addends`. */
VEC_INLINE void tile_add_rows(const tile_strip *strip, tile_shape shape,
                              const float *const *addends, tile_sums sums)
{
    VEC_UNROLL
    for (size_t r = 0; r < shape.rows; r++) {
        VEC_UNROLL
        for (size_t v = 0; v < shape.vectors; v++) {
            sums[r * shape.vectors + v] =
                vec_add(sums[r * shape.vectors + v], tile_load(strip, shape, addends[r], v));
        }
    }
}

VEC_INLINE void tile_add_bias(const tile_strip *strip, tile_shape shape, tile_sums sums)
{
    VEC_UNROLL
    for (size_t v = 0; v < shape.vectors; v++) {
        vec bias = tile_load(strip, shape, strip->bias, v);
        VEC_UNROLL
        for (size_t r = 0; r < shape.rows; r++) {
            sums[r * shape.vectors + v] = vec_add(sums[r * shape.vectors + v], bias);
        }
    }
}

VEC_INLINE void tile_finish(const tile_strip *strip, tile_shape shape, size_t row, tile_sums sums)
{
    if (strip->resumes) {
        tile_add_rows(strip, shape, (const float *const *)strip->rows->outputs + row, sums);
    }
    if (strip->bias != NULL) {
        tile_add_bias(strip, shape, sums);
    }
    if (strip->adds_residual_first) {
        tile_add_rows(strip, shape, strip->rows->residuals + row, sums);
    }

    vec_activate_lightly(&strip->activation, sums, shape.rows * shape.vectors);

    if (strip->adds_residual_last) {
        tile_add_rows(strip, shape, strip->rows->residuals + row, sums);
    }

    /* Read first, since for all that the compiler knows a store could change them. */
    size_t column = strip->column;
    size_t lanes = strip->lanes % VEC_LANES;
    float *const *outputs = strip->rows->outputs + row;

    VEC_UNROLL
    for (size_t r = 0; r < shape.rows; r++) {
        float *output = outputs[r] + column;
        VEC_UNROLL
        for (size_t v = 0; v < shape.vectors; v++) {
            if (shape.is_ragged && v + 1 == shape.vectors) {
                vec_store_piecewise(output + v * VEC_LANES, sums[r * shape.vectors + v], lanes);
            } else {
                vec_store(output + v * VEC_LANES, sums[r * shape.vectors + v]);
            }
        }
    }
}

/* Tiles at a ragged edge are few, so all of them share this, and hand their sums over in memory. */
static __attribute__((noinline)) void tile_finish_ragged(const tile_strip *strip, size_t row,
                                                         size_t end_row, const vec *spilled)
{
    for (; row < end_row; row++, spilled += RN_PANEL_VECTORS) {
        tile_sums sums;
        sums[0] = spilled[0];
        if (strip->lanes < VEC_LANES) {
            tile_finish(strip, (tile_shape){1, 1, true}, row, sums);
        } else {
            sums[1] = spilled[1];
            tile_finish(strip, (tile_shape){1, RN_PANEL_VECTORS, true}, row, sums);
        }
    }
}

VEC_INLINE void tile_spill(const tile_strip *strip, tile_shape shape, size_t row, tile_sums sums)
{
    tile_sums spilled;
    VEC_UNROLL
    for (size_t i = 0; i < shape.rows * shape.vectors; i++) {
        spilled[i / shape.vectors * RN_PANEL_VECTORS + i % shape.vectors] = sums[i];
    }
    tile_finish_ragged(strip, row, row + shape.rows, spilled);
}

/* Rows lie too far apart for the hardware to foresee what they will need for the next strip. */
VEC_INLINE void tile_prefetch(const tile_strip *strip, tile_shape shape, size_t row)
{
    if (shape.vectors != RN_PANEL_VECTORS || strip->lanes <= PANEL_WIDTH) {
        return;
    }

    bool adds_residual = strip->adds_residual_first || strip->adds_residual_last;
    size_t next = strip->column + PANEL_WIDTH;

    VEC_UNROLL
    for (size_t r = 0; r < shape.rows; r++) {
        __builtin_prefetch(strip->rows->outputs[row + r] + next, 1, 2);
        if (adds_residual) {
            __builtin_prefetch(strip->rows->residuals[row + r] + next, 0, 2);
        }
    }
}

VEC_INLINE void tile_compute(tile_strip *strip, tile_shape shape, size_t row, size_t count)
{
    for (; count > 0; count--, row += shape.rows) {
        tile_sums sums;
        VEC_UNROLL
        for (size_t i = 0; i < shape.rows * shape.vectors; i++) {
            sums[i] = vec_zero();
        }

        tile_prefetch(strip, shape, row);
        tile_sum(strip, shape, row, sums);
        if (shape.vectors <= RN_PANEL_VECTORS && strip->lanes < shape.vectors * VEC_LANES) {
            tile_spill(strip, shape, row, sums);
        } else {
            tile_finish(strip, shape, row, sums);
        }
        strip->upcoming += strip->upcoming_step * strip->depth;
    }
}

#endif
