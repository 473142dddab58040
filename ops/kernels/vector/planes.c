/*
 * Slides a window over a patch in two steps. The first brings the lines that it reads into a
 * buffer, between their padding; a pool combines the lines of each window on the way. The second
 * then has no borders to mind.
 */
#include "ops/kernels/planes.h"

#include "ops/kernels/simd/simd.h"

#include <math.h>

enum {
    TILE_LINES = 4,
    TILE_VECTORS = 2,
    TILE_COLUMNS = TILE_VECTORS * VEC_LANES,
};

_Static_assert(RN_PATCH_LINES % TILE_LINES == 0 && RN_PATCH_COLUMNS % TILE_COLUMNS == 0,
               "whole tiles");

typedef enum {
    CONVOLUTION,
    MAXIMUM,
    AVERAGE,
} window_kind;

VEC_INLINE vec neutral(window_kind kind)
{
    return vec_splat(kind == MAXIMUM ? -INFINITY : 0.0f);
}

/* A maximum ignores NaN. */
VEC_INLINE vec combine(window_kind kind, vec total, vec x)
{
    return kind == MAXIMUM ? vec_max(x, total) : vec_add(total, x);
}

/* The lines of the buffer. Tiles read them to the end, also where they overhang the patch. */
typedef struct {
    size_t pitch;
    size_t length;
    rn_tap_range inside; /* the part that comes from the input */
} buffer_layout;

static buffer_layout lay_out(const rn_patch_axis *across)
{
    int64_t length = (int64_t)rn_size_round_up(across->count, TILE_COLUMNS) * across->stride +
                     (across->kernel - 1) * across->dilation;
    return (buffer_layout){rn_size_round_up((size_t)length, VEC_LANES) + VEC_LANES, (size_t)length,
                           rn_tap_range_inside(across->start, 1, length, across->input_size)};
}

VEC_INLINE void pad(window_kind kind, float *line, size_t first, size_t end)
{
    for (size_t i = first; i < end; i += VEC_LANES) {
        vec_store(line + i, neutral(kind));
    }
}

VEC_INLINE void stack_vectors(window_kind kind, const float *input, size_t stride, size_t lines,
                              size_t vectors, float *target)
{
    vec totals[2 * TILE_VECTORS];
    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        vec x = vec_load(input + v * VEC_LANES);
        totals[v] = kind == MAXIMUM ? combine(kind, neutral(kind), x) : x;
    }

    for (size_t i = 1; kind != CONVOLUTION && i < lines; i++) {
        VEC_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            totals[v] = combine(kind, totals[v], vec_load(input + i * stride + v * VEC_LANES));
        }
    }

    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        vec_store(target + v * VEC_LANES, totals[v]);
    }
}

/* Makes a line of the buffer from the input's lines in `lines`, of which there may be none. */
VEC_INLINE void fill_line(window_kind kind, const rn_patch *patch, buffer_layout layout,
                          rn_tap_range lines, float *target)
{
    size_t i = (size_t)layout.inside.first;
    size_t end = (size_t)layout.inside.end;
    if (lines.first >= lines.end || i == end) {
        pad(kind, target, 0, layout.length);
        return;
    }

    size_t stride = (size_t)patch->across.input_size;
    size_t count = (size_t)(lines.end - lines.first);
    const float *input =
        patch->input + (size_t)lines.first * stride + (patch->across.start + layout.inside.first);
    pad(kind, target, 0, i);

    for (; i + 2 * TILE_COLUMNS <= end; i += 2 * TILE_COLUMNS, input += 2 * TILE_COLUMNS) {
        stack_vectors(kind, input, stride, count, 2 * TILE_VECTORS, target + i);
    }
    for (; i < end; i += VEC_LANES, input += VEC_LANES) {
        vec total = neutral(kind);
        for (size_t line = 0; line < count; line++) {
            total = combine(kind, total, vec_load_up_to(input + line * stride, end - i));
        }
        vec_store(target + i, total);
    }
    pad(kind, target, end, layout.length);
}

VEC_INLINE void fill_buffer(window_kind kind, const rn_patch *patch, buffer_layout layout)
{
    const rn_patch_axis *down = &patch->down;
    int64_t lines = (int64_t)rn_size_round_up(down->count, TILE_LINES);
    int64_t step = kind == CONVOLUTION ? 1 : down->stride;
    int64_t height = kind == CONVOLUTION ? 1 : down->kernel;
    if (kind == CONVOLUTION) {
        lines = (lines - 1) * down->stride + (down->kernel - 1) * down->dilation + 1;
    }

    for (int64_t i = 0; i < lines; i++) {
        int64_t start = down->start + i * step;
        rn_tap_range inside = {RN_MAX(start, 0), RN_MIN(start + height, down->input_size)};
        fill_line(kind, patch, layout, inside, patch->buffer + (size_t)i * layout.pitch);
    }
}

