/* A band of integer sums, small enough for the nearest cache, and its shortest way to bytes. */
#ifndef RN_KERNELS_VECTOR_INTEGER_BAND_H
#define RN_KERNELS_VECTOR_INTEGER_BAND_H

#include "ops/kernels/integer_gemm.h"
#include "ops/kernels/vector/quantization.h"

enum {
    PANEL_WIDTH = RN_PANEL_VECTORS * VEC_LANES,
    MOST_TILE_ROWS = 6,
    ROWS_AT_ONCE = 4,
    BAND_ROWS = 16,
    BAND_COLUMNS = 256,

    /* The rows of a band of full width: whole tiles, of either height. */
    SWEEP_ROWS = 12,
};

/* Up to BAND_ROWS rows and BAND_COLUMNS columns of one group, as far as the cells have room. */
typedef struct {
    /* For each column. Sums start from the offsets. */
    _Alignas(RN_ALIGNMENT) int32_t offsets[BAND_COLUMNS];
    float factors[BAND_COLUMNS];
    float biases[BAND_COLUMNS];

    /* The bits of integers, and later floats. */
    float cells[SWEEP_ROWS * BAND_COLUMNS];

    vec_quantization output_levels;
    const rn_integer_operands *operands;
    uint8_t *bytes; /* the output, at the first column */

    size_t packed_column; /* the first, counted as in the packed arrays */
    size_t output_column; /* and as in an output row */
    size_t columns;
    size_t stride; /* of `cells`: whole panels */

    /* So many of the first columns, in whole panels, need only band_requantize. */
    size_t requantized;

    size_t rows;
    size_t starts[BAND_ROWS]; /* of their whole rows in the output and the residual, in elements */
} band;

/* Whether all that follows the sums is band_requantize, as in most layers of a network. */
VEC_INLINE bool band_only_requantizes(const rn_integer_operands *operands)
{
    const rn_integer_epilogue *epilogue = operands->epilogue;
    return epilogue->quantization.output.scale == 1 && operands->problem->residual == NULL &&
           !rn_quantization_is_given(&epilogue->quantization.rounding) &&
           epilogue->real.activation.kind == RN_ACTIVATION_NONE;
}

static void band_load_columns(band *sums)
{
    const rn_integer_epilogue *epilogue = sums->operands->epilogue;
    const int32_t *column_sums = sums->operands->conv->column_sums + sums->packed_column;
    vec_int negated_zero_point = vec_int_splat(-(uint32_t)sums->operands->input_zero_point);

    size_t whole_panels = sums->columns - sums->columns % PANEL_WIDTH;
    sums->requantized = band_only_requantizes(sums->operands) ? whole_panels : 0;
    sums->bytes = (uint8_t *)sums->operands->problem->output + sums->output_column;
    sums->output_levels = vec_quantization_of(&epilogue->quantization.output);

    for (size_t i = 0; i < sums->stride; i += VEC_LANES) {
        vec_int offset = vec_int_mul(vec_int_load(column_sums + i), negated_zero_point);
        vec factor = vec_zero();
        vec bias = vec_zero();

        size_t output = sums->output_column + i;
        size_t left = sums->columns - RN_MIN(i, sums->columns);
        if (left > 0 && epilogue->integer_bias != NULL) {
            vec bits = vec_load_up_to((const float *)(epilogue->integer_bias + output), left);
            offset = vec_int_add(offset, vec_as_int(bits));
        }
        if (left > 0 && epilogue->factors != NULL) {
            factor = epilogue->factor_step > 0 ? vec_load_up_to(epilogue->factors + output, left)
                                               : vec_splat(epilogue->factors[0]);
        }
        if (left > 0 && epilogue->real.bias != NULL) {
            bias = vec_load_up_to(epilogue->real.bias + output, left);
        }

        vec_store((float *)(sums->offsets + i), vec_as_float(offset));
        vec_store(sums->factors + i, factor);
        vec_store(sums->biases + i, bias);
    }
}

/* The product and the sum are rounded apart, as the nodes that this stands for would. */
VEC_INLINE vec scale_sums(vec_int sums, vec factors, vec biases)
{
    return vec_add(vec_mul(vec_to_float(sums), factors), biases);
}

/*
 * Takes `height` rows of a whole panel from registers to the output. It goes a step at a time
 * through all of them, since a processor looks too few instructions ahead to overlap whole rows.
 */
VEC_INLINE void band_requantize(const band *sums, size_t row, size_t column, size_t height,
                                vec_int levels[][RN_PANEL_VECTORS])
{
    vec steps[MOST_TILE_ROWS * RN_PANEL_VECTORS];

    VEC_UNROLL
    for (size_t i = 0; i < height * RN_PANEL_VECTORS; i++) {
        size_t first = column + i % RN_PANEL_VECTORS * VEC_LANES;
        steps[i] = scale_sums(levels[i / RN_PANEL_VECTORS][i % RN_PANEL_VECTORS],
                              vec_load(sums->factors + first), vec_load(sums->biases + first));
    }
    VEC_UNROLL
    for (size_t i = 0; i < height * RN_PANEL_VECTORS; i++) {
        steps[i] = vec_clamp_steps(&sums->output_levels, steps[i]);
    }
    VEC_UNROLL
    for (size_t i = 0; i < height * RN_PANEL_VECTORS; i++) {
        levels[i / RN_PANEL_VECTORS][i % RN_PANEL_VECTORS] =
            vec_level_of(&sums->output_levels, steps[i]);
    }

    uint8_t *bytes = sums->bytes + column;
    VEC_UNROLL
    for (size_t r = 0; r < height; r++) {
        vec_store_bytes_of_two(bytes + sums->starts[row + r], levels[r][0], levels[r][1]);
    }
}

VEC_INLINE void band_requantize_rows(const band *sums, size_t row, size_t column, size_t height)
{
    vec_int levels[MOST_TILE_ROWS][RN_PANEL_VECTORS];
    VEC_UNROLL
    for (size_t r = 0; r < height; r++) {
        const float *cells = sums->cells + (row + r) * sums->stride + column;
        levels[r][0] = vec_int_load(cells);
        levels[r][1] = vec_int_load(cells + VEC_LANES);
    }
    band_requantize(sums, row, column, height, levels);
}

/* The same for a method that has left all its sums in the cells. */
static void band_requantize_cells(const band *sums)
{
    for (size_t column = 0; column < sums->requantized; column += PANEL_WIDTH) {
        size_t row = 0;
        for (; row + ROWS_AT_ONCE <= sums->rows; row += ROWS_AT_ONCE) {
            band_requantize_rows(sums, row, column, ROWS_AT_ONCE);
        }
        for (; row < sums->rows; row++) {
            band_requantize_rows(sums, row, column, 1);
        }
    }
}

#endif
