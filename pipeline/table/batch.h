/* The rows that have been read and not yet scored, with only the columns that are wanted. */
#ifndef RN_TABLE_BATCH_H
#define RN_TABLE_BATCH_H

#include "pipeline/table/cells.h"
#include "runnel/table.h"

enum {
    BATCH_MAX_ROWS = 1024
};

/* All zeros has no columns. */
typedef struct {
    /* First those that the model takes, and then those that are copied to the results. */
    cell_list names;
    size_t feature_count;

    bool lacks_names; /* for the features, which are then the columns in their order */
    bool keeps_all;   /* the reader adds all of the table's columns to the names */

    size_t *positions; /* of each name among the cells of the table's own rows */

    cell_list cells;
    size_t lines[BATCH_MAX_ROWS]; /* where each row starts in the table */
    size_t row_count;

    bool has_had_rows;
    size_t waiting_empty_rows; /* which count only once a row follows them */
    rn_table_summary summary;
} table_batch;

/* Sets the positions from a header, as rn_table_match_names gives them. */
rn_status rn_batch_match(table_batch *batch, const cell_list *header);

/* Adds each of the header's columns that has a name, if all are to be kept. */
rn_status rn_batch_keep_all(table_batch *batch, const cell_list *header);

/* Takes the wanted cells from one of the table's rows. The batch must not be full. */
rn_status rn_batch_add(table_batch *batch, const cell_list *row, size_t line);

bool rn_batch_is_full(const table_batch *batch);
void rn_batch_clear(table_batch *batch);
void rn_batch_release(table_batch *batch);

static inline rn_string batch_name(const table_batch *batch, size_t column)
{
    return rn_cell_at(&batch->names, column).text;
}

static inline table_cell batch_cell(const table_batch *batch, size_t row, size_t column)
{
    return rn_cell_at(&batch->cells, row * batch->names.count + column);
}

/* Puts the cell's line and column before the message of a failure, and passes on its status. */
rn_status rn_batch_blame(const table_batch *batch, size_t row, size_t column, rn_status status);

#endif
