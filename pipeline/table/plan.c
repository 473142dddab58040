/* Shares out the columns among a model's inputs. */
#include "pipeline/table/features.h"

#include "pipeline/base/element.h"

#include <stdlib.h>

enum {
    MAX_FIXED_VALUES = 1 << 24
};

/* An input whose second and last axis is open gets `open_width` columns. */
static rn_status plan_input(const rn_port *port, size_t open_width, table_input *input)
{
    int rank = rn_port_rank(port) < 0 ? 2 : rn_port_rank(port);
    if (rank == 0 || rank > FEATURE_MAX_RANK || dtype_is_container(rn_port_dtype(port))) {
        return STATUS_FAIL(RN_UNSUPPORTED, "it is %s %s, which has no axis for a table's rows",
                           rn_port_type_text(port), rn_port_shape_text(port));
    }

    *input = (table_input){.port = port, .rank = rank, .width = 1};
    for (int axis = 0; axis < rank; axis++) {
        input->shape[axis] = rn_port_rank(port) < 0 ? -1 : rn_port_size(port, axis);
    }
    if (rank == 2 && input->shape[1] < 0) {
        input->shape[1] = (int64_t)open_width;
    }

    for (int axis = 1; axis < rank; axis++) {
        if (input->shape[axis] <= 0) {
            return STATUS_FAIL(RN_UNSUPPORTED,
                               "its shape %s leaves the columns of a row open; fix "
                               "the sizes with --dim",
                               rn_port_shape_text(port));
        }
        if ((uint64_t)input->shape[axis] > TABLE_MAX_COLUMNS / input->width) {
            return STATUS_FAIL(RN_LIMIT, "it is past the limit of %d columns", TABLE_MAX_COLUMNS);
        }
        input->width *= (size_t)input->shape[axis];
    }
    return RN_OK;
}

static rn_status plan_inputs(const rn_model *model, size_t named_count, table_features *features,
                             size_t *column_count)
{
    size_t open_width = features->input_count == 1 && named_count > 0 ? named_count : 1;

    for (size_t i = 0; i < features->input_count; i++) {
        const rn_port *port = rn_model_input(model, i);
        table_input *input = &features->inputs[i];
        STATUS_TRY(rn_concerning("input", rn_port_name(port), plan_input(port, open_width, input)));

        input->first_column = *column_count;
        *column_count += input->width;
        if (input->shape[0] > 0 && features->fixed_rows == 0) {
            features->fixed_rows = (size_t)input->shape[0];
        }
        if (*column_count > TABLE_MAX_COLUMNS) {
            return STATUS_FAIL(RN_LIMIT, "the model is past the limit of %d columns",
                               TABLE_MAX_COLUMNS);
        }
    }

    if (features->fixed_rows > MAX_FIXED_VALUES / *column_count) {
        return STATUS_FAIL(RN_LIMIT, "the model's fixed batch is past the limit of %d values",
                           MAX_FIXED_VALUES);
    }
    return RN_OK;
}

static rn_status add_names(const char *const *names, size_t count, table_batch *batch)
{
    if (count > TABLE_MAX_COLUMNS) {
        return STATUS_FAIL(RN_LIMIT, "the names are past the limit of %d columns",
                           TABLE_MAX_COLUMNS);
    }

    for (size_t i = 0; i < count; i++) {
        if (names == NULL || names[i] == NULL || names[i][0] == '\0') {
            return STATUS_REFUSE("the name of a column is empty");
        }
        rn_cells_add(&batch->names, text_cell(string_of(names[i])));
    }
    return RN_OK;
}

/* Only a matrix of numbers can do without names: a header over text looks like any other row. */
static rn_status name_after_inputs(const table_features *features, table_batch *batch)
{
    bool may_lack_names =
        features->input_count == 1 && rn_port_dtype(features->inputs[0].port) != RN_STRING;

    for (size_t i = 0; i < features->input_count; i++) {
        const table_input *input = &features->inputs[i];
        if (input->width > 1 && !may_lack_names) {
            return STATUS_REFUSE("input \"%s\" takes %zu columns, so name all %zu of the model's "
                                 "with --columns, or under \"table\" in a card",
                                 rn_port_name(input->port), input->width, batch->feature_count);
        }

        batch->lacks_names = input->width > 1;
        for (size_t column = 0; column < input->width; column++) {
            const char *name = batch->lacks_names ? "" : rn_port_name(input->port);
            rn_cells_add(&batch->names, text_cell(string_of(name)));
        }
    }
    return RN_OK;
}

rn_status rn_features_plan(const rn_model *model, const rn_table_section *table,
                           table_features *features, table_batch *batch)
{
    size_t input_count = rn_model_input_count(model);
    if (input_count == 0) {
        return STATUS_REFUSE("the model has no input for a table to fill");
    }

    features->inputs = calloc(input_count, sizeof *features->inputs);
    if (features->inputs == NULL) {
        return STATUS_FAIL_MEMORY();
    }
    features->input_count = input_count;
    features->decimal = table->decimal;
    STATUS_TRY(plan_inputs(model, table->column_count, features, &batch->feature_count));

    if (table->column_count > 0 && table->column_count != batch->feature_count) {
        return STATUS_REFUSE("%zu columns are named, but the model takes %zu", table->column_count,
                             batch->feature_count);
    }
    STATUS_TRY(table->column_count > 0 ? add_names(table->columns, table->column_count, batch)
                                       : name_after_inputs(features, batch));

    batch->keeps_all = table->kept_count == 1 && table->kept != NULL && table->kept[0] != NULL &&
                       strcmp(table->kept[0], "*") == 0;
    STATUS_TRY(add_names(table->kept, batch->keeps_all ? 0 : table->kept_count, batch));
    return rn_cells_status(&batch->names);
}

void rn_features_release(table_features *features)
{
    for (size_t i = 0; i < features->input_count; i++) {
        rn_tensor_free(features->inputs[i].tensor);
    }
    free(features->inputs);
}
