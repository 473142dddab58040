/* Gathers the wanted cells of rows. */
#include "pipeline/table/batch.h"

#include "pipeline/table/names.h"

#include <stdlib.h>

enum {
    FULL_BYTES = 8 << 20
};

static rn_status make_room_for_positions(table_batch *batch, size_t count)
{
    size_t *positions = realloc(batch->positions, count * sizeof *positions);
    if (positions == NULL) {
        return STATUS_FAIL_MEMORY();
    }
    batch->positions = positions;
    return RN_OK;
}

rn_status rn_batch_match(table_batch *batch, const cell_list *header)
{
    STATUS_TRY(make_room_for_positions(batch, batch->names.count));
    return rn_table_match_names(&batch->names, header, batch->positions);
}

rn_status rn_batch_keep_all(table_batch *batch, const cell_list *header)
{
    STATUS_TRY(make_room_for_positions(batch, batch->names.count + header->count));

    for (size_t i = 0; batch->keeps_all && i < header->count; i++) {
        table_cell name = rn_cell_at(header, i);
        if (!rn_table_is_utf8(name.text)) {
            return STATUS_REFUSE("the name of column %zu is not UTF-8; save the table as UTF-8",
                                 i + 1);
        }
        if (name.text.length > 0) {
            batch->positions[batch->names.count] = i;
            rn_cells_add(&batch->names, name);
        }
    }
    return rn_cells_status(&batch->names);
}

static rn_status check_cell(table_cell cell)
{
    if (cell.kind == CELL_NESTED) {
        return STATUS_REFUSE("it holds a list or an object, but a cell must be a single value");
    }
    if (!rn_table_is_utf8(cell.text)) {
        return STATUS_REFUSE("the text is not UTF-8; save the table as UTF-8");
    }
    return RN_OK;
}

rn_status rn_batch_add(table_batch *batch, const cell_list *row, size_t line)
{
    batch->lines[batch->row_count] = line;
    for (size_t column = 0; column < batch->names.count; column++) {
        table_cell cell = rn_cell_at(row, batch->positions[column]);
        STATUS_TRY(rn_batch_blame(batch, batch->row_count, column, check_cell(cell)));
        rn_cells_add(&batch->cells, cell);
    }

    batch->row_count++;
    batch->summary.empty_rows += batch->has_had_rows ? batch->waiting_empty_rows : 0;
    batch->waiting_empty_rows = 0;
    batch->has_had_rows = true;
    return rn_cells_status(&batch->cells);
}

bool rn_batch_is_full(const table_batch *batch)
{
    return batch->row_count == BATCH_MAX_ROWS ||
           batch->cells.texts.length + batch->cells.entries.length >= FULL_BYTES;
}

void rn_batch_clear(table_batch *batch)
{
    rn_cells_clear(&batch->cells);
    batch->row_count = 0;
}

void rn_batch_release(table_batch *batch)
{
    rn_cells_release(&batch->names);
    rn_cells_release(&batch->cells);
    free(batch->positions);
}

rn_status rn_batch_blame(const table_batch *batch, size_t row, size_t column, rn_status status)
{
    if (status == RN_OK) {
        return RN_OK;
    }
    return STATUS_FAIL(status, "line %zu, column \"%.*s\": %s", batch->lines[row],
                       TABLE_QUOTED(batch_name(batch, column)), rn_last_error());
}
