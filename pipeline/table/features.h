/* The columns of a batch as a model's inputs. */
#ifndef RN_TABLE_FEATURES_H
#define RN_TABLE_FEATURES_H

#include "pipeline/table/batch.h"

enum {
    FEATURE_MAX_RANK = 12
};

typedef struct {
    const rn_port *port;
    int64_t shape[FEATURE_MAX_RANK];
    int rank;
    size_t first_column;
    size_t width; /* its values in each row */
    rn_tensor *tensor;
} table_input;

/* All zeros may be released. */
typedef struct {
    table_input *inputs;
    size_t input_count;
    size_t fixed_rows; /* that the model takes in each run, or 0 for any number */
    rn_decimal_mark decimal;
    bool prefers_point; /* for a number such as 1.234, when no other shows the mark */
} table_features;

typedef struct {
    size_t first;
    size_t count;
} row_range;

/* Works out which columns fill which input, and gives the batch their names. */
rn_status rn_features_plan(const rn_model *model, const rn_table_section *table,
                           table_features *features, table_batch *batch);
void rn_features_release(table_features *features);

/* Unless it is known, takes the decimal mark from the first number in the batch that shows it. */
void rn_features_learn_decimal(table_features *features, const table_batch *batch,
                               bool has_commas_between_cells);

/* Makes tensors of the rows. The last is repeated where the model takes a fixed number. */
rn_status rn_features_read(table_features *features, const table_batch *batch, row_range rows);

/* Runs the model on those tensors. */
rn_status rn_features_run(table_features *features, rn_session *session);

#endif
