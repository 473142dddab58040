/* Writes a tree as JSON. */
#include "loaders/card/json.h"

#include "runtime/os/numbers.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* The text is measured and then written: glibc's open_memstream hides its failures to grow. */
typedef struct {
    char *buffer; /* NULL while measuring */
    size_t capacity;
    size_t length;
} json_text;

__attribute__((format(printf, 2, 3))) static void append(json_text *json, const char *format, ...)
{
    char *end = json->buffer != NULL ? json->buffer + json->length : NULL;
    size_t room = json->buffer != NULL ? json->capacity - json->length : 0;

    va_list arguments;
    va_start(arguments, format);
    json->length += (size_t)rn_c_vsnprintf(end, room, format, arguments);
    va_end(arguments);
}

static void write_text(json_text *json, const char *text)
{
    append(json, "\"");
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\' || (unsigned char)*text < ' ') {
            append(json, "\\u%04x", (unsigned)*text);
        } else {
            append(json, "%c", *text);
        }
    }
    append(json, "\"");
}

static void write_node(json_text *json, const card_node *node)
{
    if (node->key != NULL) {
        write_text(json, node->key);
        append(json, ": ");
    }

    if (node->kind == NODE_TEXT) {
        write_text(json, node->text);
    } else if (node->kind == NODE_INTEGER) {
        append(json, "%" PRId64, node->integer);
    } else if (node->kind == NODE_REAL) {
        append(json, "%.17g", node->real);
    } else {
        append(json, node->kind == NODE_LIST ? "[" : "{");
        CARD_EACH (child, node) {
            write_node(json, child);
            append(json, "%s", child->next != NULL ? ", " : "");
        }
        append(json, node->kind == NODE_LIST ? "]" : "}");
    }
}

rn_status rn_card_write_json(const card_node *root, char **json)
{
    json_text measure = {0};
    write_node(&measure, root);

    *json = malloc(measure.length + 1);
    if (*json == NULL) {
        return STATUS_FAIL_MEMORY();
    }
    write_node(&(json_text){.buffer = *json, .capacity = measure.length + 1}, root);
    return RN_OK;
}
