/*
 * Finds where a product of bytes could saturate.
 *
 * The quick dot product of some tables saturates when two neighbouring weights are large and the
 * two inputs that meet them are too. Both are rare. Packing marks the words of the first kind as
 * *risks*, a block looks for words of the second, and only where they meet is the slow form taken.
 */
#ifndef RN_KERNELS_VECTOR_INTEGER_STUDY_H
#define RN_KERNELS_VECTOR_INTEGER_STUDY_H

#include "ops/kernels/vector/integer_tile.h"

enum {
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

#endif
