/* Splitting the lines of a CSV file into the cells of its rows. A quoted cell can span lines. */
#ifndef RN_TABLE_SPLITTER_H
#define RN_TABLE_SPLITTER_H

#include "pipeline/table/cells.h"

#include <csv.h>

/* All zeros may be released. */
typedef struct {
    struct csv_parser parser;
    cell_list row;
    size_t first_line; /* of the row */
    size_t row_bytes;
    bool has_whole_row;
} csv_splitter;

/* Starts afresh. With the separator '\0', each row is one cell. */
void rn_splitter_start(csv_splitter *splitter, char separator);
void rn_splitter_release(csv_splitter *splitter);

/* Takes a line without its ending. Afterwards there is a whole row, unless a quote is open. */
rn_status rn_splitter_feed(csv_splitter *splitter, rn_string line, size_t number);

/* Fails if a quote is open. */
rn_status rn_splitter_finish(const csv_splitter *splitter);

static inline char splitter_separator(csv_splitter *splitter)
{
    return (char)csv_get_delim(&splitter->parser);
}

#endif
