/* Depthwise convolution, with a channel in each lane. A tile's positions share their weights. */
#include "ops/kernels/depthwise.h"

#include "ops/kernels/vector/light_activation.h"

enum {
    PANEL_WIDTH = RN_PANEL_VECTORS * VEC_LANES,
    MOST_POSITIONS = 4,
    SLIDING_POSITIONS = 8,
    WIDEST_KERNEL = 7,

    /* A lone position spans panels, to have enough sums to hide their latency. */
    MOST_VECTORS = 3 * RN_PANEL_VECTORS,
};

/* Only a tile that is one vector wide may be partial. */
typedef struct {
    size_t positions;
    size_t vectors;
    size_t lanes;
} tile_shape;

VEC_INLINE void add_row(vec *sums, const float *addends, tile_shape shape)
{
    VEC_UNROLL
    for (size_t v = 0; v < shape.vectors; v++) {
        sums[v] = vec_add(sums[v], vec_load_up_to(addends + v * VEC_LANES, shape.lanes));
    }
}

VEC_INLINE void compute_tile(const rn_depthwise_run *run, tile_shape shape, size_t position,
                             size_t channel)
{
    vec sums[MOST_POSITIONS][MOST_VECTORS];
    VEC_UNROLL
    for (size_t i = 0; i < shape.positions * shape.vectors; i++) {
        sums[i / shape.vectors][i % shape.vectors] = vec_zero();
    }

    size_t panel_stride = run->weights->k * PANEL_WIDTH;
    const float *panel =
        run->weights->panels + channel / PANEL_WIDTH * panel_stride + channel % PANEL_WIDTH;
    size_t offset = position * run->input_step + channel;

    for (const rn_depthwise_tap *tap = run->taps; tap < run->taps + run->tap_count; tap++) {
        const float *input = tap->input + offset;
        const float *weights = panel + tap->row * PANEL_WIDTH;

        VEC_UNROLL
        for (size_t v = 0; v < shape.vectors; v++) {
            vec weight = vec_load(weights + v / RN_PANEL_VECTORS * panel_stride +
                                  v % RN_PANEL_VECTORS * VEC_LANES);
            VEC_UNROLL
            for (size_t p = 0; p < shape.positions; p++) {
                vec x = vec_load_up_to(input + p * run->input_step + v * VEC_LANES, shape.lanes);
                sums[p][v] = vec_fma(x, weight, sums[p][v]);
            }
        }
    }

    VEC_UNROLL
    for (size_t p = 0; p < shape.positions; p++) {
        float *output = run->output + (position + p) * run->output_step + channel;
        if (run->resumes) {
            add_row(sums[p], output, shape);
        }
        if (run->bias != NULL) {
            add_row(sums[p], run->bias + channel, shape);
        }
        vec_activate_lightly(&run->activation, sums[p], shape.vectors);

        VEC_UNROLL
        for (size_t v = 0; v < shape.vectors; v++) {
            vec_store_up_to(output + v * VEC_LANES, sums[p][v], shape.lanes);
        }
    }
}

/*
 * Takes all the channels, so that memory is read in order. The run is a copy, which no store can
 * change.
 */
VEC_INLINE void compute_positions(rn_depthwise_run run, size_t positions, size_t position)
{
    size_t channels = run.weights->n;
    size_t channel = 0;

    for (; positions == 1 && channel + MOST_VECTORS * VEC_LANES <= channels;
         channel += MOST_VECTORS * VEC_LANES) {
        compute_tile(&run, (tile_shape){1, MOST_VECTORS, VEC_LANES}, position, channel);
    }
    for (; channel + PANEL_WIDTH <= channels; channel += PANEL_WIDTH) {
        compute_tile(&run, (tile_shape){positions, RN_PANEL_VECTORS, VEC_LANES}, position, channel);
    }
    if (channel + VEC_LANES <= channels) {
        compute_tile(&run, (tile_shape){positions, 1, VEC_LANES}, position, channel);
        channel += VEC_LANES;
    }
    if (channel < channels) {
        compute_tile(&run, (tile_shape){positions, 1, (channels - channel) % VEC_LANES}, position,
                     channel);
    }
}

#define DEFINE_TILES(positions)                                                    \
    static void tiles_of_##positions(const rn_depthwise_run *run, size_t position) \
    {                                                                              \
        compute_positions(*run, positions, position);                              \
    }

DEFINE_TILES(1)
DEFINE_TILES(2)
DEFINE_TILES(3)
DEFINE_TILES(4)

static void convolve(const rn_depthwise_run *run)
{
    static void (*const tiles[MOST_POSITIONS])(const rn_depthwise_run *, size_t) = {
        tiles_of_1, tiles_of_2, tiles_of_3, tiles_of_4};

    for (size_t position = 0; position < run->positions;) {
        /* The last two share what is left, since a narrow one would run far below the peak. */
        size_t left = run->positions - position;
        size_t count = left > MOST_POSITIONS && left < 2 * MOST_POSITIONS
                           ? left / 2
                           : RN_MIN(left, MOST_POSITIONS);

        tiles[count - 1](run, position);
        position += count;
    }
}

