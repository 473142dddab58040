/*
 * Covers one block of a product of bytes with tiles.
 *
 * The quick dot product of some tables saturates when two neighbouring weights are large and the
 * two inputs that meet them are too. Both are rare. Packing marks the words of the first kind as
 * *risks*, a block looks for words of the second, and only where they meet is the slow form taken.
 */
#include "ops/kernels/vector/integer_tile.h"

enum {
    /* The weights of a band's columns, which stay in the L2 cache while all the rows pass by. */
    BAND_WEIGHT_BYTES = 96 * 1024,

    /* With more risks than one word in so many, the branches cost more than the slow form. */
    WORDS_PER_RISK = 6,

    /* Where one tile is widened the next ones are too, which is always right and saves looking. */
    TILES_PER_LOOK = 6,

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

/* 1 in each lane where adding neighbouring bytes carries in any of the rows, and else 0. */
VEC_INLINE vec find_large_words(const float *const *inputs, size_t height, size_t first,
                                size_t count)
{
    vec_int most = vec_int_splat(0);
    for (size_t r = 0; r < height; r++) {
        vec_int bytes = vec_as_int(vec_load_up_to(inputs[r] + first, count));
        vec_int pairs = vec_int_add(vec_low_bytes(bytes, false), vec_high_bytes(bytes, false));
        most = vec_max_bytes(most, pairs);
    }
    return vec_min(vec_to_float(vec_int_and(most, vec_int_splat(PAIR_CARRIES))), vec_splat(1));
}

/*
 * Flags the words of a tile in which two neighbouring inputs add up to more than 255, and says
 * which form suits it. No smaller inputs can saturate.
 */
VEC_INLINE tile_form flag_large_words(const tile *place, size_t height, uint8_t *flags)
{
    const float *const *segment = place->rows->inputs + place->row;
    size_t length = place->rows->segment_length;
    size_t flag_count = RN_MIN(place->k, FLAGGED_WORDS);
    size_t found = 0;

    for (size_t done = 0; done < place->k; done += length, segment += place->rows->count) {
        for (size_t word = 0; word < length; word += VEC_LANES) {
            vec large =
                find_large_words(segment, height, place->input_offset + word, length - word);
            if (!vec_mask_any(vec_less(vec_zero(), large))) {
                continue;
            }

            size_t earlier = found;
            found += (size_t)vec_reduce_sum(large);
            if (found * WORDS_PER_RISK > flag_count) {
                return WIDENED;
            }
            if (earlier == 0) {
                memset(flags, false, flag_count);
            }

            float lanes[VEC_LANES];
            vec_store(lanes, large);
            for (size_t i = 0; i < RN_MIN(length - word, VEC_LANES); i++) {
                flags[(done + word + i) % FLAGGED_WORDS] |= lanes[i] > 0;
            }
        }
    }
    return found > 0 ? FLAGGED : QUICK;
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

static tile_form choose_form(const rn_integer_conv *conv, const tile *place, uint8_t *flags)
{
    if (conv->risk_count == 0) {
        return QUICK;
    }

    size_t height = place->rows->count - place->row;
    tile_form form = height >= TILE_ROWS ? flag_large_words(place, TILE_ROWS, flags)
                                         : flag_large_words(place, height, flags);

    size_t words = place->k * conv->weights.groups * rn_size_pieces(conv->weights.n, PANEL_WIDTH);
    if (form == WIDENED && (place->k > WIDENED_WORDS || 2 * conv->risk_count < words)) {
        memset(flags, true, RN_MIN(place->k, FLAGGED_WORDS));
        return FLAGGED;
    }
    return form;
}

static void study_rows(const rn_integer_conv *conv, tile place, row_facts *facts)
{
    size_t count = place.rows->count;
    for (size_t i = 0; VEC_DOT_SATURATES && i * TILE_ROWS < count; i++) {
        place.row = i * TILE_ROWS;
        bool follows_suit = i % TILES_PER_LOOK != 0 && facts->forms[i - 1] == WIDENED;
        facts->forms[i] = follows_suit ? WIDENED : choose_form(conv, &place, facts->large_words[i]);
    }

    for (size_t row = 0; conv->negated_zero_points != NULL && row < count; row++) {
        facts->sums[row] = sum_of_row(&place, row);
    }
}

/* Some words of one segment of a band's rows, which are the words from `first` on of those rows. */
VEC_INLINE void widen_words(const float *const *inputs, size_t offset, size_t count, size_t height,
                            widened_row *rows, size_t first)
{
    for (size_t r = 0; r < height; r++) {
        vec_int bytes = vec_as_int(vec_load_up_to(inputs[r] + offset, count));
        vec_int_store(&rows[r].parts[0][first], vec_low_bytes(bytes, false));
        vec_int_store(&rows[r].parts[1][first], vec_high_bytes(bytes, false));
    }
}

static void widen_band(const tile *place)
{
    size_t height = place->sums->rows;
    bool is_wanted = false;
    for (size_t r = 0; r < height; r += TILE_ROWS) {
        is_wanted |= place->facts->forms[(place->row + r) / TILE_ROWS] == WIDENED;
    }

    const float *const *segment = place->rows->inputs + place->row;
    size_t length = place->rows->segment_length;

    for (size_t done = 0; is_wanted && done < place->k;
         done += length, segment += place->rows->count) {
        size_t word = 0;
        for (; word + VEC_LANES <= length; word += VEC_LANES) {
            widen_words(segment, place->input_offset + word, VEC_LANES, height, place->widened,
                        done + word);
        }
        if (word < length) {
            widen_words(segment, place->input_offset + word, length % VEC_LANES, height,
                        place->widened, done + word);
        }
    }
}

static void sum_band_dense(band *sums, tile *place)
{
    const rn_integer_conv *conv = sums->operands->conv;
    size_t leftover = sums->rows % TILE_ROWS;
    size_t whole = sums->rows - leftover;

    if (VEC_DOT_SATURATES) {
        widen_band(place);
    }

    for (place->column = 0; place->column < sums->stride; place->column += PANEL_WIDTH) {
        size_t column = sums->packed_column + place->column;
        size_t first_word = column / PANEL_WIDTH * place->k;
        place->weights = conv->weights.panels + first_word * PANEL_WIDTH;
        place->risks = conv->risks + first_word;
        place->negated_zero_points =
            conv->negated_zero_points != NULL ? conv->negated_zero_points + column : NULL;

        tiles[TILE_ROWS - 1](place, 0, whole);
        if (leftover > 0) {
            tiles[leftover - 1](place, whole, sums->rows);
        }
    }
}

/* One panel of a band. A word of weights has two taps, of which an odd last one is paired with 0.
 */
VEC_INLINE void sum_panel_depthwise(band *sums, const tile *place, size_t i, size_t taps)
{
    const float *const *inputs = place->rows->inputs + place->row;
    size_t tap_stride = place->rows->count;
    size_t column = sums->packed_column + i;
    const float *weights = sums->operands->conv->weights.panels + column * place->k;
    panel_scaling scaling = band_scaling(sums, i);
    bool requantizes = i < sums->requantized;

    for (size_t r = 0, rows = sums->rows; r < rows; r++) {
        vec_int totals[] = {vec_int_load(sums->offsets + i),
                            vec_int_load(sums->offsets + i + VEC_LANES)};
        const float *const *input = inputs + r;
        const float *word = weights;

#pragma GCC unroll 5
        for (size_t tap = 0; tap < taps; tap += 2, input += 2 * tap_stride, word += PANEL_WIDTH) {
            const float *next = tap + 1 < taps ? input[tap_stride] : *input;
            vec_int pairs[RN_PANEL_VECTORS];
            vec_load_byte_pairs((const uint8_t *)*input + column, (const uint8_t *)next + column,
                                pairs);
            totals[0] = vec_dot_shorts(totals[0], pairs[0], vec_int_load(word));
            totals[1] = vec_dot_shorts(totals[1], pairs[1], vec_int_load(word + VEC_LANES));
        }

        if (requantizes) {
            band_requantize(&scaling, sums->starts[r], totals);
        } else {
            vec_store(sums->cells + r * sums->stride + i, vec_as_float(totals[0]));
            vec_store(sums->cells + r * sums->stride + i + VEC_LANES, vec_as_float(totals[1]));
        }
    }
}

static void sum_band_depthwise(band *sums, const tile *place)
{
    enum {
        USUAL_TAPS = 3 * 3
    };

    const rn_taps *window = &sums->operands->conv->shape.taps;
    size_t taps = rn_box_volume(window->kernel, window->rank);

    for (size_t i = 0; i < sums->stride; i += PANEL_WIDTH) {
        if (taps == USUAL_TAPS) {
            sum_panel_depthwise(sums, place, i, USUAL_TAPS);
        } else {
            sum_panel_depthwise(sums, place, i, taps);
        }
    }
}

static void sweep_rows(band *sums, tile *place)
{
    const rn_weights *weights = &sums->operands->conv->weights;
    size_t row_count = place->rows->count;

    size_t next_column = sums->packed_column + sums->stride;
    bool has_next = next_column + sums->stride <= weights->groups * weights->n;
    size_t share = PANEL_WIDTH * sizeof(float) / rn_size_pieces(RN_MAX(row_count, 1), TILE_ROWS);
    place->upcoming = (const char *)(weights->panels + (has_next ? next_column * weights->k : 0));
    place->upcoming_step = has_next ? share : 0;

    size_t row_length = sums->operands->conv->shape.out_channels;
    for (place->row = 0; place->row < row_count; place->row += SWEEP_ROWS) {
        sums->rows = RN_MIN(row_count - place->row, SWEEP_ROWS);
        for (size_t r = 0, first = place->rows->first + place->row; r < sums->rows; r++) {
            sums->starts[r] = (first + r) * row_length;
        }

        if (weights->depthwise) {
            sum_band_depthwise(sums, place);
        } else {
            sum_band_dense(sums, place);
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

    row_facts facts;
    widened_row widened[SWEEP_ROWS];
    band sums;
    sums.operands = operands;

    tile place = {rows,       &facts,        group * rows->segment_length,
                  weights->k, .sums = &sums, .widened = widened};
    study_rows(operands->conv, place, &facts);

    for (size_t column = first_column; column < end_column; column += width) {
        sums.packed_column = group * rn_size_round_up(weights->n, PANEL_WIDTH) + column;
        sums.output_column = group * weights->n + column;
        sums.columns = RN_MIN(end_column - column, width);
        sums.stride = rn_size_round_up(sums.columns, PANEL_WIDTH);

        band_load_columns(&sums);
        sweep_rows(&sums, &place);
    }
}

RN_KERNELS(integer_gemm) = {
#ifdef RN_TABLE_HAS_BYTE_DOT
    .has_dot_instruction = true,
#endif
    .survey = survey,
    .multiply = multiply,
};
