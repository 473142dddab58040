/* Builds a tree from libyaml's events, which unlike its loader can be held to a depth. */
#include "loaders/card/tree.h"

#include "loaders/os/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#define NO_BREAK_SPACE "\xc2\xa0"
#define NO_BREAK_ADVICE "this line has a no-break space, as from a web page; type a plain one"

enum {
    MAX_BYTES = 1 << 20,
    MAX_DEPTH = 16,
    MAX_KEYS = 1024,
    MAX_TAG_DIRECTIVES = 64,
    STANDARD_TAGS = 2, /* ! and !!, which libyaml lists among them */
};

typedef struct {
    const char *path;
    unsigned char *bytes;
    size_t size;
    size_t supplied; /* to the parser so far */
    yaml_parser_t parser;
    yaml_event_t event; /* the latest */
} tree_reader;

static card_place event_place(const tree_reader *reader)
{
    return (card_place){reader->path, reader->event.start_mark.line + 1};
}

static size_t line_at(const tree_reader *reader, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && i < reader->size; i++) {
        line += reader->bytes[i] == '\n';
    }
    return line;
}

static bool is_indented_with_tab(const tree_reader *reader, size_t line)
{
    size_t offset = 0;
    for (; line > 1 && offset < reader->size; offset++) {
        line -= reader->bytes[offset] == '\n';
    }

    /* UTF-16 has a zero beside each of these. */
    while (offset < reader->size && (reader->bytes[offset] == ' ' || reader->bytes[offset] == 0)) {
        offset++;
    }
    return offset < reader->size && reader->bytes[offset] == '\t';
}

/* libyaml compares each with all before it, and gives no event until it has read the last. */
static bool has_too_many_directives(const yaml_parser_t *parser)
{
    return parser->tag_directives.top - parser->tag_directives.start >
           MAX_TAG_DIRECTIVES + STANDARD_TAGS;
}

/* The parser asks for a few kilobytes at a time, which is the chance to stop it. */
static int supply(void *context, unsigned char *buffer, size_t capacity, size_t *count)
{
    tree_reader *reader = context;
    size_t left = reader->size - reader->supplied;

    *count = left < capacity ? left : capacity;
    memcpy(buffer, reader->bytes + reader->supplied, *count);
    reader->supplied += *count;
    return !has_too_many_directives(&reader->parser);
}

static rn_status explain_failure(const tree_reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error == YAML_MEMORY_ERROR) {
        return STATUS_FAIL_MEMORY();
    }
    if (parser->error == YAML_READER_ERROR) {
        card_place place = {reader->path, line_at(reader, parser->problem_offset)};
        return CARD_MISTAKE(place, "%s; save the card as UTF-8 text", parser->problem);
    }

    card_place place = {reader->path, parser->problem_mark.line + 1};
    if (is_indented_with_tab(reader, place.line)) {
        return CARD_MISTAKE(place, "this line is indented with a tab, but YAML needs spaces");
    }

    const unsigned char *space =
        memmem(reader->bytes, reader->size, ":" NO_BREAK_SPACE, strlen(":" NO_BREAK_SPACE));
    size_t space_line = space != NULL ? line_at(reader, (size_t)(space - reader->bytes)) : 0;
    if (space != NULL && space_line <= place.line) {
        return CARD_MISTAKE(((card_place){reader->path, space_line}), NO_BREAK_ADVICE);
    }

    if (parser->context != NULL) {
        return CARD_MISTAKE(place, "this is not valid YAML: %s %s from line %zu", parser->problem,
                            parser->context, parser->context_mark.line + 1);
    }
    return CARD_MISTAKE(place,
                        "this is not valid YAML: %s; check the indentation, and that a space "
                        "follows the colon of each key",
                        parser->problem);
}

static rn_status advance(tree_reader *reader)
{
    yaml_event_delete(&reader->event);
    bool is_parsed = yaml_parser_parse(&reader->parser, &reader->event);

    if (has_too_many_directives(&reader->parser)) {
        card_place whole = {reader->path, 0};
        return CARD_FAIL(RN_LIMIT, whole, "a card may have %d %%TAG lines", MAX_TAG_DIRECTIVES);
    }
    if (!is_parsed) {
        return explain_failure(reader);
    }
    if (reader->event.type == YAML_ALIAS_EVENT) {
        return CARD_MISTAKE(event_place(reader), "a card has no aliases: write out what *%s means",
                            (const char *)reader->event.data.alias.anchor);
    }
    return RN_OK;
}

static rn_status copy_scalar(const tree_reader *reader, char **text)
{
    const char *value = (const char *)reader->event.data.scalar.value;
    if (strlen(value) != reader->event.data.scalar.length) {
        return CARD_MISTAKE(event_place(reader), "text cannot hold a NUL character");
    }

    *text = strdup(value);
    return *text != NULL ? RN_OK : STATUS_FAIL_MEMORY();
}

