/*
 * The transforms and products of Winograd's method for bytes.
 *
 * Two channels share a lane. The transforms only add and shift, so they work on the *joint* number
 * low + 65536 high, and the two are parted into shorts at the end.
 */
#include "ops/kernels/integer_winograd.h"

#include "ops/kernels/vector/integer_finish.h"

#include <limits.h>

enum {
    TAPS = RN_BYTE_TILE_TAPS,
    INPUTS = RN_BYTE_TILE_INPUTS,
    OUTPUTS = RN_BYTE_TILE_OUTPUTS,
    POINTS = RN_BYTE_TILE_POINTS,

    SHORT_BITS = 16,
    SHORT_SIGN = 1 << (SHORT_BITS - 1),

    /* The transform of the weights can multiply one by 12 along each axis. */
    LARGEST_WEIGHT = INT16_MAX / (12 * 12),

    /* Sums come out times 9 * 64. Wrapping loses nothing to an odd factor, but six bits to 64. */
    LOST_BITS = 6,
    INVERSE_OF_NINE = 0x38e38e39,
    LARGEST_SUM = INT32_MAX >> LOST_BITS,

    TILES_AT_ONCE = 4,
};

/* A negative low number has borrowed one from the high one. */
VEC_INLINE vec_int as_shorts(vec_int joint)
{
    vec_int sign = vec_int_splat(SHORT_SIGN);
    return vec_int_xor(vec_int_add(joint, sign), sign);
}

/* The usual matrix G, with its rows times 24, 24, 24, 24, 24 and 6. */
VEC_INLINE void transform_taps(const vec_int *g, vec_int *u)
{
    vec_int ends = vec_int_add(g[0], g[2]);
    vec_int weighted_ends = vec_int_add(g[0], vec_int_shift_left(g[2], 2));
    vec_int middle = vec_int_shift_left(g[1], 1);

    u[0] = vec_int_mul(g[0], vec_int_splat(6));
    u[1] = vec_int_shift_left(vec_int_sub(vec_int_splat(0), vec_int_add(ends, g[1])), 2);
    u[2] = vec_int_shift_left(vec_int_sub(g[1], ends), 2);
    u[3] = vec_int_add(weighted_ends, middle);
    u[4] = vec_int_sub(weighted_ends, middle);
    u[5] = vec_int_mul(g[2], vec_int_splat(6));
}

/* The usual matrix B^T. */
VEC_INLINE void transform_inputs(const vec_int *d, vec_int *v, size_t step)
{
    vec_int even = vec_int_sub(d[4], vec_int_shift_left(d[2], 2));
    vec_int odd = vec_int_sub(d[3], vec_int_shift_left(d[1], 2));
    vec_int near_even = vec_int_sub(d[4], d[2]);
    vec_int near_odd = vec_int_shift_left(vec_int_sub(d[3], d[1]), 1);

    v[0] = vec_int_add(vec_int_shift_left(vec_int_sub(d[0], d[2]), 2), near_even);
    v[step] = vec_int_add(even, odd);
    v[2 * step] = vec_int_sub(even, odd);
    v[3 * step] = vec_int_add(near_even, near_odd);
    v[4 * step] = vec_int_sub(near_even, near_odd);
    v[5 * step] = vec_int_sub(vec_int_sub(d[5], d[3]), vec_int_add(near_odd, near_odd));
}

/* The usual matrix A^T, with its last column times 4, which G's last row lacks. */
VEC_INLINE void transform_sums(const vec_int *m, vec_int *y, size_t step)
{
    vec_int near_sum = vec_int_add(m[1], m[2]);
    vec_int near_difference = vec_int_sub(m[1], m[2]);
    vec_int far_sum = vec_int_add(m[3], m[4]);
    vec_int far_difference = vec_int_shift_left(vec_int_sub(m[3], m[4]), 1);

    y[0] = vec_int_add(vec_int_add(m[0], near_sum), far_sum);
    y[step] = vec_int_add(near_difference, far_difference);
    y[2 * step] = vec_int_add(near_sum, vec_int_shift_left(far_sum, 2));
    y[3 * step] =
        vec_int_add(near_difference, vec_int_shift_left(vec_int_add(far_difference, m[5]), 2));
}

