/* Turns a band of integer sums into outputs, while it is in the nearest cache. */
#ifndef RN_KERNELS_VECTOR_INTEGER_FINISH_H
#define RN_KERNELS_VECTOR_INTEGER_FINISH_H

#include "ops/kernels/integer_gemm.h"
#include "ops/kernels/vector/quantization.h"

enum {
    BAND_ROWS = 12,
    BAND_COLUMNS = 256,
};

/* Up to BAND_ROWS rows by BAND_COLUMNS columns of one group. */
typedef struct {
    const rn_integer_operands *operands;

    size_t packed_column; /* the first, counted as in the packed arrays */
    size_t output_column; /* and as in an output row */
    size_t columns;
    size_t stride; /* of `cells`: whole panels */

    size_t first_row;
    size_t rows;

    /* For each column. Sums start from the offsets. */
    _Alignas(RN_ALIGNMENT) int32_t offsets[BAND_COLUMNS];
    float factors[BAND_COLUMNS];
    float biases[BAND_COLUMNS];

    /* The bits of integers, and later floats. */
    float cells[BAND_ROWS * BAND_COLUMNS];
} band;

static void band_load_columns(band *sums)
{
    const rn_integer_epilogue *epilogue = sums->operands->epilogue;
    const int32_t *column_sums = sums->operands->conv->column_sums + sums->packed_column;
    vec_int negated_zero_point = vec_int_splat(-(uint32_t)sums->operands->input_zero_point);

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

/* Where a row of the band starts in the output or the residual, in elements. */
VEC_INLINE size_t band_position(const band *sums, size_t row)
{
    return (sums->first_row + row) * sums->operands->conv->shape.out_channels + sums->output_column;
}

/* The product and the sum are rounded apart, as the nodes that this stands for would. */
VEC_INLINE vec band_scaled(const band *sums, const float *cells, size_t column)
{
    vec product =
        vec_mul(vec_to_float(vec_int_load(cells + column)), vec_load(sums->factors + column));
    return vec_add(product, vec_load(sums->biases + column));
}

VEC_INLINE void band_scale(band *sums, bool rounds)
{
    const rn_epilogue_quantization *quantization = &sums->operands->epilogue->quantization;
    vec_quantization rounding = vec_quantization_of(&quantization->rounding);
    vec rounded_scale = vec_splat(quantization->rounded_scale);
    size_t stride = sums->stride;
    float *end = sums->cells + sums->rows * stride;

    for (float *cells = sums->cells; cells < end; cells += stride) {
        for (size_t i = 0; i < stride; i += VEC_LANES) {
            vec x = band_scaled(sums, cells, i);
            if (rounds) {
                x = vec_mul(vec_round(vec_steps_of(&rounding, x)), rounded_scale);
            }
            vec_store(cells + i, x);
        }
    }
}

/* Most layers of a quantized network need nothing else, and so take one pass. */
static void band_requantize(const band *sums)
{
    vec_quantization quantization =
        vec_quantization_of(&sums->operands->epilogue->quantization.output);
    size_t columns = sums->columns;

    for (size_t row = 0; row < sums->rows; row++) {
        const float *cells = sums->cells + row * sums->stride;
        uint8_t *bytes = (uint8_t *)sums->operands->problem->output + band_position(sums, row);

        for (size_t i = 0; i < columns; i += VEC_LANES) {
            vec_store_bytes(bytes + i, vec_quantize(&quantization, band_scaled(sums, cells, i)));
        }
    }
}

VEC_INLINE void band_add(float *cells, vec addend)
{
    vec_store(cells, vec_add(vec_load(cells), addend));
}

static void band_add_residual(band *sums)
{
    const rn_quantization *given = &sums->operands->epilogue->quantization.residual;
    const void *residual = sums->operands->problem->residual;
    bool has_bytes = rn_quantization_is_given(given);
    vec_quantization quantization = vec_quantization_of(given);
    size_t columns = sums->columns;

    for (size_t row = 0; row < sums->rows; row++) {
        float *cells = sums->cells + row * sums->stride;
        size_t position = band_position(sums, row);

        size_t i = 0;
        if (has_bytes) {
            const uint8_t *bytes = (const uint8_t *)residual + position;
            for (; i + VEC_LANES <= columns; i += VEC_LANES) {
                band_add(cells + i, vec_dequantize(&quantization, vec_load_bytes(bytes + i)));
            }
            if (i < columns) {
                band_add(cells + i, vec_dequantize(&quantization,
                                                   vec_load_bytes_up_to(bytes + i, columns - i)));
            }
        } else {
            for (; i < columns; i += VEC_LANES) {
                band_add(cells + i,
                         vec_load_up_to((const float *)residual + position + i, columns - i));
            }
        }
    }
}

static void band_store(const band *sums)
{
    const rn_quantization *given = &sums->operands->epilogue->quantization.output;
    void *output = sums->operands->problem->output;
    vec_quantization quantization = vec_quantization_of(given);
    size_t columns = sums->columns;

    for (size_t row = 0; row < sums->rows; row++) {
        const float *cells = sums->cells + row * sums->stride;
        size_t position = band_position(sums, row);

        if (rn_quantization_is_given(given)) {
            vec_quantize_array(&quantization, cells, (uint8_t *)output + position, columns);
        } else {
            memcpy((float *)output + position, cells, columns * sizeof(float));
        }
    }
}

static void band_finish(band *sums)
{
    const rn_integer_operands *operands = sums->operands;
    const rn_epilogue *real = &operands->epilogue->real;
    bool has_residual = operands->problem->residual != NULL;

    const rn_epilogue_quantization *quantization = &operands->epilogue->quantization;
    bool rounds = rn_quantization_is_given(&quantization->rounding);
    if (!has_residual && !rounds && real->activation.kind == RN_ACTIVATION_NONE &&
        rn_quantization_is_given(&quantization->output) && sums->columns % VEC_LANES == 0) {
        band_requantize(sums);
        return;
    }

    if (rounds) {
        band_scale(sums, true);
    } else if (operands->epilogue->factors != NULL) {
        band_scale(sums, false);
    }
    if (has_residual && !real->residual_last) {
        band_add_residual(sums);
    }
    if (real->activation.kind != RN_ACTIVATION_NONE) {
        operands->conv->kernels->activation->apply(&real->activation, sums->cells, sums->cells,
                                                   sums->rows * sums->stride);
    }
    if (has_residual && real->residual_last) {
        band_add_residual(sums);
    }
    band_store(sums);
}

#endif
