/* Names the columns of results, and writes their rows. */
#include "pipeline/table/results.h"

#include "pipeline/base/element.h"

#include <stdlib.h>

#define CLASH_PREFIX "predicted_"

static const char *name_of(const table_results *results, const table_output *output)
{
    return rn_port_name(rn_model_output(results->model, output->index));
}

rn_status rn_results_plan(const rn_card *card, const rn_model *model,
                          const rn_table_options *options, table_results *results)
{
    size_t first = 0;
    size_t count = rn_model_output_count(model);
    if (options->output != NULL) {
        STATUS_TRY(rn_model_find_output(model, options->output, &first));
        count = 1;
    }

    results->outputs = calloc(count + 1, sizeof *results->outputs);
    if (results->outputs == NULL) {
        return STATUS_FAIL_MEMORY();
    }
    results->model = model;
    results->output_count = count;
    results->writer.format = options->format;

    for (size_t i = 0; i < count; i++) {
        table_output *output = &results->outputs[i];
        output->index = first + i;

        const rn_labels_section *labels = rn_card_output(card, name_of(results, output))->labels;
        STATUS_TRY(labels != NULL ? rn_class_names_read(labels, &output->classes) : RN_OK);
    }
    return RN_OK;
}

void rn_results_release(table_results *results)
{
    for (size_t i = 0; i < results->output_count; i++) {
        rn_output_release(&results->outputs[i]);
    }
    free(results->outputs);
    rn_cells_release(&results->titles);
    free(results->writer.text.bytes);
}

/* A classifier whose scores are all NaN still gives its first label, which means nothing. */
static void find_lost_rows(table_results *results, const rn_session *session, size_t row_count)
{
    for (size_t row = 0; row < row_count && row < BATCH_MAX_ROWS; row++) {
        results->is_lost[row] = false;
        for (size_t i = 0; i < rn_model_output_count(results->model); i++) {
            results->is_lost[row] |=
                rn_output_has_lost_scores(rn_session_output_at(session, i), row, row_count);
        }
    }
}

rn_status rn_results_take(table_results *results, const rn_session *session, size_t row_count)
{
    for (size_t i = 0; i < results->output_count; i++) {
        table_output *output = &results->outputs[i];
        const rn_tensor *tensor = rn_session_output_at(session, output->index);
        STATUS_TRY(rn_concerning("output", name_of(results, output),
                                 rn_output_take(output, tensor, row_count)));
    }
    find_lost_rows(results, session, row_count);
    return RN_OK;
}

/* How often a kept column has the prefix before what could name one of the output's; or else -1. */
static ptrdiff_t count_prefixes(const char *kept, const char *name, bool is_single)
{
    ptrdiff_t most = -1;
    size_t length = strlen(name);

    for (ptrdiff_t count = 0;; count++) {
        if (strncmp(kept, name, length) == 0 &&
            (kept[length] == '\0' || (kept[length] == '_' && !is_single))) {
            most = count;
        }
        if (strncmp(kept, CLASH_PREFIX, strlen(CLASH_PREFIX)) != 0) {
            return most;
        }
        kept += strlen(CLASH_PREFIX);
    }
}

/* A table often has a "label" of its own, and may have been scored before. */
static rn_status add_title(table_results *results, const table_output *output,
                           const table_batch *batch)
{
    const char *name = name_of(results, output);
    ptrdiff_t most = -1;
    bool clashes = false;
    for (size_t i = batch->feature_count; i < batch->names.count; i++) {
        ptrdiff_t count =
            count_prefixes(batch_name(batch, i).bytes, name, output_is_single(output));
        most = count > most ? count : most;
        clashes |= count == 0;
    }

    table_buffer title = {0};
    for (ptrdiff_t i = 0; clashes && i <= most; i++) {
        buffer_append_word(&title, CLASH_PREFIX);
    }
    buffer_append_word(&title, name);
    rn_cells_add(&results->titles, text_cell(buffer_text(&title)));
    free(title.bytes);
    return buffer_status(&title);
}

