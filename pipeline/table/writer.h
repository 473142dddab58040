/* Writing cells, so that whatever reads them takes text for text. */
#ifndef RN_TABLE_WRITER_H
#define RN_TABLE_WRITER_H

#include "pipeline/table/cells.h"
#include "runnel/table.h"

/* Set the format, and zero the rest. Its holder frees the text's bytes. */
typedef struct {
    rn_table_format format;
    table_buffer text;
    bool follows_cell; /* so that a separator is due */
} table_writer;

void rn_writer_cell(table_writer *writer, table_cell cell);

/* The next three are JSON's punctuation, and write nothing in the other formats. */
void rn_writer_key(table_writer *writer, rn_string key);
void rn_writer_open(table_writer *writer, const char *bracket);
void rn_writer_close(table_writer *writer, const char *bracket);

void rn_writer_end_line(table_writer *writer);

#endif
