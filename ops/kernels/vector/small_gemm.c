/*
 * A product whose weights fit the nearest cache, and whose rows lie evenly. With so little to sum,
 * listing the rows and preparing each tile would take as long as the arithmetic.
 */
#include "ops/kernels/gemm.h"
#include "ops/kernels/simd/simd.h"

enum {
    PANEL_WIDTH = RN_PANEL_VECTORS * VEC_LANES,

    /* A tile of one vector needs more rows, to have as many sums under way. */
    NARROW_TILE_ROWS = 8,
    MOST_SUMS = RN_MAX(VEC_TILE_ROWS * RN_PANEL_VECTORS, NARROW_TILE_ROWS),
};

/* The columns of one panel, or of one vector of it. */
typedef struct {
    const rn_gemm *gemm;
    const rn_gemm_windows *windows;
    const float *weights;
    size_t column;
    size_t lanes; /* of a strip of one vector */
} strip;

/* The constants. */
typedef struct {
    size_t rows;
    size_t vectors;
} tile_shape;

VEC_INLINE void sum_tile(const strip *own, const rn_gemm_windows *windows, tile_shape shape,
                         const float *input, vec *sums)
{
    const float *weights = own->weights;
    size_t stride = windows->rows.input_stride;

    for (size_t tap = 0; tap < windows->taps; tap++, input += windows->tap_stride) {
        for (size_t k = 0; k < windows->tap_length; k++, weights += PANEL_WIDTH) {
            VEC_UNROLL
            for (size_t r = 0; r < shape.rows; r++) {
                vec factor = vec_splat(input[r * stride + k]);
                VEC_UNROLL
                for (size_t v = 0; v < shape.vectors; v++) {
                    vec *sum = &sums[r * shape.vectors + v];
                    *sum = vec_fma(factor, vec_load(weights + v * VEC_LANES), *sum);
                }
            }
        }
    }
}

/* A stride of 0 adds the same row to all. */
VEC_INLINE void add_rows(tile_shape shape, const float *addend, size_t stride, size_t lanes,
                         vec *sums)
{
    VEC_UNROLL
    for (size_t r = 0; r < shape.rows; r++) {
        VEC_UNROLL
        for (size_t v = 0; v < shape.vectors; v++) {
            vec *sum = &sums[r * shape.vectors + v];
            *sum = vec_add(*sum, vec_load_up_to(addend + r * stride + v * VEC_LANES, lanes));
        }
    }
}

/* Covers as many rows from `row` on as tiles of this shape fit, and returns the first one left. */
VEC_INLINE size_t cover(const strip *own, tile_shape shape, size_t width, size_t lanes, size_t row)
{
    /* Copies, which no store can change. */
    const rn_gemm_windows windows = *own->windows;
    const rn_gemm_problem rows = windows.rows;
    const float *bias = own->gemm->epilogue.bias;
    size_t column = own->column;

    for (; row + shape.rows <= rows.rows; row += shape.rows) {
        vec sums[MOST_SUMS];
        VEC_UNROLL
        for (size_t i = 0; i < shape.rows * shape.vectors; i++) {
            sums[i] = vec_zero();
        }
        sum_tile(own, &windows, shape, rows.input + row * rows.input_stride, sums);

        size_t first = row * width + column;
        if (bias != NULL) {
            add_rows(shape, bias + column, 0, lanes, sums);
        }
        if (rows.residual != NULL) {
            add_rows(shape, rows.residual + first, width, lanes, sums);
        }

        VEC_UNROLL
        for (size_t i = 0; i < shape.rows * shape.vectors; i++) {
            float *target = rows.output + first + i / shape.vectors * width;
            vec_store_up_to(target + i % shape.vectors * VEC_LANES, sums[i], lanes);
        }
    }
    return row;
}

/* Where one strip is the whole output, a constant width spares the tiles a register for each row.
 */
static void cover_panel(const strip *own)
{
    const tile_shape tall = {VEC_TILE_ROWS, RN_PANEL_VECTORS};
    size_t width = own->gemm->weights.n;

    size_t row = width == PANEL_WIDTH ? cover(own, tall, PANEL_WIDTH, VEC_LANES, 0)
                                      : cover(own, tall, width, VEC_LANES, 0);
    row = cover(own, (tile_shape){4, RN_PANEL_VECTORS}, width, VEC_LANES, row);
    row = cover(own, (tile_shape){2, RN_PANEL_VECTORS}, width, VEC_LANES, row);
    cover(own, (tile_shape){1, RN_PANEL_VECTORS}, width, VEC_LANES, row);
}

static void cover_vector(const strip *own)
{
    const tile_shape tall = {NARROW_TILE_ROWS, 1};
    size_t width = own->gemm->weights.n;

    size_t row = width == VEC_LANES ? cover(own, tall, VEC_LANES, VEC_LANES, 0)
                                    : cover(own, tall, width, own->lanes, 0);
    row = cover(own, (tile_shape){4, 1}, width, own->lanes, row);
    cover(own, (tile_shape){1, 1}, width, own->lanes, row);
}

static void multiply(const rn_gemm *gemm, const rn_gemm_windows *windows)
{
    const rn_weights *weights = &gemm->weights;

    for (size_t column = 0; column < weights->n;) {
        size_t lane = column % PANEL_WIDTH;
        strip own = {gemm, windows, weights->panels + (column - lane) * weights->k + lane, column,
                     weights->n - column};

        if (lane == 0 && own.lanes >= PANEL_WIDTH) {
            cover_panel(&own);
            column += PANEL_WIDTH;
        } else {
            cover_vector(&own);
            column += VEC_LANES;
        }
    }
}

RN_KERNELS(small_gemm) = {
    .multiply = multiply,
};