static rn_status read_key(tree_reader *reader, const card_node *mapping, card_node *member)
{
    if (reader->event.type != YAML_SCALAR_EVENT) {
        return CARD_MISTAKE(member->place, "a key must be a name; put one with brackets in quotes");
    }
    if (mapping->count > MAX_KEYS) {
        return CARD_FAIL(RN_LIMIT, member->place, "a mapping may have %d keys", MAX_KEYS);
    }
    STATUS_TRY(copy_scalar(reader, &member->key));
    if (strncmp(member->key, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0) {
        return CARD_MISTAKE(member->place, NO_BREAK_ADVICE);
    }

    const card_node *earlier = rn_card_member(mapping, member->key);
    if (earlier != member) {
        return CARD_MISTAKE(member->place, "\"%s\" is given twice, here and on line %zu",
                            member->key, earlier->place.line);
    }
    return advance(reader);
}

/* Reads the node that starts at the latest event, and stops on its last. */
static rn_status read_node(tree_reader *reader, int depth, card_node *node)
{
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_SCALAR_EVENT) {
        bool is_blank = event->data.scalar.length == 0 && event->data.scalar.plain_implicit;
        node->kind = is_blank ? NODE_NOTHING : NODE_TEXT;
        return copy_scalar(reader, &node->text);
    }
    if (depth == MAX_DEPTH) {
        return CARD_FAIL(RN_LIMIT, event_place(reader), "a card may nest %d deep", MAX_DEPTH);
    }

    node->kind = event->type == YAML_MAPPING_START_EVENT ? NODE_MAPPING : NODE_LIST;
    for (card_node **link = &node->first;; link = &(*link)->next) {
        STATUS_TRY(advance(reader));
        if (event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT) {
            return RN_OK;
        }

        *link = calloc(1, sizeof **link);
        if (*link == NULL) {
            return STATUS_FAIL_MEMORY();
        }
        (*link)->place = event_place(reader);
        node->count++;

        if (node->kind == NODE_MAPPING) {
            STATUS_TRY(read_key(reader, node, *link));
        }
        STATUS_TRY(read_node(reader, depth + 1, *link));
    }
}

/* A stray `---` makes an empty document, which does no harm. */
static rn_status read_documents(tree_reader *reader, card_node *root)
{
    const yaml_event_t *event = &reader->event;

    while (event->type != YAML_STREAM_END_EVENT) {
        STATUS_TRY(advance(reader));

        bool has_contents = event->type == YAML_MAPPING_START_EVENT ||
                            event->type == YAML_SEQUENCE_START_EVENT ||
                            (event->type == YAML_SCALAR_EVENT && event->data.scalar.length > 0);
        if (has_contents && root->kind != NODE_NOTHING) {
            return CARD_MISTAKE(event_place(reader), "a second document starts; a card has one");
        }
        if (has_contents) {
            root->place = event_place(reader);
            STATUS_TRY(read_node(reader, 0, root));
        }
    }
    return RN_OK;
}

static rn_status read_bytes(tree_reader *reader)
{
    card_place whole = {reader->path, 0};
    FILE *file = rn_open_to_read(reader->path);
    if (file == NULL) {
        return errno == ENOMEM ? STATUS_FAIL_MEMORY()
                               : CARD_FAIL(RN_IO_ERROR, whole, "%s", strerror(errno));
    }

    reader->size = fread(reader->bytes, 1, MAX_BYTES + 1, file);
    rn_status status = ferror(file) ? CARD_FAIL(RN_IO_ERROR, whole, "%s", strerror(errno)) : RN_OK;
    fclose(file);

    return reader->size > MAX_BYTES
               ? CARD_FAIL(RN_LIMIT, whole, "a card is past the limit of 1 MiB")
               : status;
}

rn_status rn_card_tree_read(const char *path, card_node *root)
{
    root->place = (card_place){path, 1};

    tree_reader reader = {.path = path, .bytes = malloc(MAX_BYTES + 1)};
    if (reader.bytes == NULL || !yaml_parser_initialize(&reader.parser)) {
        free(reader.bytes);
        return STATUS_FAIL_MEMORY();
    }

    rn_status status = read_bytes(&reader);
    if (status == RN_OK) {
        yaml_parser_set_input(&reader.parser, supply, &reader);
        status = read_documents(&reader, root);
    }

    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    free(reader.bytes);
    return status;
}

void rn_card_tree_release(card_node *node)
{
    while (node->first != NULL) {
        card_node *child = node->first;
        node->first = child->next;
        rn_card_tree_release(child);
        free(child);
    }
    free(node->key);
    free(node->text);
}

card_node *rn_card_member(const card_node *mapping, const char *key)
{
    CARD_EACH (member, mapping) {
        if (member->key != NULL && strcmp(member->key, key) == 0) {
            return member;
        }
    }
    return NULL;
}
