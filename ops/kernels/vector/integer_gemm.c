/* Covers one block of a product of bytes with bands, and each band with tiles. */
#include "ops/kernels/vector/integer_depthwise.h"
#include "ops/kernels/vector/integer_finish.h"
#include "ops/kernels/vector/integer_study.h"

enum {
    /* The weights of a band's columns, which stay in the L2 cache while all the rows pass by. */
    BAND_WEIGHT_BYTES = 96 * 1024,
};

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
            sum_band_depthwise(sums, place->rows, place->row);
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

    tile place = {
        .rows = rows,
        .facts = &facts,
        .input_offset = group * rows->segment_length,
        .k = weights->k,
        .sums = &sums,
        .widened = widened,
    };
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
