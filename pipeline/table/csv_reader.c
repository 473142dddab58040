/* Finds the header and the separator together, and then checks each row against them. */
#include "pipeline/table/csv_reader.h"

#include <stdlib.h>

enum {
    MAX_TITLES = 100
};

/* The comma is last, since it also occurs within the cells of tables that have another. */
static const char separators[SEPARATOR_COUNT] = {'\t', ';', '|', ','};

void rn_csv_reader_start(csv_reader *reader)
{
    for (size_t i = 0; i < SEPARATOR_COUNT; i++) {
        rn_splitter_start(&reader->splitters[i], separators[i]);
    }
}

void rn_csv_reader_release(csv_reader *reader)
{
    for (size_t i = 0; i < SEPARATOR_COUNT; i++) {
        rn_splitter_release(&reader->splitters[i]);
    }
    free(reader->search.complaint.bytes);
}

/* How many cells there are, up to the last that has any text. */
static size_t count_to_last_filled(const cell_list *row)
{
    size_t count = row->count;
    while (count > 0 && rn_cell_at(row, count - 1).text.length == 0) {
        count--;
    }
    return count;
}

/*
 * Some programs end each row with a separator, or only the header. In a single row, though, a cell
 * too many means that the cells have shifted.
 */
static rn_status check_count(csv_reader *reader, size_t filled_end)
{
    const csv_splitter *splitter = reader->chosen;
    size_t count = splitter->row.count;
    reader->first_count = reader->first_count > 0 ? reader->first_count : count;

    bool fits = count == reader->header_count ||
                (count == reader->first_count && count >= reader->named_count &&
                 filled_end <= reader->header_count);
    if (fits) {
        return RN_OK;
    }
    return STATUS_REFUSE(
        "line %zu has %zu %s, but the header has %zu%s", splitter->first_line, count,
        count == 1 ? "cell" : "cells", reader->header_count,
        count > reader->header_count ? "; a cell that holds the separator needs quotes" : "");
}

static rn_status add_row(csv_reader *reader, table_batch *batch)
{
    const cell_list *row = &reader->chosen->row;
    size_t filled_end = count_to_last_filled(row);

    /* With one column, "" is how a missing value differs from an empty line. */
    bool is_lone_gap = reader->header_count == 1 && rn_cell_at(row, 0).kind == CELL_TEXT;
    if (filled_end == 0 && !is_lone_gap) {
        batch->waiting_empty_rows++;
        return RN_OK;
    }

    STATUS_TRY(check_count(reader, filled_end));
    return rn_batch_add(batch, row, reader->chosen->first_line);
}

static void choose(csv_reader *reader, csv_splitter *splitter)
{
    reader->chosen = splitter;
    reader->header_count = splitter->row.count;
    reader->named_count = count_to_last_filled(&splitter->row);

    /* A single column has no separator, so its cells may hold any. */
    if (reader->header_count == 1) {
        rn_splitter_start(splitter, '\0');
    }
}

/* Under the wrong separator, quotes seem misplaced. That splitter then starts again. */
static rn_status split_every_way(csv_reader *reader, rn_string line, size_t number)
{
    size_t failure_count = 0;

    for (size_t i = 0; i < SEPARATOR_COUNT; i++) {
        csv_splitter *splitter = &reader->splitters[i];
        rn_status status = rn_splitter_feed(splitter, line, number);
        if (status != RN_BAD_INPUT) {
            STATUS_TRY(status);
            continue;
        }

        rn_splitter_start(splitter, separators[i]);
        rn_cells_clear(&splitter->row);
        failure_count++;
    }

    /* A title may have its quotes anywhere, but if no header follows, they may be the cause. */
    table_buffer *complaint = &reader->search.complaint;
    if (failure_count == SEPARATOR_COUNT && complaint->length == 0) {
        buffer_append_word(complaint, rn_last_error());
        reader->search.cell_count = SIZE_MAX;
    }
    return RN_OK;
}

static bool has_row(const csv_splitter *splitter)
{
    return splitter->has_whole_row && count_to_last_filled(&splitter->row) > 0;
}

/* The first that finds several cells, or else the last. */
static csv_splitter *likeliest_splitter(csv_reader *reader)
{
    csv_splitter *splitter = reader->splitters;
    while (splitter < &reader->splitters[SEPARATOR_COUNT - 1] && splitter->row.count < 2) {
        splitter++;
    }
    return splitter;
}

static rn_status try_names(csv_reader *reader, table_batch *batch)
{
    for (size_t i = 0; i < SEPARATOR_COUNT && reader->chosen == NULL; i++) {
        csv_splitter *splitter = &reader->splitters[i];

        /* A line is taken whole only if no separator splits it. */
        if (!has_row(splitter) ||
            (splitter->row.count == 1 && splitter != likeliest_splitter(reader))) {
            continue;
        }

        bool is_header = false;
        STATUS_TRY(rn_header_try_names(&reader->search, &splitter->row, splitter->first_line, batch,
                                       &is_header));
        if (is_header) {
            choose(reader, splitter);
        }
    }
    return RN_OK;
}

static rn_status try_order(csv_reader *reader, csv_splitter *splitter, table_batch *batch)
{
    bool is_header = false;
    STATUS_TRY(rn_header_try_order(&splitter->row, splitter->first_line, batch, &is_header));

    /* Lines above a row of numbers might be rows too, with a fault. */
    bool is_data = false;
    if (!is_header && reader->title_count == 0) {
        STATUS_TRY(rn_header_try_none(&splitter->row, splitter->first_line, batch, &is_data));
    }

    if (is_header || is_data) {
        choose(reader, splitter);
    }
    return is_data ? add_row(reader, batch) : RN_OK;
}

static rn_status look_for_header(csv_reader *reader, rn_string line, size_t number,
                                 table_batch *batch)
{
    STATUS_TRY(split_every_way(reader, line, number));
    STATUS_TRY(try_names(reader, batch));

    csv_splitter *likeliest = likeliest_splitter(reader);
    if (reader->chosen == NULL && batch->lacks_names && has_row(likeliest)) {
        STATUS_TRY(try_order(reader, likeliest, batch));
    }

    if (reader->chosen == NULL && ++reader->title_count > MAX_TITLES) {
        return rn_header_give_up(&reader->search);
    }
    return RN_OK;
}

rn_status rn_csv_reader_feed(csv_reader *reader, rn_string line, size_t number, table_batch *batch)
{
    if (reader->chosen == NULL) {
        return look_for_header(reader, line, number, batch);
    }

    STATUS_TRY(rn_splitter_feed(reader->chosen, line, number));
    return reader->chosen->has_whole_row ? add_row(reader, batch) : RN_OK;
}

rn_status rn_csv_reader_finish(const csv_reader *reader)
{
    if (reader->chosen != NULL) {
        return rn_splitter_finish(reader->chosen);
    }
    STATUS_TRY(rn_splitter_finish(&reader->splitters[SEPARATOR_COUNT - 1]));
    return rn_header_give_up(&reader->search);
}