typedef vec tile_totals[TILE_LINES][TILE_VECTORS];

/* `stride` is a constant. */
VEC_INLINE void take_tap(window_kind kind, const float *first, size_t line_step, size_t stride,
                         vec weight, tile_totals totals)
{
    VEC_UNROLL
    for (size_t i = 0; i < TILE_LINES * TILE_VECTORS; i++) {
        const float *source =
            first + i / TILE_VECTORS * line_step + i % TILE_VECTORS * VEC_LANES * stride;
        vec x = stride == 1 ? vec_load(source)
                            : vec_even_lanes(vec_load(source), vec_load(source + VEC_LANES));

        vec *total = &totals[i / TILE_VECTORS][i % TILE_VECTORS];
        *total = kind == CONVOLUTION ? vec_fma(x, weight, *total) : combine(kind, *total, x);
    }
}

VEC_INLINE void store_tile(window_kind kind, const rn_patch *patch, size_t line, size_t column,
                           tile_totals totals)
{
    VEC_UNROLL
    for (size_t i = 0; i < TILE_LINES * TILE_VECTORS; i++) {
        size_t y = line + i / TILE_VECTORS;
        size_t x = column + i % TILE_VECTORS * VEC_LANES;
        vec total = totals[i / TILE_VECTORS][i % TILE_VECTORS];
        if (y >= patch->down.count || x >= patch->across.count) {
            continue;
        }

        if (kind == AVERAGE) {
            total = vec_div(total, vec_mul(vec_splat(patch->line_divisors[y]),
                                           vec_load_up_to(patch->column_divisors + x,
                                                          patch->across.count - x)));
        } else if (kind == CONVOLUTION && patch->bias != NULL) {
            total = vec_add(total, vec_splat(*patch->bias));
        }
        vec_store_up_to(patch->output + y * patch->output_stride + x, total,
                        patch->across.count - x);
    }
}

VEC_INLINE void compute_tile(window_kind kind, const rn_patch *patch, size_t pitch, size_t line,
                             size_t column)
{
    tile_totals totals;
    VEC_UNROLL
    for (size_t i = 0; i < TILE_LINES * TILE_VECTORS; i++) {
        totals[i / TILE_VECTORS][i % TILE_VECTORS] = neutral(kind);
    }

    size_t line_step = kind == CONVOLUTION ? (size_t)patch->down.stride * pitch : pitch;
    const float *corner = patch->buffer + line * line_step + column * (size_t)patch->across.stride;
    const char *weights = patch->weights;

    for (int64_t y = 0; y < (kind == CONVOLUTION ? patch->down.kernel : 1); y++) {
        const float *first = corner + (size_t)(y * patch->down.dilation) * pitch;

        for (int64_t x = 0; x < patch->across.kernel; x++, first += patch->across.dilation) {
            vec weight = vec_zero();
            if (kind == CONVOLUTION) {
                weight = vec_as_float(vec_int_load_splat(weights));
                weights += sizeof(float);
            }

            if (patch->across.stride == 1) {
                take_tap(kind, first, line_step, 1, weight, totals);
            } else {
                take_tap(kind, first, line_step, RN_PATCH_STRIDE, weight, totals);
            }
        }
    }
    store_tile(kind, patch, line, column, totals);
}

/* The patch is a copy, which no store can change. */
VEC_INLINE void compute_patch(window_kind kind, rn_patch patch)
{
    buffer_layout layout = lay_out(&patch.across);
    fill_buffer(kind, &patch, layout);

    for (size_t line = 0; line < patch.down.count; line += TILE_LINES) {
        for (size_t column = 0; column < patch.across.count; column += TILE_COLUMNS) {
            compute_tile(kind, &patch, layout.pitch, line, column);
        }
    }
}

static void convolve(const rn_patch *patch)
{
    compute_patch(CONVOLUTION, *patch);
}

static void maximize(const rn_patch *patch)
{
    compute_patch(MAXIMUM, *patch);
}

static void average(const rn_patch *patch)
{
    compute_patch(AVERAGE, *patch);
}

RN_KERNELS(planes) = {
    .convolve = convolve,
    .maximize = maximize,
    .average = average,
};
