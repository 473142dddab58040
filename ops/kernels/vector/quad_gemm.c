/* Groups of four channels, side by side in a vector. */
#include "ops/kernels/quad_gemm.h"

#include "ops/kernels/simd/simd.h"

enum {
    PANEL_WIDTH = RN_PANEL_VECTORS * VEC_LANES,
    TILE_ROWS = 6,
};

/* For each of a group's inputs, a vector that has it in the lanes of that group's outputs. */
VEC_INLINE void load_groups(const float *input, size_t column, size_t lanes, vec inputs[RN_QUAD])
{
    if (VEC_LANES % RN_QUAD == 0) {
        vec_splat_quads(vec_load_up_to(input + column, lanes), inputs);
        return;
    }
    for (size_t i = 0; i < RN_QUAD; i++) {
        inputs[i] = vec_splat(input[column - column % RN_QUAD + i]);
    }
}

/* A tile that overhangs the last row computes that row again. */
VEC_INLINE void compute_tile(const rn_weights *weights, const rn_gemm_rows *rows, size_t row,
                             size_t column, size_t lanes)
{
    size_t places[TILE_ROWS];
    vec sums[TILE_ROWS];
    VEC_UNROLL
    for (size_t r = 0; r < TILE_ROWS; r++) {
        places[r] = RN_MIN(row + r, rows->count - 1);
        sums[r] = vec_zero();
    }

    const float *panel =
        weights->panels + column / PANEL_WIDTH * weights->k * PANEL_WIDTH + column % PANEL_WIDTH;
    const float *const *segment = rows->inputs;

    for (size_t k = 0; k < weights->k; k += RN_QUAD, segment += rows->count) {
        VEC_UNROLL
        for (size_t r = 0; r < TILE_ROWS; r++) {
            vec inputs[RN_QUAD];
            load_groups(segment[places[r]], column, lanes, inputs);

            VEC_UNROLL
            for (size_t i = 0; i < RN_QUAD; i++) {
                sums[r] = vec_fma(inputs[i], vec_load(panel + (k + i) * PANEL_WIDTH), sums[r]);
            }
        }
    }

    VEC_UNROLL
    for (size_t r = 0; r < TILE_ROWS; r++) {
        vec_store_up_to(rows->outputs[places[r]] + column, sums[r], lanes);
    }
}

static void multiply(const void *operands, const rn_gemm_rows *rows, size_t group,
                     size_t first_column, size_t end_column)
{
    (void)group;
    const rn_gemm *gemm = operands;

    for (size_t row = 0; row < rows->count; row += TILE_ROWS) {
        size_t column = first_column;
        for (; column + VEC_LANES <= end_column; column += VEC_LANES) {
            compute_tile(&gemm->weights, rows, row, column, VEC_LANES);
        }
        if (column < end_column) {
            compute_tile(&gemm->weights, rows, row, column, (end_column - column) % VEC_LANES);
        }
    }

    rn_epilogue epilogue = gemm->epilogue;
    epilogue.bias = epilogue.bias != NULL ? epilogue.bias + first_column : NULL;

    for (size_t row = 0; row < rows->count; row++) {
        float *output = rows->outputs[row] + first_column;
        const float *residual =
            rows->residuals[0] != NULL ? rows->residuals[row] + first_column : NULL;
        gemm->kernels->epilogue->apply(&epilogue, output, residual, output,
                                       end_column - first_column);
    }
}

RN_KERNELS(quad_gemm) = {
    .multiply = multiply,
};
