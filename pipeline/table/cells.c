/* Keeps the texts of cells end to end, and finds them by their offsets. */
#include "pipeline/table/cells.h"

#include <stdlib.h>
#include <utf8proc.h>

enum {
    CONTINUATION_MASK = 0xc0,
    CONTINUATION = 0x80,
};

typedef struct {
    size_t offset;
    size_t length;
    cell_kind kind;
} cell_entry;

void rn_cells_add(cell_list *list, table_cell cell)
{
    cell_entry entry = {list->texts.length, cell.text.length, cell.kind};
    rn_table_append(&list->texts, cell.text.bytes, cell.text.length);
    rn_table_append(&list->texts, "", 1);
    rn_table_append(&list->entries, &entry, sizeof entry);
    list->count += !list->texts.has_failed && !list->entries.has_failed;
}

table_cell rn_cell_at(const cell_list *list, size_t index)
{
    if (index >= list->count) {
        return (table_cell){CELL_EMPTY, {"", 0}};
    }

    cell_entry entry;
    memcpy(&entry, list->entries.bytes + index * sizeof entry, sizeof entry);
    return (table_cell){entry.kind, {list->texts.bytes + entry.offset, entry.length}};
}

rn_status rn_cells_status(const cell_list *list)
{
    STATUS_TRY(buffer_status(&list->texts));
    return buffer_status(&list->entries);
}

void rn_cells_clear(cell_list *list)
{
    list->texts.length = 0;
    list->entries.length = 0;
    list->count = 0;
}

void rn_cells_release(cell_list *list)
{
    free(list->texts.bytes);
    free(list->entries.bytes);
}

size_t rn_cells_count_filled(const cell_list *list)
{
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        count += rn_cell_at(list, i).text.length > 0;
    }
    return count;
}

bool rn_table_is_utf8(rn_string text)
{
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.bytes;
    return utf8proc_decompose(bytes, (utf8proc_ssize_t)text.length, NULL, 0, 0) >= 0;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

rn_string rn_table_trim(rn_string text)
{
    while (text.length > 0 && is_blank(text.bytes[0])) {
        text.bytes++;
        text.length--;
    }
    while (text.length > 0 && is_blank(text.bytes[text.length - 1])) {
        text.length--;
    }
    return text;
}

int rn_table_quoted_length(rn_string text)
{
    if (text.length <= TABLE_QUOTED_BYTES) {
        return (int)text.length;
    }

    int length = TABLE_QUOTED_BYTES;
    while (length > 0 && ((unsigned char)text.bytes[length] & CONTINUATION_MASK) == CONTINUATION) {
        length--;
    }
    return length;
}
