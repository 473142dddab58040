/*
 * Covers one block of a product of bytes with tiles.
 *
 * The quick dot product of some tables saturates when two neighbouring weights are large and the
 * two inputs that meet them are too. Both are rare. Packing marks the words of the first kind as
 * *risks*, a block looks for rows of the second, and only where they meet is the slow form taken.
 */
#include "ops/kernels/vector/integer_tile.h"

enum {
    /* The weights of a band's columns, which stay in the L2 cache while all the rows pass by. */
    BAND_WEIGHT_BYTES = 96 * 1024,

    /* A band of whole tiles, of either height. */
    SWEEP_ROWS = 12,

    /* With more risks than one word in so many, the branches cost more than the slow form. */
    WORDS_PER_RISK = 6,

    EVERY_BYTE = 0x01010101,
    PAIR_CARRIES = 0x01000100,
};

static void survey(const float *panel, size_t k, int32_t *column_sums, uint8_t *risks)
{
    vec_int zero = vec_int_splat(0);

    for (size_t column = 0; column < PANEL_WIDTH; column += VEC_LANES) {
        vec_int sums = zero;

        for (size_t word = 0; word < k; word++) {
            vec_int weights = vec_int_load(panel + word * PANEL_WIDTH + column);
            sums = vec_dot(sums, vec_int_splat(EVERY_BYTE), weights);

            /* Each pair is tried alone, since their errors could cancel. */
            for (uint32_t pair = UINT16_MAX; VEC_DOT_SATURATES && pair != 0; pair <<= 16) {
                vec_int largest = vec_int_splat(UINT32_MAX);
                vec_int half = vec_int_and(weights, vec_int_splat(pair));
                vec quick = vec_to_float(vec_dot(zero, largest, half));
                vec exact = vec_to_float(vec_dot_exact(zero, largest, half));
                risks[word] |= vec_mask_any(vec_less(vec_abs(quick), vec_abs(exact)));
            }
        }
        vec_int_store(column_sums + column, sums);
    }

    size_t risk_count = 0;
    for (size_t word = 0; word < k; word++) {
        risk_count += risks[word];
    }
    if (risk_count * WORDS_PER_RISK > k) {
        memset(risks, true, k);
    }
}

/* Keeps the carries from adding neighbouring bytes, in the high byte of each short. */
VEC_INLINE vec_int take_in_pairs(vec_int most, vec words)
{
    vec_int bytes = vec_as_int(words);
    vec_int pairs = vec_int_add(vec_low_bytes(bytes, false), vec_high_bytes(bytes, false));
    return vec_max_bytes(most, pairs);
}

/* Whether two neighbouring inputs add up to more than 255. No smaller ones can saturate. */
static bool has_large_pair(const tile *place, size_t height)
{
    const float *const *segment = place->rows->inputs + place->row;
    size_t length = place->rows->segment_length;
    size_t rest = length % VEC_LANES;
    vec_int most = vec_int_splat(0);

    for (size_t done = 0; done < place->k; done += length, segment += place->rows->count) {
        for (size_t r = 0; r < height; r++) {
            const float *input = segment[r] + place->input_offset;

            for (size_t word = 0; word < length - rest; word += VEC_LANES) {
                most = take_in_pairs(most, vec_load(input + word));
            }
            if (rest > 0) {
                most = take_in_pairs(most, vec_load_partial(input + length - rest, rest));
            }
        }
    }

    vec carries = vec_to_float(vec_int_and(most, vec_int_splat(PAIR_CARRIES)));
    return vec_mask_any(vec_less(vec_zero(), carries));
}

static uint32_t sum_of_row(const tile *place, size_t row)
{
    const float *const *segment = place->rows->inputs + row;
    size_t length = place->rows->segment_length;
    vec_int sums = vec_int_splat(0);

    for (size_t done = 0; done < place->k; done += length, segment += place->rows->count) {
        for (size_t word = 0; word < length; word += VEC_LANES) {
            vec bytes = vec_load_up_to(*segment + place->input_offset + word, length - word);
            sums = vec_dot(sums, vec_as_int(bytes), vec_int_splat(EVERY_BYTE));
        }
    }

    float bits[VEC_LANES];
    uint32_t lanes[VEC_LANES];
    vec_store(bits, vec_as_float(sums));
    memcpy(lanes, bits, sizeof lanes);

    uint32_t total = 0;
    for (size_t lane = 0; lane < VEC_LANES; lane++) {
        total += lanes[lane];
    }
    return total;
}

/* What a block learns of its rows, once for all its columns. */
typedef struct {
    bool is_large[RN_GEMM_BLOCK_ROWS]; /* for the first row of each tile */
    uint32_t sums[RN_GEMM_BLOCK_ROWS];
} row_facts;

static void study_rows(const rn_integer_conv *conv, tile place, row_facts *facts)
{
    size_t count = place.rows->count;
    for (place.row = 0; place.row < count; place.row += TILE_ROWS) {
        facts->is_large[place.row] =
            conv->has_risks && has_large_pair(&place, RN_MIN(count - place.row, TILE_ROWS));
    }

    for (size_t row = 0; conv->negated_zero_points != NULL && row < count; row++) {
        facts->sums[row] = sum_of_row(&place, row);
    }
}

static void take_off_zero_points(band *sums, const uint32_t *row_sums)
{
    const int32_t *negated = sums->operands->conv->negated_zero_points + sums->packed_column;

    for (size_t r = 0; r < sums->rows; r++) {
        float *cells = sums->cells + r * sums->stride;
        for (size_t i = 0; i < sums->stride; i += VEC_LANES) {
            vec_int excess = vec_int_mul(vec_int_load(negated + i), vec_int_splat(row_sums[r]));
            vec_store(cells + i, vec_as_float(vec_int_add(vec_int_load(cells + i), excess)));
        }
    }
}