/* Up to SLIDING_POSITIONS outputs of a line. */
typedef struct {
    size_t width;
    size_t stride;
    size_t spacing;
    size_t positions;
    float *output;

    /*
     * The inputs that they read: a bit for each that lies within its line, and where the first such
     * is.
     */
    uint32_t inside;
    size_t offset;
} window;

VEC_INLINE void slide_channels(const rn_depthwise_run *run, window at, size_t channel, size_t lanes)
{
    const float *panel = run->weights->panels +
                         channel / PANEL_WIDTH * run->weights->k * PANEL_WIDTH +
                         channel % PANEL_WIDTH;

    vec sums[SLIDING_POSITIONS];
    VEC_UNROLL
    for (size_t p = 0; p < SLIDING_POSITIONS; p++) {
        sums[p] = vec_zero();
    }

    for (const rn_depthwise_tap *tap = run->taps; tap < run->taps + run->tap_count; tap++) {
        const float *input = tap->input + at.offset + channel;
        vec weights[WIDEST_KERNEL];
        VEC_UNROLL
        for (size_t i = 0; i < at.width; i++) {
            weights[i] = vec_load(panel + (tap->row + i) * PANEL_WIDTH);
        }

        VEC_UNROLL
        for (size_t j = 0; j < (SLIDING_POSITIONS - 1) * at.stride + at.width; j++) {
            if (__builtin_expect((at.inside >> j & 1) != 0, true)) {
                vec x = vec_load_up_to(input, lanes);
                input += at.spacing;

                VEC_UNROLL
                for (size_t p = 0; p < SLIDING_POSITIONS; p++) {
                    if (j >= p * at.stride && j < p * at.stride + at.width) {
                        sums[p] = vec_fma(x, weights[j - p * at.stride], sums[p]);
                    }
                }
            }
        }
    }

    if (run->bias != NULL) {
        vec bias = vec_load_up_to(run->bias + channel, lanes);
        VEC_UNROLL
        for (size_t p = 0; p < SLIDING_POSITIONS; p++) {
            sums[p] = vec_add(sums[p], bias);
        }
    }
    vec_activate_lightly(&run->activation, sums, SLIDING_POSITIONS);

    VEC_UNROLL
    for (size_t p = 0; p < SLIDING_POSITIONS; p++) {
        if (p < at.positions) {
            vec_store_up_to(at.output + p * run->output_step + channel, sums[p], lanes);
        }
    }
}

VEC_INLINE void slide_window(const rn_depthwise_run *run, window at)
{
    const uint32_t whole = (1U << ((SLIDING_POSITIONS - 1) * at.stride + at.width)) - 1;
    size_t channels = run->weights->n;
    size_t channel = 0;

    /* Told so, the compiler leaves out the tests. */
    if (at.inside == whole) {
        window inner = at;
        inner.inside = whole;
        inner.positions = SLIDING_POSITIONS;
        for (; channel + VEC_LANES <= channels; channel += VEC_LANES) {
            slide_channels(run, inner, channel, VEC_LANES);
        }
    }

    for (; channel + VEC_LANES <= channels; channel += VEC_LANES) {
        slide_channels(run, at, channel, VEC_LANES);
    }
    if (channel < channels) {
        slide_channels(run, at, channel, (channels - channel) % VEC_LANES);
    }
}

VEC_INLINE void slide_line(rn_depthwise_run run, const rn_depthwise_line *line, size_t width,
                           size_t stride)
{
    for (size_t position = 0; position < run.positions; position += SLIDING_POSITIONS) {
        window at = {width, stride, line->spacing,
                     RN_MIN(run.positions - position, SLIDING_POSITIONS),
                     .output = run.output + position * run.output_step};

        int64_t start = line->start + (int64_t)(position * stride);
        int64_t span = (int64_t)((at.positions - 1) * stride + width);
        int64_t first = rn_clamp(-start, 0, span);
        int64_t end = rn_clamp(line->size - start, first, span);
        at.inside = (1U << end) - (1U << first);
        at.offset = first < end ? (size_t)(start + first) * line->spacing : 0;
        slide_window(&run, at);
    }
}

#define DEFINE_SLIDE(width, stride)                                        \
    static void slide_##width##_by_##stride(const rn_depthwise_run *run,   \
                                            const rn_depthwise_line *line) \
    {                                                                      \
        slide_line(*run, line, width, stride);                             \
    }

DEFINE_SLIDE(3, 1)
DEFINE_SLIDE(3, 2)
DEFINE_SLIDE(5, 1)
DEFINE_SLIDE(5, 2)
DEFINE_SLIDE(7, 1)

static void slide(const rn_depthwise_run *run, const rn_depthwise_line *line)
{
    static void (*const slides[][2])(const rn_depthwise_run *, const rn_depthwise_line *) = {
        {slide_3_by_1, slide_3_by_2}, {slide_5_by_1, slide_5_by_2}, {slide_7_by_1}};
    slides[line->width / 2 - 1][line->stride - 1](run, line);
}

RN_KERNELS(depthwise) = {
    .convolve = convolve,
    .slide = slide,
};
