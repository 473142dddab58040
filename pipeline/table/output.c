/* Checks the shape of an output, and spells its elements. */
#include "pipeline/table/output.h"

#include "pipeline/base/element.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static table_cell literal(const char *text)
{
    return (table_cell){CELL_LITERAL, string_of(text)};
}

static rn_string string_at(const rn_tensor *tensor, size_t index)
{
    rn_string text = ((const rn_string *)rn_tensor_data(tensor))[index];
    return text.length > 0 ? text : string_of("");
}

static table_cell real_cell(double value, bool is_float, bool is_json, plain_number *room)
{
    if (isnan(value)) {
        return (table_cell){CELL_EMPTY, string_of("")};
    }
    if (isinf(value) && is_json) {
        return literal(value > 0 ? "1e999" : "-1e999");
    }
    *room = rn_table_format_real(value, is_float);
    return literal(room->text);
}

/* The tensor has a dtype that spelled_as gives. */
static table_cell element_cell(const rn_tensor *tensor, size_t index, bool is_json,
                               plain_number *room)
{
    const void *data = rn_tensor_data(tensor);

    switch (rn_tensor_dtype(tensor)) {
    case RN_STRING:
        return text_cell(string_at(tensor, index));
    case RN_BOOL:
        return literal(((const uint8_t *)data)[index] ? "true" : "false");
    case RN_F32:
        return real_cell((double)((const float *)data)[index], true, is_json, room);
    case RN_F64:
        return real_cell(((const double *)data)[index], false, is_json, room);
    case RN_U64:
        snprintf(room->text, sizeof room->text, "%" PRIu64, ((const uint64_t *)data)[index]);
        return literal(room->text);
    default:
        snprintf(room->text, sizeof room->text, "%" PRId64, ((const int64_t *)data)[index]);
        return literal(room->text);
    }
}

static rn_dtype spelled_as(rn_dtype dtype)
{
    if (dtype == RN_STRING || dtype == RN_BOOL || dtype == RN_F64 || dtype == RN_U64) {
        return dtype;
    }
    return rn_element_kind_of(dtype) == ELEMENT_FLOAT ? RN_F32 : RN_I64;
}

static bool is_label(const table_output *output)
{
    return output->classes.count > 0 && output_is_single(output) &&
           rn_tensor_dtype(output->tensor) == RN_I64;
}

table_cell rn_output_cell(const table_output *output, size_t row, size_t column, bool is_json,
                          plain_number *room)
{
    if (output->map_keys != NULL) {
        const rn_tensor *map = rn_tensor_item(output->tensor, row);
        return element_cell(rn_tensor_item(map, RN_MAP_VALUES), column, is_json, room);
    }
    if (is_label(output)) {
        int64_t class_index = ((const int64_t *)rn_tensor_data(output->tensor))[row];
        return text_cell(string_of(output->classes.items[class_index]));
    }
    return element_cell(output->tensor, row * output->width + column, is_json, room);
}

static rn_status fix_width(table_output *output, size_t width)
{
    if (width == 0 || width > TABLE_MAX_COLUMNS) {
        return STATUS_FAIL(RN_LIMIT, "it has %zu values for a row, but a table takes 1 to %d",
                           width, TABLE_MAX_COLUMNS);
    }
    if (output->width > 0 && width != output->width) {
        return STATUS_FAIL(RN_UNSUPPORTED, "its values for a row went from %zu to %zu",
                           output->width, width);
    }
    output->width = width;
    return RN_OK;
}

/* The card's names of classes come before a map's own keys. */
static rn_status fix_keys(table_output *output)
{
    if (output->keys.count > 0 || output_is_single(output)) {
        return RN_OK;
    }

    const char **names = NULL;
    if (output->classes.count > 0) {
        names = rn_class_names_for(&output->classes, output->width);
        if (names == NULL) {
            return STATUS_REFUSE("it has %zu classes, but the card names %zu", output->width,
                                 output->classes.count);
        }
    }

    for (size_t i = 0; i < output->width && (names != NULL || output->map_keys != NULL); i++) {
        plain_number room;
        rn_cells_add(&output->keys, names != NULL
                                        ? text_cell(string_of(names[i]))
                                        : element_cell(output->map_keys, i, false, &room));
    }
    return rn_cells_status(&output->keys);
}

static bool are_same_keys(const rn_tensor *left, const rn_tensor *right)
{
    if (rn_tensor_dtype(left) != rn_tensor_dtype(right)) {
        return false;
    }
    if (rn_tensor_dtype(left) != RN_STRING) {
        return memcmp(rn_tensor_data(left), rn_tensor_data(right), rn_tensor_bytes(left)) == 0;
    }

    for (size_t i = 0; i < rn_tensor_count(left); i++) {
        if (!strings_are_equal(string_at(left, i), string_at(right, i))) {
            return false;
        }
    }
    return true;
}

