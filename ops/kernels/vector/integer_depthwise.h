/* Sums a band of a depthwise convolution of bytes. A lane is one channel, and has two taps. */
#ifndef RN_KERNELS_VECTOR_INTEGER_DEPTHWISE_H
#define RN_KERNELS_VECTOR_INTEGER_DEPTHWISE_H

#include "ops/kernels/vector/integer_band.h"

/* One panel of a band. */
typedef struct {
    size_t rows;
    const int32_t *offsets;
    float *cells;
    size_t stride;

    size_t column;
    const float *const *inputs; /* [tap][row], from the band's first row on */
    size_t tap_stride;
    const float *weights;
} tap_panel;

/* Two taps of a panel's channels. */
typedef struct {
    vec_int at[RN_PANEL_VECTORS];
} tap_pair;

VEC_INLINE tap_pair load_taps(const tap_panel *panel, size_t row, size_t low, size_t high)
{
    const float *const *inputs = panel->inputs + row;
    tap_pair pair;
    vec_load_byte_pairs((const uint8_t *)inputs[low * panel->tap_stride] + panel->column,
                        (const uint8_t *)inputs[high * panel->tap_stride] + panel->column, pair.at);
    return pair;
}

VEC_INLINE void take_taps(const tap_panel *panel, size_t word, tap_pair pair, vec_int *totals)
{
    VEC_UNROLL
    for (size_t v = 0; v < RN_PANEL_VECTORS; v++) {
        vec_int weights = vec_int_load(panel->weights + word * PANEL_WIDTH + v * VEC_LANES);
        totals[v] = vec_dot_shorts(totals[v], pair.at[v], weights);
    }
}

VEC_INLINE void start_taps(const tap_panel *panel, vec_int *totals)
{
    totals[0] = vec_int_load(panel->offsets);
    totals[1] = vec_int_load(panel->offsets + VEC_LANES);
}

VEC_INLINE void deliver_taps(const tap_panel *panel, size_t row, const vec_int *totals)
{
    float *cells = panel->cells + row * panel->stride;
    vec_store(cells, vec_as_float(totals[0]));
    vec_store(cells + VEC_LANES, vec_as_float(totals[1]));
}

static void sum_any_taps(tap_panel panel, size_t taps)
{
    for (size_t row = 0; row < panel.rows; row++) {
        vec_int totals[RN_PANEL_VECTORS];
        start_taps(&panel, totals);

        for (size_t word = 0; word < taps / 2; word++) {
            take_taps(&panel, word, load_taps(&panel, row, 2 * word, 2 * word + 1), totals);
        }
        if (taps % 2 != 0) {
            take_taps(&panel, taps / 2, load_taps(&panel, row, taps - 1, taps - 1), totals);
        }
        deliver_taps(&panel, row, totals);
    }
}

/* Bit r is set if the window of row r is that of the row before, moved on by one tap. */
static unsigned find_sliding_rows(const float *const *inputs, size_t tap_stride, size_t rows)
{
    unsigned slides = 0;
    for (size_t row = 1; row < rows; row++) {
        uintptr_t differences = 0;
        VEC_UNROLL
        for (size_t tap = 0; tap < RN_SLIDING_TAPS; tap += 3) {
            const float *const *line = inputs + tap * tap_stride + row;
            differences |= (uintptr_t)line[0] ^ (uintptr_t)line[tap_stride - 1];
            differences |= (uintptr_t)line[tap_stride] ^ (uintptr_t)line[2 * tap_stride - 1];
        }
        slides |= (unsigned)(differences == 0) << row;
    }
    return slides;
}

/* The taps are paired as rn_depthwise_slot has it, so a row that slides needs two new pairs. */
static void sum_sliding_taps(tap_panel panel, unsigned slides)
{
    size_t rows = panel.rows;

    for (size_t row = 0; row < rows;) {
        tap_pair left = load_taps(&panel, row, 0, 3);
        tap_pair middle = load_taps(&panel, row, 1, 4);
        tap_pair lower_left = load_taps(&panel, row, 6, 7);

        do {
            tap_pair right = load_taps(&panel, row, 2, 5);
            tap_pair lower_right = load_taps(&panel, row, 7, 8);

            vec_int totals[RN_PANEL_VECTORS];
            start_taps(&panel, totals);
            take_taps(&panel, 0, left, totals);
            take_taps(&panel, 1, middle, totals);
            take_taps(&panel, 3, lower_left, totals);
            take_taps(&panel, 2, right, totals);
            take_taps(&panel, 4, lower_right, totals);
            deliver_taps(&panel, row, totals);

            left = middle;
            middle = right;
            lower_left = lower_right;
        } while (slides >> ++row & 1);
    }
}

static void sum_band_depthwise(band *sums, const rn_gemm_rows *rows, size_t first_row)
{
    const rn_integer_conv *conv = sums->operands->conv;
    size_t taps = rn_box_volume(conv->shape.taps.kernel, conv->shape.taps.rank);

    tap_panel panel = {sums->rows, .stride = sums->stride, .inputs = rows->inputs + first_row,
                       .tap_stride = rows->count};
    unsigned slides =
        taps == RN_SLIDING_TAPS ? find_sliding_rows(panel.inputs, rows->count, sums->rows) : 0;

    for (size_t i = 0; i < sums->stride; i += PANEL_WIDTH) {
        panel.offsets = sums->offsets + i;
        panel.cells = sums->cells + i;
        panel.column = sums->packed_column + i;
        panel.weights = conv->weights.panels + panel.column * conv->weights.k;

        if (taps == RN_SLIDING_TAPS) {
            sum_sliding_taps(panel, slides);
        } else {
            sum_any_taps(panel, taps);
        }
    }
    band_requantize_cells(sums);
}

#endif