/* One vector of columns of the direct method's weights, and what has been seen of their sizes. */
typedef struct {
    const float *words;
    size_t tap_words;
    vec_int negated_zero_points;

    vec largest;

    /* Sums of the weights of each sign, which are exact as long as they are within the limit. */
    vec positive;
    vec negative;
} filters;

VEC_INLINE vec_int read_weights(filters *source, size_t tap, size_t channel)
{
    size_t word = tap * source->tap_words + channel / RN_WORD_BYTES;
    int bits_above = (int)(RN_WORD_BYTES - 1 - channel % RN_WORD_BYTES) * CHAR_BIT;
    vec_int topmost =
        vec_int_shift_left(vec_int_load(source->words + word * PANEL_WIDTH), bits_above);
    vec_int weights =
        vec_int_add(vec_int_shift_right_signed(topmost, (RN_WORD_BYTES - 1) * CHAR_BIT),
                    source->negated_zero_points);

    vec number = vec_to_float(weights);
    source->largest = vec_max(source->largest, vec_abs(number));
    source->positive = vec_add(source->positive, vec_max(number, vec_zero()));
    source->negative = vec_sub(source->negative, vec_min(number, vec_zero()));
    return weights;
}

/* The points of the channel and the next one, which lie `point_stride` apart in `target`. */
static void transform_channel_pair(filters *source, size_t channel, int32_t *target,
                                   size_t point_stride)
{
    vec_int rows[TAPS][INPUTS];
    for (size_t y = 0; y < TAPS; y++) {
        vec_int taps[TAPS];
        for (size_t x = 0; x < TAPS; x++) {
            vec_int high = read_weights(source, y * TAPS + x, channel + 1);
            taps[x] = vec_int_add(read_weights(source, y * TAPS + x, channel),
                                  vec_int_shift_left(high, SHORT_BITS));
        }
        transform_taps(taps, rows[y]);
    }

    for (size_t x = 0; x < INPUTS; x++) {
        vec_int column[INPUTS];
        transform_taps((vec_int[]){rows[0][x], rows[1][x], rows[2][x]}, column);
        for (size_t y = 0; y < INPUTS; y++) {
            vec_int_store(target + (y * INPUTS + x) * point_stride, as_shorts(column[y]));
        }
    }
}

static bool transform_weights(const rn_integer_conv *conv, size_t panel, size_t channels,
                              int32_t *target)
{
    size_t point_stride = channels / 2 * PANEL_WIDTH;
    memset(target, 0, POINTS * point_stride * sizeof *target);

    bool is_exact = true;
    for (size_t i = 0; i < PANEL_WIDTH; i += VEC_LANES) {
        size_t column = panel * PANEL_WIDTH + i;
        filters source = {
            .words = conv->weights.panels + panel * conv->weights.k * PANEL_WIDTH + i,
            .tap_words = conv->weights.k / (TAPS * TAPS),
            .negated_zero_points = conv->negated_zero_points != NULL
                                       ? vec_int_load(conv->negated_zero_points + column)
                                       : vec_int_splat(0),
        };
        for (size_t c = 0; c < source.tap_words * RN_WORD_BYTES; c += 2) {
            transform_channel_pair(&source, c, target + c / 2 * PANEL_WIDTH + i, point_stride);
        }

        float most = vec_reduce_max(vec_max(source.positive, source.negative));
        is_exact &= vec_reduce_max(source.largest) <= LARGEST_WEIGHT &&
                    (double)most * UINT8_MAX <= LARGEST_SUM;
    }
    return is_exact;
}

/* Where a tile's first output lies, and in which image. */
typedef struct {
    int64_t image;
    int64_t y;
    int64_t x;
} corner;