static rn_status write_titles(table_writer *writer, const table_output *output, rn_string title)
{
    table_buffer name = {0};
    rn_table_append(&name, title.bytes, title.length);

    for (size_t i = 0; i < output->width; i++) {
        plain_number number = rn_table_format_real((double)i, false);
        rn_string key =
            output->keys.count > 0 ? rn_cell_at(&output->keys, i).text : string_of(number.text);
        if (!output_is_single(output) && !name.has_failed) {
            name.length = title.length;
            buffer_append_word(&name, "_");
            rn_table_append(&name, key.bytes, key.length);
        }
        rn_writer_cell(writer, text_cell(buffer_text(&name)));
    }
    free(name.bytes);
    return buffer_status(&name);
}

static rn_status write_header(table_results *results, const table_batch *batch)
{
    for (size_t i = 0; i < results->output_count; i++) {
        STATUS_TRY(add_title(results, &results->outputs[i], batch));
    }
    STATUS_TRY(rn_cells_status(&results->titles));
    if (results->writer.format == RN_TABLE_JSON_LINES) {
        return RN_OK;
    }

    for (size_t i = batch->feature_count; i < batch->names.count; i++) {
        rn_writer_cell(&results->writer, text_cell(batch_name(batch, i)));
    }
    for (size_t i = 0; i < results->output_count; i++) {
        rn_string title = rn_cell_at(&results->titles, i).text;
        STATUS_TRY(write_titles(&results->writer, &results->outputs[i], title));
    }
    rn_writer_end_line(&results->writer);
    return RN_OK;
}

/* Returns whether any of the values is NaN. */
static bool write_values(table_results *results, const table_output *output, size_t row)
{
    table_writer *writer = &results->writer;
    if (results->is_lost[row] && output_is_single(output) &&
        rn_element_kind_of(rn_tensor_dtype(output->tensor)) != ELEMENT_FLOAT) {
        rn_writer_cell(writer, (table_cell){.kind = CELL_EMPTY});
        return true;
    }

    bool has_keys = output->keys.count > 0;
    if (!output_is_single(output)) {
        rn_writer_open(writer, has_keys ? "{" : "[");
    }

    bool has_nan = false;
    for (size_t i = 0; i < output->width; i++) {
        if (has_keys) {
            rn_writer_key(writer, rn_cell_at(&output->keys, i).text);
        }

        plain_number room;
        table_cell cell =
            rn_output_cell(output, row, i, writer->format == RN_TABLE_JSON_LINES, &room);
        rn_writer_cell(writer, cell);
        has_nan |= cell.kind == CELL_EMPTY;
    }

    if (!output_is_single(output)) {
        rn_writer_close(writer, has_keys ? "}" : "]");
    }
    return has_nan;
}

rn_status rn_results_write(table_results *results, table_batch *batch, row_range rows)
{
    table_writer *writer = &results->writer;
    if (batch->summary.rows == 0) {
        STATUS_TRY(write_header(results, batch));
    }

    for (size_t row = 0; row < rows.count; row++) {
        rn_writer_open(writer, "{");
        for (size_t i = batch->feature_count; i < batch->names.count; i++) {
            rn_writer_key(writer, batch_name(batch, i));
            rn_writer_cell(writer, batch_cell(batch, rows.first + row, i));
        }

        bool has_nan = false;
        for (size_t i = 0; i < results->output_count; i++) {
            rn_writer_key(writer, rn_cell_at(&results->titles, i).text);
            has_nan |= write_values(results, &results->outputs[i], row);
        }
        rn_writer_close(writer, "}");
        rn_writer_end_line(writer);

        batch->summary.rows++;
        batch->summary.nan_rows += has_nan;
    }
    return buffer_status(&writer->text);
}