static void sum_band_dense(band *sums, tile *place, const row_facts *facts)
{
    const rn_integer_conv *conv = sums->operands->conv;
    size_t first_row = place->row;

    for (size_t i = 0; i < sums->stride; i += PANEL_WIDTH) {
        size_t first_word = (sums->packed_column + i) / PANEL_WIDTH * place->k;
        place->weights = conv->weights.panels + first_word * PANEL_WIDTH;
        place->offsets = sums->offsets + i;

        for (size_t r = 0; r < sums->rows; r += TILE_ROWS) {
            place->row = first_row + r;
            place->risks = facts->is_large[place->row] ? conv->risks + first_word : NULL;
            place->cells = sums->cells + r * sums->stride + i;

            tiles[RN_MIN(sums->rows - r, TILE_ROWS) - 1](place);
            place->upcoming += place->upcoming_step * place->k;
        }
    }

    if (conv->negated_zero_points != NULL) {
        take_off_zero_points(sums, facts->sums + first_row);
    }
}

/* One row of a band. A word of weights has two taps, of which an odd last one is paired with 0. */
VEC_INLINE void sum_row_depthwise(band *sums, const tile *place, size_t r, size_t taps)
{
    const float *const *segments = place->rows->inputs + place->row + r;
    size_t rows = place->rows->count;
    size_t column = sums->packed_column;
    size_t stride = sums->stride;
    const float *weights = sums->operands->conv->weights.panels + column * place->k;
    float *cells = sums->cells + r * stride;

    for (size_t i = 0; i < stride; i += PANEL_WIDTH, column += PANEL_WIDTH) {
        vec_int totals[] = {vec_int_load(sums->offsets + i),
                            vec_int_load(sums->offsets + i + VEC_LANES)};

#pragma GCC unroll 5
        for (size_t tap = 0; tap < taps; tap += 2, weights += PANEL_WIDTH) {
            vec_int pairs[RN_PANEL_VECTORS];
            vec_load_byte_pairs(
                (const uint8_t *)segments[tap * rows] + column,
                (const uint8_t *)segments[RN_MIN(tap + 1, taps - 1) * rows] + column, pairs);
            totals[0] = vec_dot_shorts(totals[0], pairs[0], vec_int_load(weights));
            totals[1] = vec_dot_shorts(totals[1], pairs[1], vec_int_load(weights + VEC_LANES));
        }

        vec_store(cells + i, vec_as_float(totals[0]));
        vec_store(cells + i + VEC_LANES, vec_as_float(totals[1]));
    }
}

static void sum_band_depthwise(band *sums, const tile *place)
{
    enum {
        USUAL_TAPS = 3 * 3
    };

    const rn_taps *window = &sums->operands->conv->shape.taps;
    size_t taps = rn_box_volume(window->kernel, window->rank);

    for (size_t r = 0; r < sums->rows; r++) {
        if (taps == USUAL_TAPS) {
            sum_row_depthwise(sums, place, r, USUAL_TAPS);
        } else {
            sum_row_depthwise(sums, place, r, taps);
        }
    }
}

static void sweep_rows(band *sums, tile *place, const row_facts *facts)
{
    const rn_weights *weights = &sums->operands->conv->weights;
    size_t row_count = place->rows->count;

    size_t next_column = sums->packed_column + sums->stride;
    bool has_next = next_column + sums->stride <= weights->groups * weights->n;
    size_t share = PANEL_WIDTH * sizeof(float) / rn_size_pieces(RN_MAX(row_count, 1), TILE_ROWS);
    place->upcoming = (const char *)(weights->panels + (has_next ? next_column * weights->k : 0));
    place->upcoming_step = has_next ? share : 0;
    place->stride = sums->stride;

    size_t row_length = sums->operands->conv->shape.out_channels;
    for (size_t row = 0; row < row_count; row += SWEEP_ROWS) {
        place->row = row;
        sums->rows = RN_MIN(row_count - row, SWEEP_ROWS);
        for (size_t r = 0; r < sums->rows; r++) {
            sums->starts[r] = (place->rows->first + row + r) * row_length;
        }

        if (weights->depthwise) {
            sum_band_depthwise(sums, place);
        } else {
            sum_band_dense(sums, place, facts);
        }
        band_finish(sums);
    }
}

static void multiply(const void *context, const rn_gemm_rows *rows, size_t group,
                     size_t first_column, size_t end_column)
{
    const rn_integer_operands *operands = context;
    const rn_weights *weights = &operands->conv->weights;
    size_t panel_size = RN_MAX(weights->k, 1) * PANEL_WIDTH * RN_WORD_BYTES;
    size_t width =
        RN_MIN(rn_size_pieces(BAND_WEIGHT_BYTES, panel_size) * PANEL_WIDTH, BAND_COLUMNS);

    tile place = {.rows = rows, .input_offset = group * rows->segment_length, .k = weights->k};
    row_facts facts;
    study_rows(operands->conv, place, &facts);

    band sums;
    sums.operands = operands;

    for (size_t column = first_column; column < end_column; column += width) {
        sums.packed_column = group * rn_size_round_up(weights->n, PANEL_WIDTH) + column;
        sums.output_column = group * weights->n + column;
        sums.columns = RN_MIN(end_column - column, width);
        sums.stride = rn_size_round_up(sums.columns, PANEL_WIDTH);

        band_load_columns(&sums);
        sweep_rows(&sums, &place, &facts);
    }
}

RN_KERNELS(integer_gemm) = {
#ifdef RN_TABLE_HAS_BYTE_DOT
    .has_dot_instruction = true,
#endif
    .survey = survey,
    .multiply = multiply,
};
