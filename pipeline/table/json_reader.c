/* Takes the keys of each line as a header of its own. */
#include "pipeline/table/json_reader.h"

#include "loaders/base/json_text.h"
#include "pipeline/table/names.h"

#include <stdlib.h>

void rn_json_reader_release(json_reader *reader)
{
    rn_cells_release(&reader->keys);
    rn_cells_release(&reader->values);
    free(reader->has_been_seen);
}

static rn_string restored(char *string)
{
    return (rn_string){string, rn_json_restore(string)};
}

/* Numbers come from the text, where 64-bit integers still have all their digits. */
static table_cell cell_of(const cJSON *value, const char **numbers)
{
    if (cJSON_IsNumber(value)) {
        table_cell cell = {.kind = CELL_LITERAL};
        cell.text.bytes = rn_json_next_number(numbers, &cell.text.length);
        return cell;
    }
    if (cJSON_IsString(value)) {
        return text_cell(restored(value->valuestring));
    }
    if (cJSON_IsBool(value)) {
        return (table_cell){CELL_LITERAL, string_of(cJSON_IsTrue(value) ? "true" : "false")};
    }

    /* This moves past the numbers within it. */
    for (const cJSON *item = value->child; item != NULL; item = item->next) {
        cell_of(item, numbers);
    }
    return (table_cell){.kind = cJSON_IsNull(value) ? CELL_EMPTY : CELL_NESTED};
}

static rn_status split(json_reader *reader, const cJSON *object, const char *line, size_t number)
{
    if (!cJSON_IsObject(object)) {
        return STATUS_REFUSE("line %zu is not an object, as each line of JSON Lines must be",
                             number);
    }
    if (cJSON_GetArraySize(object) > TABLE_MAX_COLUMNS) {
        return STATUS_FAIL(RN_LIMIT, "line %zu is past the limit of %d columns", number,
                           TABLE_MAX_COLUMNS);
    }

    rn_cells_clear(&reader->keys);
    rn_cells_clear(&reader->values);
    for (const cJSON *member = object->child; member != NULL; member = member->next) {
        rn_cells_add(&reader->keys, text_cell(restored(member->string)));
        rn_cells_add(&reader->values, cell_of(member, &line));
    }
    STATUS_TRY(rn_cells_status(&reader->keys));
    return rn_cells_status(&reader->values);
}

static rn_status start(json_reader *reader, table_batch *batch)
{
    if (batch->lacks_names) {
        return STATUS_REFUSE("the model takes %zu unnamed values from each row, so name their keys "
                             "with --columns, or under \"table\" in a card",
                             batch->feature_count);
    }
    STATUS_TRY(rn_batch_keep_all(batch, &reader->keys));

    reader->has_been_seen = calloc(batch->names.count, sizeof *reader->has_been_seen);
    return reader->has_been_seen != NULL ? RN_OK : STATUS_FAIL_MEMORY();
}

static rn_status match_keys(json_reader *reader, size_t number, table_batch *batch)
{
    STATUS_TRY(rn_batch_match(batch, &reader->keys));

    size_t kept_count = 0;
    for (size_t i = 0; i < batch->names.count; i++) {
        if (batch->positions[i] == SEVERAL_COLUMNS) {
            return STATUS_REFUSE("line %zu: several keys are called \"%.*s\"", number,
                                 TABLE_QUOTED(batch_name(batch, i)));
        }
        bool is_there = batch->positions[i] != NO_COLUMN;
        reader->has_been_seen[i] |= is_there;
        kept_count += is_there && i >= batch->feature_count;
    }

    if (batch->keeps_all && kept_count < rn_cells_count_filled(&reader->keys)) {
        return STATUS_REFUSE("line %zu has a key that the first row lacks; list the keys to keep",
                             number);
    }
    return RN_OK;
}

rn_status rn_json_reader_feed(json_reader *reader, char *line, size_t number, table_batch *batch)
{
    if (rn_table_trim(string_of(line)).length == 0) {
        batch->waiting_empty_rows++;
        return RN_OK;
    }

    cJSON *object = NULL;
    STATUS_TRY(rn_json_parse_python(line, number, &object));
    rn_status status = split(reader, object, line, number);
    cJSON_Delete(object);
    STATUS_TRY(status);

    if (reader->has_been_seen == NULL) {
        STATUS_TRY(start(reader, batch));
    }
    STATUS_TRY(match_keys(reader, number, batch));
    return rn_batch_add(batch, &reader->values, number);
}

rn_status rn_json_reader_check_keys(const json_reader *reader, const table_batch *batch)
{
    for (size_t i = 0; i < batch->names.count; i++) {
        if (!reader->has_been_seen[i]) {
            return STATUS_REFUSE("no row up to line %zu has the key \"%.*s\"; if its values are "
                                 "missing, give it null in the first row",
                                 batch->lines[batch->row_count - 1],
                                 TABLE_QUOTED(batch_name(batch, i)));
        }
    }
    return RN_OK;
}
