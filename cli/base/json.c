/* Reads the library's reports, and builds and writes JSON, with cJSON. */
#include "cli/base/json.h"

#include "cli/base/memory.h"
#include "loaders/data/save.h"
#include "loaders/data/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT_CHARACTER "\\ufffd"

static void *allocate_for_cjson(size_t size)
{
    return allocate_array(size, 1);
}

void json_start(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = allocate_for_cjson, .free_fn = free});
}

/* Frees `text`. */
static bool parse_report(char *text, cJSON **report)
{
    *report = cJSON_Parse(text);
    free(text);
    return *report || FAIL("the library's report cannot be read as JSON");
}

bool json_operators_report(cJSON **report)
{
    size_t capacity = rn_operators_report(NULL, 0) + 1;
    char *text = allocate_array(capacity, 1);
    rn_operators_report(text, capacity);
    return parse_report(text, report);
}

bool json_needs_report(const rn_model *model, cJSON **report)
{
    size_t capacity = rn_model_operators_report(model, NULL, 0) + 1;
    char *text = allocate_array(capacity, 1);
    rn_model_operators_report(model, text, capacity);
    return parse_report(text, report);
}

bool json_model_report(const rn_model *model, cJSON **report)
{
    size_t capacity = rn_model_report(model, NULL, 0) + 1;
    char *text = allocate_array(capacity, 1);
    rn_model_report(model, text, capacity);
    return parse_report(text, report);
}

bool json_session_report(const rn_session *session, cJSON **report)
{
    size_t capacity = rn_session_report(session, NULL, 0) + 1;
    char *text = allocate_array(capacity, 1);
    rn_session_report(session, text, capacity);
    return parse_report(text, report);
}

bool json_stream_report(const rn_model *model, const rn_stream_options *options, cJSON **report)
{
    size_t length = 0;
    TRY(succeeded(rn_stream_report(model, options, NULL, 0, &length)));

    char *text = allocate_array(length + 1, 1);
    if (!succeeded(rn_stream_report(model, options, text, length + 1, &length))) {
        free(text);
        return false;
    }
    return parse_report(text, report);
}

cJSON *json_member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

const char *json_string(const cJSON *object, const char *key)
{
    const char *string = cJSON_GetStringValue(json_member(object, key));
    return string ? string : "";
}

double json_number(const cJSON *object, const char *key)
{
    const cJSON *member = json_member(object, key);
    return member ? member->valuedouble : 0;
}

void json_accumulate(cJSON *object, const char *key, double amount)
{
    cJSON *member = json_member(object, key);
    if (member) {
        cJSON_SetNumberHelper(member, member->valuedouble + amount);
    } else {
        cJSON_AddNumberToObject(object, key, amount);
    }
}

cJSON *json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

typedef struct {
    cJSON *item;
    double weight;
    size_t position;
} weighed_item;

static int heaviest_first(const void *left_item, const void *right_item)
{
    const weighed_item *left = left_item;
    const weighed_item *right = right_item;

    if (left->weight != right->weight) {
        return left->weight > right->weight ? -1 : 1;
    }
    return (left->position > right->position) - (left->position < right->position);
}

void json_sort(cJSON *container, double (*weight)(const cJSON *item))
{
    size_t count = (size_t)cJSON_GetArraySize(container);
    weighed_item *items = allocate_array(count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        cJSON *item = cJSON_DetachItemViaPointer(container, container->child);
        items[i] = (weighed_item){.item = item, .weight = weight(item), .position = i};
    }

    /* A member keeps its key while it is detached, so appending serves objects too. */
    qsort(items, count, sizeof *items, heaviest_first);
    for (size_t i = 0; i < count; i++) {
        cJSON_AddItemToArray(container, items[i].item);
    }
    free(items);
}

/* cJSON copies the bytes of a string without looking at them. */
static byte_buffer format_tree(const cJSON *tree, bool is_one_line)
{
    char *printed = must_exist(is_one_line ? cJSON_PrintUnformatted(tree) : cJSON_Print(tree));
    char *valid = allocate_array(strlen(printed) + 1, strlen(REPLACEMENT_CHARACTER));
    char *end = valid;

    const char *printed_end = printed + strlen(printed);
    for (const char *text = printed; text < printed_end;) {
        int32_t character = 0;
        size_t length = utf8_decode(text, printed_end, &character);
        if (length > 0) {
            end = mempcpy(end, text, length);
            text += length;
        } else {
            end = stpcpy(end, REPLACEMENT_CHARACTER);
            text++;
        }
    }
    *end++ = '\n';

    free(printed);
    return (byte_buffer){.data = valid, .size = (size_t)(end - valid)};
}

static void write_tree(const cJSON *tree, bool is_one_line, FILE *file)
{
    byte_buffer text = format_tree(tree, is_one_line);
    fwrite(text.data, 1, text.size, file);
    free(text.data);
}

void json_write(const cJSON *tree, FILE *file)
{
    write_tree(tree, false, file);
}

void json_print_line(const cJSON *tree)
{
    write_tree(tree, true, stdout);
}

void json_print(const cJSON *tree)
{
    json_write(tree, stdout);
}

bool json_save(const cJSON *tree, const char *path)
{
    byte_buffer text = format_tree(tree, false);
    bool ok = save_bytes(path, text);
    free(text.data);
    return ok;
}

char *json_quote(const char *string)
{
    cJSON *tree = cJSON_CreateStringReference(string);
    byte_buffer line = format_tree(tree, false);
    cJSON_Delete(tree);

    line.data[line.size - 1] = '\0';
    return line.data;
}
