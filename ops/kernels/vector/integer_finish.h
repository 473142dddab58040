/* Turns a band of integer sums into outputs, while it is in the nearest cache. */
#ifndef RN_KERNELS_VECTOR_INTEGER_FINISH_H
#define RN_KERNELS_VECTOR_INTEGER_FINISH_H

#include "ops/kernels/integer_gemm.h"
#include "ops/kernels/vector/light_activation.h"
#include "ops/kernels/vector/quantization.h"

enum {
    PANEL_WIDTH = RN_PANEL_VECTORS * VEC_LANES,
    BAND_ROWS = 16,
    BAND_COLUMNS = 256,

    /* The rows of a band of full width: whole tiles, of either height. */
    SWEEP_ROWS = 12,
};

/* Up to BAND_ROWS rows and BAND_COLUMNS columns of one group, as far as the cells have room. */
typedef struct {
    const rn_integer_operands *operands;

    size_t packed_column; /* the first, counted as in the packed arrays */
    size_t output_column; /* and as in an output row */
    size_t columns;
    size_t stride; /* of `cells`: whole panels */

    /* So many of the first columns, in whole panels, take band_requantize and skip the cells. */
    size_t requantized;
    vec_quantization output_levels;

    size_t rows;
    size_t starts[BAND_ROWS]; /* of their whole rows in the output and the residual, in elements */

    /* For each column. Sums start from the offsets. */
    _Alignas(RN_ALIGNMENT) int32_t offsets[BAND_COLUMNS];
    float factors[BAND_COLUMNS];
    float biases[BAND_COLUMNS];

    /* The bits of integers, and later floats. */
    float cells[SWEEP_ROWS * BAND_COLUMNS];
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

/* What one pass over a band does, in this order. */
typedef struct {
    bool scales;
    bool rounds;
    bool adds_first;
    bool activates;
    bool adds_last;
    bool delivers; /* to the output, and not back to the cells */
    bool quantizes;
    bool divides; /* by the output's scale, which is often 1 */
} band_steps;

/* All that a pass reads. It is a copy, since a store of bytes could change anything else. */
typedef struct {
    vec_quantization rounding;
    vec rounded_scale;
    vec_quantization residual_levels;
    vec_quantization output_levels;
    rn_activation activation;
    bool rounding_divides;
    bool has_byte_residual;
    const void *residual;
    void *output;
} band_settings;

/* How many of a panel's first `count` columns lie in its vector `v`, or beyond. */
VEC_INLINE size_t band_lanes(size_t count, size_t v)
{
    return count - RN_MIN(count, v * VEC_LANES);
}

VEC_INLINE void band_round(const band_settings *settings, vec *x)
{
    VEC_UNROLL
    for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
        vec steps = settings->rounding_divides ? vec_steps_of(&settings->rounding, x[v])
                                               : vec_clamp_steps(&settings->rounding, x[v]);
        x[v] = vec_mul(vec_round(steps), settings->rounded_scale);
    }
}

VEC_INLINE void band_add_residual(const band_settings *settings, size_t position, size_t count,
                                  vec *x)
{
    VEC_UNROLL
    for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
        size_t first = position + v * VEC_LANES;
        size_t lanes = band_lanes(count, v);

        if (lanes > 0 && settings->has_byte_residual) {
            vec_int bytes =
                vec_load_bytes_up_to((const uint8_t *)settings->residual + first, lanes);
            x[v] = vec_add(x[v], vec_dequantize(&settings->residual_levels, bytes));
        } else if (lanes > 0) {
            x[v] = vec_add(x[v], vec_load_up_to((const float *)settings->residual + first, lanes));
        }
    }
}

VEC_INLINE void band_store_bytes(const band_settings *settings, bool divides, size_t position,
                                 size_t count, const vec *x)
{
    const vec_quantization *quantization = &settings->output_levels;
    vec_int levels[RN_PANEL_VECTORS];
    VEC_UNROLL
    for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
        levels[v] = vec_level_of(quantization, divides ? vec_steps_of(quantization, x[v])
                                                       : vec_clamp_steps(quantization, x[v]));
    }

    uint8_t *target = (uint8_t *)settings->output + position;
    if (count == PANEL_WIDTH) {
        vec_store_bytes_of_two(target, levels[0], levels[1]);
        return;
    }

    vec_store_bytes_up_to(target, levels[0], count);
    if (count > VEC_LANES) {
        vec_store_bytes_up_to(target + VEC_LANES, levels[1], count - VEC_LANES);
    }
}

VEC_INLINE void band_store_floats(float *target, size_t count, const vec *x)
{
    VEC_UNROLL
    for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
        if (band_lanes(count, v) > 0) {
            vec_store_up_to(target + v * VEC_LANES, x[v], band_lanes(count, v));
        }
    }
}

