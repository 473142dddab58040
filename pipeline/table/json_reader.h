/* Reading JSON Lines, in which each row is an object. */
#ifndef RN_TABLE_JSON_READER_H
#define RN_TABLE_JSON_READER_H

#include "pipeline/table/batch.h"

/* All zeros is ready to read. */
typedef struct {
    cell_list keys;
    cell_list values;
    bool *has_been_seen; /* for each of the batch's names */
} json_reader;

void rn_json_reader_release(json_reader *reader);

/* Takes a line, which it may change, and adds at most one row to the batch. */
rn_status rn_json_reader_feed(json_reader *reader, char *line, size_t number, table_batch *batch);

/* A row may leave out a key, but this fails for one that no row has had so far. */
rn_status rn_json_reader_check_keys(const json_reader *reader, const table_batch *batch);

#endif
