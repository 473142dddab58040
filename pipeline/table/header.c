/* Judges rows as headers, and explains why none would do. */
#include "pipeline/table/header.h"

#include "pipeline/table/names.h"
#include "pipeline/table/numbers.h"

#include <stdio.h>

#define HOW_TO_NAME "name its columns with --columns, or under \"table\" in a card"

enum {
    LISTED_COLUMNS = 12,
    SENTENCE_BYTES = 256,
};

static void list_columns(const cell_list *row, table_buffer *complaint)
{
    for (size_t i = 0; i < row->count && i < LISTED_COLUMNS; i++) {
        rn_string name = rn_cell_at(row, i).text;
        if (!rn_table_is_utf8(name)) {
            buffer_append_word(complaint, ", and then one that is not UTF-8; save it as UTF-8");
            return;
        }
        buffer_append_word(complaint, i > 0 ? ", \"" : " \"");
        rn_table_append(complaint, name.bytes, (size_t)rn_table_quoted_length(name));
        buffer_append_word(complaint, "\"");
    }
    buffer_append_word(complaint, row->count > LISTED_COLUMNS ? " and more" : "");
}

static void complain(header_search *search, const cell_list *row, size_t line,
                     const table_batch *batch, size_t missing)
{
    char sentence[SENTENCE_BYTES];
    if (batch->lacks_names) {
        snprintf(sentence, sizeof sentence,
                 "the model takes %zu unnamed values from each row, so " HOW_TO_NAME
                 "; line %zu has %zu:",
                 batch->feature_count, line, row->count);
    } else {
        snprintf(sentence, sizeof sentence, "there is no column \"%.*s\"%s; line %zu has",
                 TABLE_QUOTED(batch_name(batch, missing)),
                 batch->feature_count == 1 ? ", and --columns can name another" : "", line);
    }

    search->complaint.length = 0;
    buffer_append_word(&search->complaint, sentence);
    list_columns(row, &search->complaint);
}

/* The features have been found. */
static rn_status adopt(const cell_list *header, size_t line, table_batch *batch)
{
    for (size_t i = 0; i < batch->names.count; i++) {
        if (batch->positions[i] == NO_COLUMN) {
            return STATUS_REFUSE("line %zu: there is no column \"%.*s\" to keep", line,
                                 TABLE_QUOTED(batch_name(batch, i)));
        }
        if (batch->positions[i] == SEVERAL_COLUMNS) {
            return STATUS_REFUSE("line %zu: several columns are called \"%.*s\"", line,
                                 TABLE_QUOTED(batch_name(batch, i)));
        }
    }
    return rn_batch_keep_all(batch, header);
}

rn_status rn_header_try_names(header_search *search, const cell_list *row, size_t line,
                              table_batch *batch, bool *is_header)
{
    STATUS_TRY(rn_batch_match(batch, row));

    size_t match_count = 0;
    size_t first_missing = 0;
    for (size_t i = batch->feature_count; !batch->lacks_names && i-- > 0;) {
        match_count += batch->positions[i] != NO_COLUMN;
        first_missing = batch->positions[i] == NO_COLUMN ? i : first_missing;
    }

    *is_header = match_count == batch->feature_count;
    if (*is_header) {
        return adopt(row, line, batch);
    }

    size_t cell_count = rn_cells_count_filled(row);
    if (match_count > search->match_count ||
        (match_count == search->match_count && cell_count > search->cell_count)) {
        search->match_count = match_count;
        search->cell_count = cell_count;
        complain(search, row, line, batch, first_missing);
    }
    return RN_OK;
}

/* The features get the header's names, for messages. A column without one is pandas' index. */
static rn_status adopt_in_order(const cell_list *header, size_t line, table_batch *batch)
{
    STATUS_TRY(rn_batch_match(batch, header));

    cell_list names = {0};
    for (size_t i = 0; i < header->count; i++) {
        if (rn_cell_at(header, i).text.length > 0) {
            batch->positions[names.count] = i;
            rn_cells_add(&names, rn_cell_at(header, i));
        }
    }
    for (size_t i = batch->feature_count; i < batch->names.count; i++) {
        rn_cells_add(&names, rn_cell_at(&batch->names, i));
    }

    rn_cells_release(&batch->names);
    batch->names = names;
    batch->summary.goes_by_order = true;
    STATUS_TRY(rn_cells_status(&names));
    return adopt(header, line, batch);
}

/* Empty cells are not counted. */
static size_t count_numbers(const cell_list *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++) {
        rn_string text = rn_cell_at(row, i).text;
        count += text.length > 0 && rn_table_is_number(text);
    }
    return count;
}

rn_status rn_header_try_order(const cell_list *row, size_t line, table_batch *batch,
                              bool *is_header)
{
    *is_header = rn_cells_count_filled(row) == batch->feature_count && count_numbers(row) == 0;
    return *is_header ? adopt_in_order(row, line, batch) : RN_OK;
}

static void add_numbers(size_t first, size_t count, cell_list *names)
{
    for (size_t i = 0; i < count; i++) {
        plain_number name = rn_table_format_real((double)(first + i), false);
        rn_cells_add(names, text_cell(string_of(name.text)));
    }
}

/* That is the header that pandas gives an array. */
static bool counts_from_zero(const cell_list *row)
{
    cell_list numbers = {0};
    add_numbers(0, row->count, &numbers);
    bool is_same = strings_are_equal(buffer_text(&numbers.texts), buffer_text(&row->texts));
    rn_cells_release(&numbers);
    return is_same;
}

rn_status rn_header_try_none(const cell_list *row, size_t line, table_batch *batch, bool *is_data)
{
    *is_data =
        row->count == batch->feature_count && count_numbers(row) == rn_cells_count_filled(row);
    if (!*is_data) {
        return RN_OK;
    }
    if (counts_from_zero(row)) {
        return STATUS_REFUSE("line %zu counts from 0, so it may be a header or a row; give those "
                             "names to --columns, or add a header",
                             line);
    }

    cell_list header = {0};
    add_numbers(1, row->count, &header);
    rn_status status = rn_cells_status(&header);
    status = status == RN_OK ? adopt_in_order(&header, line, batch) : status;
    rn_cells_release(&header);
    return status;
}

rn_status rn_header_give_up(const header_search *search)
{
    STATUS_TRY(buffer_status(&search->complaint));
    if (search->complaint.length == 0) {
        return STATUS_REFUSE("the table is empty");
    }
    return STATUS_REFUSE("%s", search->complaint.bytes);
}