/* Takes the steps for `count` columns of one panel, from `column` on. */
VEC_INLINE void band_pass_panel(band *sums, const band_settings *settings, band_steps steps,
                                size_t column, size_t count)
{
    const vec factors[] = {vec_load(sums->factors + column),
                           vec_load(sums->factors + column + VEC_LANES)};
    const vec biases[] = {vec_load(sums->biases + column),
                          vec_load(sums->biases + column + VEC_LANES)};
    size_t rows = sums->rows;
    size_t stride = sums->stride;
    size_t output_column = sums->output_column + column;
    float *cells = sums->cells + column;

    for (size_t row = 0; row < rows; row++, cells += stride) {
        size_t position = sums->starts[row] + output_column;
        vec x[] = {vec_load(cells), vec_load(cells + VEC_LANES)};

        if (steps.scales) {
            x[0] = scale_sums(vec_as_int(x[0]), factors[0], biases[0]);
            x[1] = scale_sums(vec_as_int(x[1]), factors[1], biases[1]);
        }
        if (steps.rounds) {
            band_round(settings, x);
        }
        if (steps.adds_first) {
            band_add_residual(settings, position, count, x);
        }
        if (steps.activates) {
            vec_activate_lightly(&settings->activation, x, RN_PANEL_VECTORS);
        }
        if (steps.adds_last) {
            band_add_residual(settings, position, count, x);
        }

        if (steps.quantizes) {
            band_store_bytes(settings, steps.divides, position, count, x);
        } else {
            band_store_floats(steps.delivers ? (float *)settings->output + position : cells, count,
                              x);
        }
    }
}

VEC_INLINE band_settings band_settings_of(const rn_integer_operands *operands)
{
    const rn_epilogue_quantization *quantization = &operands->epilogue->quantization;
    return (band_settings){
        .rounding = vec_quantization_of(&quantization->rounding),
        .rounded_scale = vec_splat(quantization->rounded_scale),
        .residual_levels = vec_quantization_of(&quantization->residual),
        .output_levels = vec_quantization_of(&quantization->output),
        .activation = operands->epilogue->real.activation,
        .rounding_divides = quantization->rounding.scale != 1,
        .has_byte_residual = rn_quantization_is_given(&quantization->residual),
        .residual = operands->problem->residual,
        .output = operands->problem->output,
    };
}

static void band_pass(band *sums, band_steps steps)
{
    const band_settings settings = band_settings_of(sums->operands);

    size_t column = sums->requantized;
    for (; column + PANEL_WIDTH <= sums->columns; column += PANEL_WIDTH) {
        band_pass_panel(sums, &settings, steps, column, PANEL_WIDTH);
    }
    if (column < sums->columns) {
        band_pass_panel(sums, &settings, steps, column, sums->columns - column);
    }
}

/* What band_requantize needs for one panel. */
typedef struct {
    vec factors[RN_PANEL_VECTORS];
    vec biases[RN_PANEL_VECTORS];
    vec_quantization levels;
    uint8_t *output; /* at the panel's first column */
} panel_scaling;

VEC_INLINE panel_scaling band_scaling(const band *sums, size_t column)
{
    return (panel_scaling){
        {vec_load(sums->factors + column), vec_load(sums->factors + column + VEC_LANES)},
        {vec_load(sums->biases + column), vec_load(sums->biases + column + VEC_LANES)},
        sums->output_levels,
        (uint8_t *)sums->operands->problem->output + sums->output_column + column,
    };
}

/* One row of a whole panel goes from registers to the output, without passing through the cells. */
VEC_INLINE void band_requantize(const panel_scaling *scaling, size_t start, const vec_int *row)
{
    vec_int levels[RN_PANEL_VECTORS];
    VEC_UNROLL
    for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
        vec steps = scale_sums(row[v], scaling->factors[v], scaling->biases[v]);
        levels[v] = vec_level_of(&scaling->levels, vec_clamp_steps(&scaling->levels, steps));
    }
    vec_store_bytes_of_two(scaling->output + start, levels[0], levels[1]);
}

/* Finishes the columns that are not requantized already. */
static void band_finish(band *sums)
{
    if (sums->requantized == sums->columns) {
        return;
    }

    const rn_integer_epilogue *epilogue = sums->operands->epilogue;
    const rn_activation *activation = &epilogue->real.activation;
    bool has_residual = sums->operands->problem->residual != NULL;

    band_steps steps = {
        .scales = epilogue->factors != NULL,
        .rounds = rn_quantization_is_given(&epilogue->quantization.rounding),
        .adds_first = has_residual && !epilogue->real.residual_last,
        .activates = activation->kind != RN_ACTIVATION_NONE,
        .adds_last = has_residual && epilogue->real.residual_last,
        .delivers = true,
        .quantizes = rn_quantization_is_given(&epilogue->quantization.output),
        .divides = epilogue->quantization.output.scale != 1,
    };
    if (!rn_activation_is_light(activation->kind)) {
        band_pass(sums, (band_steps){steps.scales, steps.rounds, .adds_first = steps.adds_first});
        sums->operands->conv->kernels->activation->apply(activation, sums->cells, sums->cells,
                                                         sums->rows * sums->stride);
        steps.scales = steps.rounds = steps.adds_first = steps.activates = false;
    }
    band_pass(sums, steps);
}

#endif