static corner corner_of(const rn_byte_tiles *tiles, size_t tile)
{
    int64_t point[2];
    size_t image = rn_box_point(tiles->first + tile, tiles->grid, 2, point);
    return (corner){(int64_t)image, point[0] * OUTPUTS, point[1] * OUTPUTS};
}

static void locate_inputs(const rn_byte_tiles *tiles, corner at, const uint8_t **inputs)
{
    const rn_window_problem *window = &tiles->operands->problem->window;
    int64_t height = window->input_size[0];
    int64_t width = window->input_size[1];

    for (int64_t i = 0, y = at.y - window->pads[0]; i < INPUTS; i++, y++) {
        for (int64_t j = 0, x = at.x - window->pads[1]; j < INPUTS; j++, x++) {
            bool is_inside = y >= 0 && y < height && x >= 0 && x < width;
            *inputs++ = is_inside ? tiles->input + (size_t)((at.image * height + y) * width + x) *
                                                       tiles->channels
                                  : tiles->padding;
        }
    }
}

static void transform_tile(const rn_byte_tiles *tiles, size_t tile)
{
    const uint8_t *inputs[POINTS];
    locate_inputs(tiles, corner_of(tiles, tile), inputs);

    size_t words = tiles->channels / 2;
    int32_t *points = tiles->points + tile * POINTS * words;

    for (size_t word = 0; word < words; word += VEC_LANES) {
        vec_int columns[POINTS];
        for (size_t y = 0; y < INPUTS; y++) {
            vec_int row[INPUTS];
            VEC_UNROLL
            for (size_t x = 0; x < INPUTS; x++) {
                row[x] = vec_load_bytes_as_shorts(inputs[y * INPUTS + x] + 2 * word);
            }
            transform_inputs(row, columns + y, INPUTS);
        }

        for (size_t x = 0; x < INPUTS; x++) {
            vec_int column[INPUTS];
            transform_inputs(columns + x * INPUTS, column, 1);
            VEC_UNROLL
            for (size_t y = 0; y < INPUTS; y++) {
                vec_int_store(points + (y * INPUTS + x) * words + word, as_shorts(column[y]));
            }
        }
    }
}

/* One point of `height` tiles, by one panel. */
VEC_INLINE void multiply_point(const int32_t *points, const int32_t *weights, size_t words,
                               size_t height, int32_t *target)
{
    vec_int sums[TILES_AT_ONCE][RN_PANEL_VECTORS];
    VEC_UNROLL
    for (size_t r = 0; r < height; r++) {
        sums[r][0] = sums[r][1] = vec_int_splat(0);
    }

    for (size_t word = 0; word < words; word++, weights += PANEL_WIDTH) {
        __builtin_prefetch((const char *)weights + words * PANEL_WIDTH * sizeof *weights);
        vec_int columns[] = {vec_int_load(weights), vec_int_load(weights + VEC_LANES)};

        VEC_UNROLL
        for (size_t r = 0; r < height; r++) {
            vec_int input = vec_int_load_splat(points + r * POINTS * words + word);
            sums[r][0] = vec_dot_shorts(sums[r][0], input, columns[0]);
            sums[r][1] = vec_dot_shorts(sums[r][1], input, columns[1]);
        }
    }

    VEC_UNROLL
    for (size_t r = 0; r < height; r++) {
        vec_int_store(target + r * POINTS * PANEL_WIDTH, sums[r][0]);
        vec_int_store(target + r * POINTS * PANEL_WIDTH + VEC_LANES, sums[r][1]);
    }
}

