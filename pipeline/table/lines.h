/* Gathering lines from bytes that arrive in pieces. A line ends with LF, CRLF or CR. */
#ifndef RN_TABLE_LINES_H
#define RN_TABLE_LINES_H

#include "pipeline/table/buffer.h"

/* All zeros is at the start. Its holder frees the text's bytes. */
typedef struct {
    table_buffer text;
    size_t ended_count; /* so once a line is whole, this is its number */
    bool is_whole;
    bool follows_return;
} table_line;

/*
 * Takes bytes from the front of `rest`, until it is used up or the line is whole. The text then has
 * no ending, no byte order mark and no NUL within it.
 */
rn_status rn_table_line_gather(table_line *line, rn_string *rest);

#endif
