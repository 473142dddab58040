/* One of a model's outputs as columns: a tensor with a row for each of the table's, or a ZipMap. */
#ifndef RN_TABLE_OUTPUT_H
#define RN_TABLE_OUTPUT_H

#include "pipeline/result/class_names.h"
#include "pipeline/table/numbers.h"

/* Set the index and the classes, and zero the rest. */
typedef struct {
    size_t index;
    class_names classes;

    /* The first run fixes these. */
    size_t width;
    cell_list keys;      /* one for each column, unless they go by their numbers */
    rn_tensor *map_keys; /* NULL for a plain tensor */

    const rn_tensor *tensor; /* of the latest run */
    rn_tensor *converted;
} table_output;

/* Takes the output of a run on so many rows, and checks that it has the layout of the first. */
rn_status rn_output_take(table_output *output, const rn_tensor *tensor, size_t row_count);
void rn_output_release(table_output *output);

/* The cell's text may be in `room`. NaN is empty, and in JSON infinity is too large a number. */
table_cell rn_output_cell(const table_output *output, size_t row, size_t column, bool is_json,
                          plain_number *room);

/* Whether a tensor from a run on so many rows has several scores for this one, all of which are
 * NaN. */
bool rn_output_has_lost_scores(const rn_tensor *tensor, size_t row, size_t row_count);

/* Whether it is one column, which then needs no key. */
static inline bool output_is_single(const table_output *output)
{
    return output->width == 1 && output->map_keys == NULL;
}

#endif
