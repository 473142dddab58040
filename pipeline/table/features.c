/* Reads cells as the elements of tensors. */
#include "pipeline/table/features.h"

#include "pipeline/base/element.h"
#include "pipeline/table/numbers.h"
#include "runtime/os/numbers.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define LARGEST_EXACT_DOUBLE 0x1p53

static rn_decimal_mark mark_shown_in_row(const table_features *features, const table_batch *batch,
                                         size_t row)
{
    for (size_t i = 0; i < features->input_count; i++) {
        const table_input *input = &features->inputs[i];
        size_t width = rn_port_dtype(input->port) == RN_STRING ? 0 : input->width;

        for (size_t column = 0; column < width; column++) {
            table_cell cell = batch_cell(batch, row, input->first_column + column);
            rn_decimal_mark mark =
                cell.kind == CELL_TEXT ? rn_table_mark_shown(cell.text) : RN_DECIMAL_AUTO;
            if (mark != RN_DECIMAL_AUTO) {
                return mark;
            }
        }
    }
    return RN_DECIMAL_AUTO;
}

void rn_features_learn_decimal(table_features *features, const table_batch *batch,
                               bool has_commas_between_cells)
{
    features->prefers_point = has_commas_between_cells;
    for (size_t row = 0; features->decimal == RN_DECIMAL_AUTO && row < batch->row_count; row++) {
        features->decimal = mark_shown_in_row(features, batch, row);
    }
}

/* While no number has shown the mark, any that has one is a number with both, as 1.234 is. */
static rn_status settle_mark(table_features *features, rn_string text)
{
    bool has_comma = strchr(text.bytes, ',') != NULL;
    bool has_point = strchr(text.bytes, '.') != NULL;
    if (!(has_comma || has_point) || !rn_table_is_number(text)) {
        return RN_OK;
    }

    if (has_comma || !features->prefers_point) {
        return STATUS_REFUSE("\"%.*s\" may have decimals or thousands; give --decimal point or "
                             "--decimal comma",
                             TABLE_QUOTED(text));
    }
    features->decimal = RN_DECIMAL_POINT;
    return RN_OK;
}

static rn_status respell(table_features *features, table_cell cell, plain_number *number)
{
    if (cell.kind == CELL_TEXT && features->decimal == RN_DECIMAL_AUTO) {
        STATUS_TRY(settle_mark(features, cell.text));
    }

    rn_decimal_mark mark = cell.kind == CELL_TEXT ? features->decimal : RN_DECIMAL_POINT;
    if (rn_table_respell(cell.text, mark, number)) {
        return RN_OK;
    }
    if (rn_table_is_number(cell.text)) {
        return STATUS_REFUSE("\"%.*s\" is not a number in a table that has decimal %s",
                             TABLE_QUOTED(cell.text),
                             mark == RN_DECIMAL_COMMA ? "commas" : "points");
    }
    return STATUS_REFUSE("\"%.*s\" is not a number", TABLE_QUOTED(cell.text));
}

/* pandas writes integers as 3.0 once their column has a gap. */
static rn_status read_integer(const char *number, int64_t *integer)
{
    char *end = NULL;
    errno = 0;
    *integer = strtoll(number, &end, 10);
    if (end != number && errno == 0 && *end == '\0') {
        return RN_OK;
    }

    double real = rn_c_strtod(number, NULL);
    if (isnan(real)) {
        return STATUS_REFUSE("the value is missing, but the model takes an integer there");
    }
    if (real != trunc(real) || fabs(real) >= LARGEST_EXACT_DOUBLE) {
        return STATUS_REFUSE("%s is not an integer that the model can take", number);
    }
    *integer = (int64_t)real;
    return RN_OK;
}

/* It is rounded twice, as the data that the model was trained on was. */
static rn_status read_float(const char *number, float *value)
{
    double real = rn_c_strtod(number, NULL);
    *value = (float)real;
    return isinf(*value) && !isinf(real) ? STATUS_REFUSE("%s does not fit float32", number) : RN_OK;
}

static rn_status read_cell(table_features *features, table_cell cell, rn_dtype dtype, void *element)
{
    if (dtype == RN_STRING) {
        *(rn_string *)element = cell.text;
        return RN_OK;
    }

    plain_number number;
    STATUS_TRY(respell(features, cell, &number));
    if (dtype == RN_F64) {
        *(double *)element = rn_c_strtod(number.text, NULL);
        return RN_OK;
    }
    return dtype == RN_F32 ? read_float(number.text, element) : read_integer(number.text, element);
}

static rn_status fill(table_features *features, const table_batch *batch, row_range rows,
                      const table_input *input)
{
    rn_dtype dtype = rn_tensor_dtype(input->tensor);
    char *element = rn_tensor_mutable_data(input->tensor);

    for (size_t i = 0; i < (size_t)input->shape[0]; i++) {
        size_t row = rows.first + (i < rows.count ? i : rows.count - 1);
        size_t end = input->first_column + input->width;

        for (size_t column = input->first_column; column < end; column++) {
            rn_status status = read_cell(features, batch_cell(batch, row, column), dtype, element);
            STATUS_TRY(rn_batch_blame(batch, row, column, status));
            element += rn_dtype_size(dtype);
        }
    }
    return RN_OK;
}

/* The dtype that cells are read as, before any conversion. */
static rn_dtype read_as(rn_dtype dtype)
{
    if (dtype == RN_STRING || dtype == RN_F32) {
        return dtype;
    }
    return rn_element_kind_of(dtype) == ELEMENT_FLOAT ? RN_F64 : RN_I64;
}

rn_status rn_features_read(table_features *features, const table_batch *batch, row_range rows)
{
    for (size_t i = 0; i < features->input_count; i++) {
        table_input *input = &features->inputs[i];
        input->shape[0] = (int64_t)(features->fixed_rows > 0 ? features->fixed_rows : rows.count);

        rn_tensor_free(input->tensor);
        rn_dtype dtype = read_as(rn_port_dtype(input->port));
        STATUS_TRY(rn_tensor_create(dtype, input->shape, input->rank, &input->tensor));
        STATUS_TRY(fill(features, batch, rows, input));
    }
    return RN_OK;
}

static rn_status convert(table_input *input)
{
    rn_dtype dtype = rn_port_dtype(input->port);
    if (dtype == rn_tensor_dtype(input->tensor)) {
        return RN_OK;
    }

    rn_tensor *converted = NULL;
    STATUS_TRY(rn_elements_convert(input->tensor, dtype, &converted));
    rn_tensor_free(input->tensor);
    input->tensor = converted;
    return RN_OK;
}

rn_status rn_features_run(table_features *features, rn_session *session)
{
    for (size_t i = 0; i < features->input_count; i++) {
        table_input *input = &features->inputs[i];
        STATUS_TRY(rn_concerning("input", rn_port_name(input->port), convert(input)));
        STATUS_TRY(rn_session_bind_tensor(session, i, input->tensor));
    }
    return rn_session_run(session);
}
