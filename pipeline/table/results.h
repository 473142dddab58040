/* The table of results: the columns that are kept, and then the model's outputs. */
#ifndef RN_TABLE_RESULTS_H
#define RN_TABLE_RESULTS_H

#include "pipeline/table/features.h"
#include "pipeline/table/output.h"
#include "pipeline/table/writer.h"

/* All zeros may be released. */
typedef struct {
    const rn_model *model;
    table_output *outputs;
    size_t output_count;
    cell_list titles;             /* one for each output, once the first run has fixed them */
    bool is_lost[BATCH_MAX_ROWS]; /* for each row of the latest run */
    table_writer writer;
} table_results;

rn_status rn_results_plan(const rn_card *card, const rn_model *model,
                          const rn_table_options *options, table_results *results);
void rn_results_release(table_results *results);

/* Takes the outputs of a run on so many rows. */
rn_status rn_results_take(table_results *results, const rn_session *session, size_t row_count);

/* Writes a line for each of the batch's rows that began that run, and counts them. */
rn_status rn_results_write(table_results *results, table_batch *batch, row_range rows);

#endif
