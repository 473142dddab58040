/* Telling the header of a CSV file from the titles and notes above it. */
#ifndef RN_TABLE_HEADER_H
#define RN_TABLE_HEADER_H

#include "pipeline/table/batch.h"

/* All zeros starts a search. Its holder frees the complaint's bytes. */
typedef struct {
    table_buffer complaint; /* why the likeliest row so far is not the header */
    size_t match_count;     /* of that row's cells with the model's names */
    size_t cell_count;
} header_search;

/* Whether a row has the name of each feature. If so, the batch gets its positions. */
rn_status rn_header_try_names(header_search *search, const cell_list *row, size_t line,
                              table_batch *batch, bool *is_header);

/* Whether it has just one name for each feature, whichever. If so, those are taken in order. */
rn_status rn_header_try_order(const cell_list *row, size_t line, table_batch *batch,
                              bool *is_header);

/* The same for a first row of numbers, which is then data. Columns are named "1", "2" and so on. */
rn_status rn_header_try_none(const cell_list *row, size_t line, table_batch *batch, bool *is_data);

/* Fails, and says what the likeliest row lacks. */
rn_status rn_header_give_up(const header_search *search);

#endif
