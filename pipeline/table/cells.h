/* Lists of cells, which hold a row, a header or a batch of rows. */
#ifndef RN_TABLE_CELLS_H
#define RN_TABLE_CELLS_H

#include "pipeline/table/buffer.h"

enum {
    TABLE_MAX_COLUMNS = 1 << 16,
    TABLE_MAX_ROW_MIB = 4,
    TABLE_MAX_ROW_BYTES = TABLE_MAX_ROW_MIB << 20,
    TABLE_QUOTED_BYTES = 60,
};

typedef enum {
    CELL_EMPTY,
    CELL_TEXT,
    CELL_LITERAL, /* a number, true or false, as JSON spells it */
    CELL_NESTED,  /* a list or an object of JSON, whose text is not kept */
} cell_kind;

typedef struct {
    cell_kind kind;
    rn_string text; /* a NUL follows it in a list */
} table_cell;

/* All zeros is empty. Like a buffer, it remembers that memory ran out. */
typedef struct {
    table_buffer texts;
    table_buffer entries;
    size_t count;
} cell_list;

void rn_cells_add(cell_list *list, table_cell cell);

/* Its text is valid until the list changes. Past the end of the list, cells are empty. */
table_cell rn_cell_at(const cell_list *list, size_t index);

rn_status rn_cells_status(const cell_list *list);
void rn_cells_clear(cell_list *list);
void rn_cells_release(cell_list *list);

/* How many have any text. */
size_t rn_cells_count_filled(const cell_list *list);

bool rn_table_is_utf8(rn_string text);

/* Without the spaces and tabs at its ends. */
rn_string rn_table_trim(rn_string text);

/* The bytes of a text that a message has room for, which end with a whole character. */
int rn_table_quoted_length(rn_string text);

/* The arguments for a "%.*s". */
#define TABLE_QUOTED(text) rn_table_quoted_length(text), (text).bytes

static inline table_cell text_cell(rn_string text)
{
    return (table_cell){CELL_TEXT, text};
}

#endif
