/* Reading the rows of a CSV file, whichever separator it has. */
#ifndef RN_TABLE_CSV_READER_H
#define RN_TABLE_CSV_READER_H

#include "pipeline/table/header.h"
#include "pipeline/table/splitter.h"

enum {
    SEPARATOR_COUNT = 4
};

/* All zeros may be released. */
typedef struct {
    /* Each splits the lines in its own way, until one of them gives the header. */
    csv_splitter splitters[SEPARATOR_COUNT];
    csv_splitter *chosen;
    header_search search;
    size_t title_count; /* the lines with any text that were not the header */

    size_t header_count; /* of its cells */
    size_t named_count;  /* of those, up to the last that has a name */
    size_t first_count;  /* of the first row's cells */
} csv_reader;

void rn_csv_reader_start(csv_reader *reader);
void rn_csv_reader_release(csv_reader *reader);

/* Takes a line without its ending, and adds at most one row to the batch. */
rn_status rn_csv_reader_feed(csv_reader *reader, rn_string line, size_t number, table_batch *batch);

rn_status rn_csv_reader_finish(const csv_reader *reader);

#endif
