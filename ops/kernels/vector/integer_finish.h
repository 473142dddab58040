/* Turns a band of integer sums into outputs, with any epilogue. */
#ifndef RN_KERNELS_VECTOR_INTEGER_FINISH_H
#define RN_KERNELS_VECTOR_INTEGER_FINISH_H

#include "ops/kernels/vector/integer_band.h"
#include "ops/kernels/vector/light_activation.h"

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
    band_steps steps;
    rn_activation activation;
    bool rounding_divides;
    bool has_byte_residual;
    const void *residual;
    void *output;
} band_settings;

/* Some rows of one panel. They take each step together, for the reason that band_requantize has. */
typedef struct {
    size_t height;
    size_t columns;
    size_t positions[ROWS_AT_ONCE]; /* in the output and the residual */
    vec x[ROWS_AT_ONCE * RN_PANEL_VECTORS];
} patch;

/* Of the columns in a patch's vector `i` or beyond it. */
VEC_INLINE size_t patch_lanes(const patch *part, size_t i)
{
    return part->columns - RN_MIN(part->columns, i % RN_PANEL_VECTORS * VEC_LANES);
}

VEC_INLINE size_t patch_position(const patch *part, size_t i)
{
    return part->positions[i / RN_PANEL_VECTORS] + i % RN_PANEL_VECTORS * VEC_LANES;
}

/* Counts in the steps of some levels, without rounding yet. */
VEC_INLINE void patch_to_steps(patch *part, const vec_quantization *levels, bool divides)
{
    if (divides) {
        VEC_UNROLL
        for (size_t i = 0; i < part->height * RN_PANEL_VECTORS; i++) {
            part->x[i] = vec_div(part->x[i], levels->scale);
        }
    }
    VEC_UNROLL
    for (size_t i = 0; i < part->height * RN_PANEL_VECTORS; i++) {
        part->x[i] = vec_clamp_steps(levels, part->x[i]);
    }
}

VEC_INLINE void patch_round(patch *part, const band_settings *settings)
{
    patch_to_steps(part, &settings->rounding, settings->rounding_divides);
    VEC_UNROLL
    for (size_t i = 0; i < part->height * RN_PANEL_VECTORS; i++) {
        part->x[i] = vec_mul(vec_round(part->x[i]), settings->rounded_scale);
    }
}

VEC_INLINE void patch_add_residual(patch *part, const band_settings *settings, bool has_bytes)
{
    VEC_UNROLL
    for (size_t i = 0; i < part->height * RN_PANEL_VECTORS; i++) {
        size_t first = patch_position(part, i);
        size_t lanes = patch_lanes(part, i);

        if (lanes > 0 && has_bytes) {
            vec_int bytes =
                vec_load_bytes_up_to((const uint8_t *)settings->residual + first, lanes);
            part->x[i] = vec_add(part->x[i], vec_dequantize(&settings->residual_levels, bytes));
        } else if (lanes > 0) {
            part->x[i] = vec_add(part->x[i],
                                 vec_load_up_to((const float *)settings->residual + first, lanes));
        }
    }
}

VEC_INLINE void patch_add(patch *part, const band_settings *settings)
{
    if (settings->has_byte_residual) {
        patch_add_residual(part, settings, true);
    } else {
        patch_add_residual(part, settings, false);
    }
}

VEC_INLINE void patch_store_bytes(const patch *part, const band_settings *settings)
{
    VEC_UNROLL
    for (size_t r = 0; r < part->height; r++) {
        uint8_t *target = (uint8_t *)settings->output + part->positions[r];
        vec_int first = vec_level_of(&settings->output_levels, part->x[2 * r]);
        vec_int second = vec_level_of(&settings->output_levels, part->x[2 * r + 1]);

        if (part->columns == PANEL_WIDTH) {
            vec_store_bytes_of_two(target, first, second);
            continue;
        }
        vec_store_bytes_up_to(target, first, part->columns);
        if (part->columns > VEC_LANES) {
            vec_store_bytes_up_to(target + VEC_LANES, second, part->columns - VEC_LANES);
        }
    }
}

VEC_INLINE void patch_store_floats(const patch *part, float *output)
{
    VEC_UNROLL
    for (size_t i = 0; i < part->height * RN_PANEL_VECTORS; i++) {
        if (patch_lanes(part, i) > 0) {
            vec_store_up_to(output + patch_position(part, i), part->x[i], patch_lanes(part, i));
        }
    }
}

VEC_INLINE void patch_load(patch *part, const band *sums, size_t row, size_t column, bool scales)
{
    VEC_UNROLL
    for (size_t r = 0; r < part->height; r++) {
        const float *cells = sums->cells + (row + r) * sums->stride + column;
        part->positions[r] = sums->starts[row + r] + sums->output_column + column;
        part->x[2 * r] = vec_load(cells);
        part->x[2 * r + 1] = vec_load(cells + VEC_LANES);
    }
    if (!scales) {
        return;
    }

    VEC_UNROLL
    for (size_t i = 0; i < part->height * RN_PANEL_VECTORS; i++) {
        size_t first = column + i % RN_PANEL_VECTORS * VEC_LANES;
        part->x[i] = scale_sums(vec_as_int(part->x[i]), vec_load(sums->factors + first),
                                vec_load(sums->biases + first));
    }
}

VEC_INLINE void band_pass_patch(band *sums, const band_settings *settings, size_t row,
                                size_t column, patch part)
{
    const band_steps *steps = &settings->steps;
    patch_load(&part, sums, row, column, steps->scales);

    if (steps->rounds) {
        patch_round(&part, settings);
    }
    if (steps->adds_first) {
        patch_add(&part, settings);
    }
    if (steps->activates) {
        vec_activate_lightly(&settings->activation, part.x, part.height * RN_PANEL_VECTORS);
    }
    if (steps->adds_last) {
        patch_add(&part, settings);
    }

    if (steps->quantizes) {
        patch_to_steps(&part, &settings->output_levels, steps->divides);
        patch_store_bytes(&part, settings);
        return;
    }
    if (!steps->delivers) {
        VEC_UNROLL
        for (size_t r = 0; r < part.height; r++) {
            part.positions[r] = (row + r) * sums->stride + column;
        }
    }
    patch_store_floats(&part, steps->delivers ? settings->output : sums->cells);
}

VEC_INLINE band_settings band_settings_of(const rn_integer_operands *operands, band_steps steps)
{
    const rn_epilogue_quantization *quantization = &operands->epilogue->quantization;
    return (band_settings){
        .steps = steps,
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
    const band_settings settings = band_settings_of(sums->operands, steps);

    for (size_t column = sums->requantized; column < sums->columns; column += PANEL_WIDTH) {
        size_t columns = RN_MIN(sums->columns - column, PANEL_WIDTH);
        size_t row = 0;
        for (; columns == PANEL_WIDTH && row + ROWS_AT_ONCE <= sums->rows; row += ROWS_AT_ONCE) {
            band_pass_patch(sums, &settings, row, column,
                            (patch){ROWS_AT_ONCE, .columns = PANEL_WIDTH});
        }
        for (; row < sums->rows; row++) {
            band_pass_patch(sums, &settings, row, column, (patch){1, .columns = columns});
        }
    }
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
