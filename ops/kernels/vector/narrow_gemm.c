/* Dot products of a few rows with a few columns at a time. */
#include "ops/kernels/narrow_gemm.h"

#include "ops/kernels/simd/simd.h"

enum {
    TILE_ROWS = 4,
    MOST_COLUMNS = 3,
};

typedef struct {
    const float *inputs[TILE_ROWS];
    const float *weights;
    size_t column_stride;
} tile_operands;

VEC_INLINE void add_terms(const tile_operands *at, size_t columns, size_t k, size_t lanes,
                          vec sums[TILE_ROWS][MOST_COLUMNS])
{
    vec weights[MOST_COLUMNS];
    VEC_UNROLL
    for (size_t c = 0; c < columns; c++) {
        weights[c] = vec_load_up_to(at->weights + c * at->column_stride + k, lanes);
    }

    VEC_UNROLL
    for (size_t r = 0; r < TILE_ROWS; r++) {
        vec input = vec_load_up_to(at->inputs[r] + k, lanes);
        VEC_UNROLL
        for (size_t c = 0; c < columns; c++) {
            sums[r][c] = vec_fma(input, weights[c], sums[r][c]);
        }
    }
}

/* A tile that overhangs the last row computes that row again. `columns` is a constant. */
VEC_INLINE void compute_tile(const rn_weights *weights, const rn_gemm_rows *rows, size_t row,
                             size_t column, size_t columns)
{
    vec sums[TILE_ROWS][MOST_COLUMNS];
    VEC_UNROLL
    for (size_t i = 0; i < TILE_ROWS * columns; i++) {
        sums[i / columns][i % columns] = vec_zero();
    }

    size_t length = rows->segment_length;
    size_t last = rows->count - 1;
    tile_operands at = {.weights = weights->panels + column * weights->k,
                        .column_stride = weights->k};
    const float *end = at.weights + weights->k;

    for (const float *const *segment = rows->inputs; at.weights < end;
         segment += rows->count, at.weights += length) {
        VEC_UNROLL
        for (size_t r = 0; r < TILE_ROWS; r++) {
            at.inputs[r] = segment[RN_MIN(row + r, last)];
        }

        size_t k = 0;
        for (; k + VEC_LANES <= length; k += VEC_LANES) {
            add_terms(&at, columns, k, VEC_LANES, sums);
        }
        if (k < length) {
            add_terms(&at, columns, k, (length - k) % VEC_LANES, sums);
        }
    }

    VEC_UNROLL
    for (size_t i = 0; i < TILE_ROWS * columns; i++) {
        float *output = rows->outputs[RN_MIN(row + i / columns, last)];
        output[column + i % columns] = vec_reduce_sum(sums[i / columns][i % columns]);
    }
}

/* Rows that adjoin are finished as one array, since one alone would not fill a vector. */
static void finish(const rn_gemm *gemm, const rn_gemm_rows *rows)
{
    size_t width = gemm->weights.n;
    const float *bias = gemm->epilogue.bias;
    bool has_residual = rows->residuals[0] != NULL;
    rn_epilogue rest = gemm->epilogue;
    rest.bias = NULL;

    for (size_t row = 0; row < rows->count;) {
        float *output = rows->outputs[row];
        const float *residual = has_residual ? rows->residuals[row] : NULL;
        size_t count = 0;

        for (; row < rows->count && rows->outputs[row] == output + count &&
               (!has_residual || rows->residuals[row] == residual + count);
             row++, count += width) {
            for (size_t i = 0; bias != NULL && i < width; i++) {
                output[count + i] += bias[i];
            }
        }
        gemm->kernels->epilogue->apply(&rest, output, residual, output, count);
    }
}

static void multiply(const void *operands, const rn_gemm_rows *rows, size_t group,
                     size_t first_column, size_t end_column)
{
    (void)group;
    const rn_gemm *gemm = operands;

    for (size_t row = 0; row < rows->count; row += TILE_ROWS) {
        for (size_t column = first_column; column < end_column;) {
            /* Four columns go as two and two, since one alone has too few sums under way. */
            size_t left = end_column - column;
            if (left == 1) {
                compute_tile(&gemm->weights, rows, row, column++, 1);
            } else if (left == 2 || left == MOST_COLUMNS + 1) {
                compute_tile(&gemm->weights, rows, row, column, 2);
                column += 2;
            } else {
                compute_tile(&gemm->weights, rows, row, column, MOST_COLUMNS);
                column += MOST_COLUMNS;
            }
        }
    }
    finish(gemm, rows);
}

RN_KERNELS(narrow_gemm) = {
    .multiply = multiply,
};