static void multiply_panel(const rn_byte_tiles *tiles, size_t panel)
{
    size_t words = tiles->channels / 2;
    size_t count = tiles->count;

    for (size_t point = 0; point < POINTS; point++) {
        const int32_t *weights = tiles->weights + (panel * POINTS + point) * words * PANEL_WIDTH;

        for (size_t tile = 0; tile < count;) {
            const int32_t *points = tiles->points + (tile * POINTS + point) * words;
            int32_t *sums = tiles->sums + (tile * POINTS + point) * PANEL_WIDTH;

            if (count - tile >= TILES_AT_ONCE) {
                multiply_point(points, weights, words, TILES_AT_ONCE, sums);
                tile += TILES_AT_ONCE;
            } else {
                multiply_point(points, weights, words, 1, sums);
                tile++;
            }
        }
    }
}

/* Fills one vector of the band's cells with a tile's outputs, line after line. */
VEC_INLINE void restore_vector(const int32_t *points, vec_int offsets, float *cells)
{
    vec_int rows[OUTPUTS * INPUTS];
    for (size_t x = 0; x < INPUTS; x++) {
        vec_int column[INPUTS];
        VEC_UNROLL
        for (size_t y = 0; y < INPUTS; y++) {
            column[y] = vec_int_load(points + (y * INPUTS + x) * PANEL_WIDTH);
        }
        transform_sums(column, rows + x, INPUTS);
    }

    for (size_t y = 0; y < OUTPUTS; y++) {
        vec_int row[OUTPUTS];
        transform_sums(rows + y * INPUTS, row, 1);
        VEC_UNROLL
        for (size_t x = 0; x < OUTPUTS; x++) {
            vec_int shifted = vec_int_mul(row[x], vec_int_splat(INVERSE_OF_NINE));
            vec_int sum = vec_int_add(vec_int_shift_right_signed(shifted, LOST_BITS), offsets);
            vec_store(cells + (y * OUTPUTS + x) * PANEL_WIDTH, vec_as_float(sum));
        }
    }
}

/* Tells the band where its rows belong, and drops those that lie beyond the output. */
static void place_rows(band *sums, corner at)
{
    const int64_t *size = sums->operands->problem->window.output_size;
    size_t row_length = sums->operands->conv->shape.out_channels;
    size_t height = (size_t)RN_MIN(size[0] - at.y, OUTPUTS);
    size_t width = (size_t)RN_MIN(size[1] - at.x, OUTPUTS);
    size_t position = (size_t)((at.image * size[0] + at.y) * size[1] + at.x);

    for (size_t y = 0; y < height; y++, position += (size_t)size[1]) {
        for (size_t x = 0; x < width; x++) {
            sums->starts[y * width + x] = (position + x) * row_length;
        }
        if (width < OUTPUTS) {
            memmove(sums->cells + y * width * PANEL_WIDTH, sums->cells + y * OUTPUTS * PANEL_WIDTH,
                    width * PANEL_WIDTH * sizeof(float));
        }
    }
    sums->rows = height * width;
}

static void convolve(const rn_byte_tiles *tiles, size_t first_panel, size_t end_panel)
{
    for (size_t tile = 0; tile < tiles->count; tile++) {
        transform_tile(tiles, tile);
    }

    band sums;
    sums.operands = tiles->operands;
    sums.stride = PANEL_WIDTH;

    for (size_t panel = first_panel; panel < end_panel; panel++) {
        multiply_panel(tiles, panel);

        sums.packed_column = sums.output_column = panel * PANEL_WIDTH;
        sums.columns = RN_MIN(sums.operands->conv->weights.n - sums.output_column, PANEL_WIDTH);
        band_load_columns(&sums);

        for (size_t tile = 0; tile < tiles->count; tile++) {
            for (size_t i = 0; i < PANEL_WIDTH; i += VEC_LANES) {
                restore_vector(tiles->sums + tile * POINTS * PANEL_WIDTH + i,
                               vec_int_load(sums.offsets + i), sums.cells + i);
            }
            place_rows(&sums, corner_of(tiles, tile));
            band_requantize_cells(&sums);
            band_finish(&sums);
        }
    }
}

RN_KERNELS(integer_winograd) = {
    .transform_weights = transform_weights,
    .convolve = convolve,
};