static rn_status check_map(table_output *output, const rn_tensor *map)
{
    const rn_tensor *keys = rn_tensor_item(map, RN_MAP_KEYS);
    const rn_tensor *values = rn_tensor_item(map, RN_MAP_VALUES);
    if (rn_tensor_dtype(map) != RN_DTYPE_MAP ||
        spelled_as(rn_tensor_dtype(values)) != rn_tensor_dtype(values)) {
        return STATUS_FAIL(RN_UNSUPPORTED, "a table takes no sequence but one of maps of scores");
    }

    STATUS_TRY(fix_width(output, rn_tensor_count(keys)));
    if (output->map_keys == NULL) {
        STATUS_TRY(rn_tensor_clone(keys, &output->map_keys));
    }
    if (!are_same_keys(output->map_keys, keys)) {
        return STATUS_FAIL(RN_UNSUPPORTED, "its keys differ from row to row");
    }
    return RN_OK;
}

static rn_status take_maps(table_output *output, size_t row_count)
{
    if (rn_tensor_dtype(output->tensor) != RN_DTYPE_SEQUENCE ||
        rn_tensor_count(output->tensor) != row_count) {
        return STATUS_FAIL(RN_UNSUPPORTED, "it does not have an item for each row");
    }

    for (size_t row = 0; row < row_count; row++) {
        STATUS_TRY(check_map(output, rn_tensor_item(output->tensor, row)));
    }
    return RN_OK;
}

static rn_status check_labels(const table_output *output)
{
    const int64_t *labels = rn_tensor_data(output->tensor);
    for (size_t i = 0; i < rn_tensor_count(output->tensor); i++) {
        if (labels[i] < 0 || (uint64_t)labels[i] >= output->classes.count) {
            return STATUS_REFUSE("it gives class %" PRId64 ", but the card names %zu, from 0 on",
                                 labels[i], output->classes.count);
        }
    }
    return RN_OK;
}

static rn_status take_tensor(table_output *output, size_t row_count)
{
    const rn_tensor *tensor = output->tensor;
    bool has_rows = rn_tensor_rank(tensor) > 0 && rn_tensor_shape(tensor)[0] == (int64_t)row_count;
    if (!has_rows && row_count > 1) {
        return STATUS_FAIL(RN_UNSUPPORTED, "its first axis is not that of the rows");
    }
    STATUS_TRY(fix_width(output, rn_tensor_count(tensor) / row_count));

    rn_dtype dtype = spelled_as(rn_tensor_dtype(tensor));
    if (dtype != rn_tensor_dtype(tensor)) {
        rn_tensor_free(output->converted);
        STATUS_TRY(rn_tensor_convert(tensor, dtype, &output->converted));
        output->tensor = output->converted;
    }
    return is_label(output) ? check_labels(output) : RN_OK;
}

rn_status rn_output_take(table_output *output, const rn_tensor *tensor, size_t row_count)
{
    output->tensor = tensor;
    STATUS_TRY(dtype_is_container(rn_tensor_dtype(tensor)) ? take_maps(output, row_count)
                                                           : take_tensor(output, row_count));
    return fix_keys(output);
}

void rn_output_release(table_output *output)
{
    rn_class_names_release(&output->classes);
    rn_cells_release(&output->keys);
    rn_tensor_free(output->map_keys);
    rn_tensor_free(output->converted);
}

static bool are_several_nans(const rn_tensor *tensor, size_t first, size_t count)
{
    rn_dtype dtype = rn_tensor_dtype(tensor);
    bool are_nans = count > 1 && (dtype == RN_F32 || dtype == RN_F64);

    for (size_t i = first; are_nans && i < first + count; i++) {
        are_nans = dtype == RN_F32 ? isnan(((const float *)rn_tensor_data(tensor))[i])
                                   : isnan(((const double *)rn_tensor_data(tensor))[i]);
    }
    return are_nans;
}

bool rn_output_has_lost_scores(const rn_tensor *tensor, size_t row, size_t row_count)
{
    if (rn_tensor_rank(tensor) == 0 || rn_tensor_shape(tensor)[0] != (int64_t)row_count) {
        return false;
    }

    const rn_tensor *map = rn_tensor_item(tensor, row);
    if (map != NULL && rn_tensor_dtype(map) == RN_DTYPE_MAP) {
        const rn_tensor *scores = rn_tensor_item(map, RN_MAP_VALUES);
        return are_several_nans(scores, 0, rn_tensor_count(scores));
    }

    size_t width = rn_tensor_count(tensor) / row_count;
    return are_several_nans(tensor, row * width, width);
}
