/* Writes a tree as JSON. */
#include "loaders/card/json.h"

#include <inttypes.h>
#include <stdio.h>

static void write_text(FILE *file, const char *text)
{
    fputc('"', file);
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\' || (unsigned char)*text < ' ') {
            fprintf(file, "\\u%04x", (unsigned)*text);
        } else {
            fputc(*text, file);
        }
    }
    fputc('"', file);
}

static void write_node(FILE *file, const card_node *node)
{
    if (node->key != NULL) {
        write_text(file, node->key);
        fputs(": ", file);
    }

    if (node->kind == NODE_TEXT) {
        write_text(file, node->text);
    } else if (node->kind == NODE_INTEGER) {
        fprintf(file, "%" PRId64, node->integer);
    } else if (node->kind == NODE_REAL) {
        fprintf(file, "%.17g", node->real);
    } else {
        fputc(node->kind == NODE_LIST ? '[' : '{', file);
        CARD_EACH (child, node) {
            write_node(file, child);
            fputs(child->next != NULL ? ", " : "", file);
        }
        fputc(node->kind == NODE_LIST ? ']' : '}', file);
    }
}

rn_status rn_card_write_json(const card_node *root, char **json)
{
    size_t length = 0;
    FILE *file = open_memstream(json, &length);
    if (file == NULL) {
        return CARD_FAIL_MEMORY();
    }

    write_node(file, root);
    bool has_failed = ferror(file);
    return fclose(file) != 0 || has_failed ? CARD_FAIL_MEMORY() : RN_OK;
}
