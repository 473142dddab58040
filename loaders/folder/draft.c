/* Looks settings up in a folder's files, and writes them into a card's document. */
#include "loaders/folder/draft.h"

#include "loaders/os/files.h"
#include "runtime/os/numbers.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FILE_MIB = 64
};

typedef struct folder_file {
    const char *name;
    const char *path;
    cJSON *contents; /* NULL when there is no such file */
    struct folder_file *next;
} folder_file;

/* Passes on what an allocation gave. */
static void *check_memory(folder_draft *draft, void *memory)
{
    if (memory == NULL && draft->status == RN_OK) {
        draft->status = STATUS_FAIL_MEMORY();
    }
    return memory;
}

static const char *format_list(folder_draft *draft, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    size_t size = (size_t)rn_c_vsnprintf(NULL, 0, format, measured) + 1;
    va_end(measured);

    char *text = check_memory(draft, rn_card_allocate(draft->memory, size, 1));
    if (text == NULL) {
        return "";
    }
    rn_c_vsnprintf(text, size, format, arguments);
    return text;
}

const char *rn_draft_format(folder_draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_list(draft, format, arguments);
    va_end(arguments);
    return text;
}

void rn_draft_fail(folder_draft *draft, rn_status status, const char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *fault = format_list(draft, format, arguments);
    va_end(arguments);

    if (draft->status == RN_OK) {
        draft->status = STATUS_FAIL(status, "%s: %s", path, fault);
    }
}

void rn_draft_open(const char *folder, card_memory *memory, card_node *root, folder_draft *draft)
{
    *draft = (folder_draft){.memory = memory, .root = root};

    bool needs_slash = *rn_path_last_part(folder) != '\0';
    draft->folder = rn_draft_format(draft, "%s%s", folder, needs_slash ? "/" : "");
    *root = (card_node){.kind = NODE_MAPPING, .place.path = draft->folder};
}

rn_status rn_draft_close(folder_draft *draft)
{
    for (folder_file *file = draft->files; file != NULL; file = file->next) {
        cJSON_Delete(file->contents);
    }
    return draft->status;
}

bool rn_draft_has_file(folder_draft *draft, const char *name)
{
    const char *path = rn_draft_format(draft, "%s%s", draft->folder, name);
    return draft->status == RN_OK && rn_path_target(path) != PATH_TO_NOTHING;
}

/* Reads each file once. NULL after a failure. */
static const folder_file *open_file(folder_draft *draft, const char *name)
{
    folder_file *file = draft->files;
    while (file != NULL && strcmp(file->name, name) != 0) {
        file = file->next;
    }
    if (file != NULL) {
        return draft->status == RN_OK ? file : NULL;
    }

    file = check_memory(draft, rn_card_allocate(draft->memory, 1, sizeof *file));
    if (file == NULL) {
        return NULL;
    }
    file->name = rn_draft_format(draft, "%s", name);
    file->path = rn_draft_format(draft, "%s%s", draft->folder, name);
    file->next = draft->files;
    draft->files = file;

    if (rn_draft_has_file(draft, name)) {
        draft->status = rn_json_read_config(file->path, MAX_FILE_MIB, &file->contents);
    }
    return draft->status == RN_OK ? file : NULL;
}

/* Whether `name` is the first part of `key`. */
static bool leads(const char *name, const char *key)
{
    size_t length = strcspn(key, "/");
    return name != NULL && strncmp(name, key, length) == 0 && name[length] == '\0';
}

/* What follows the first part. */
static const char *rest_of(const char *key)
{
    key += strcspn(key, "/");
    return *key == '/' ? key + 1 : key;
}

folder_setting rn_draft_find(folder_draft *draft, const char *file, const char *key)
{
    const folder_file *opened = open_file(draft, file);
    if (opened == NULL) {
        return (folder_setting){.path = draft->folder};
    }

    const cJSON *value = opened->contents;
    for (; value != NULL && *key != '\0'; key = rest_of(key)) {
        value = value->child;
        while (value != NULL && !leads(value->string, key)) {
            value = value->next;
        }
    }
    return (folder_setting){cJSON_IsNull(value) ? NULL : value, opened->path};
}

const char *rn_draft_find_text(folder_draft *draft, const char *file, const char *key)
{
    return cJSON_GetStringValue(rn_draft_find(draft, file, key).value);
}

bool rn_draft_has_architecture(folder_draft *draft, const char *ending)
{
    const cJSON *names = rn_draft_find(draft, CONFIG, "architectures").value;
    const cJSON *item = NULL;

    cJSON_ArrayForEach (item, names) {
        const char *name = cJSON_IsString(item) ? item->valuestring : "";
        if (strlen(name) >= strlen(ending) &&
            strcmp(name + strlen(name) - strlen(ending), ending) == 0) {
            return true;
        }
    }
    return false;
}

/* The link to the member that `key` leads to first, or to where it would be added. */
static card_node **find_link(card_node *mapping, const char *key)
{
    card_node **link = &mapping->first;
    while (*link != NULL && !leads((*link)->key, key)) {
        link = &(*link)->next;
    }
    return link;
}

bool rn_draft_has(const folder_draft *draft, const char *key)
{
    card_node *node = draft->root;
    for (; node != NULL && *key != '\0'; key = rest_of(key)) {
        node = *find_link(node, key);
    }
    return node != NULL;
}

/* Adds a node that holds nothing yet at the end of `parent`, where `link` points. */
static card_node *add_node(folder_draft *draft, card_node *parent, card_node **link)
{
    *link = check_memory(draft, calloc(1, sizeof **link));
    if (*link != NULL) {
        (*link)->place.path = draft->folder;
        parent->count++;
    }
    return *link;
}

/* Makes the nodes on the way that are missing. NULL after a failure. */
static card_node *reach(folder_draft *draft, const char *key)
{
    card_node *node = draft->root;

    for (; draft->status == RN_OK && node != NULL && *key != '\0'; key = rest_of(key)) {
        node->kind = NODE_MAPPING;
        card_node **link = find_link(node, key);
        if (*link == NULL && add_node(draft, node, link) != NULL) {
            (*link)->key = check_memory(draft, strndup(key, strcspn(key, "/")));
        }
        node = *link;
    }
    return draft->status == RN_OK ? node : NULL;
}

static void fill_text(folder_draft *draft, card_node *node, const char *text)
{
    if (node != NULL) {
        node->kind = NODE_TEXT;
        node->text = check_memory(draft, strdup(text));
    }
}

void rn_draft_set(folder_draft *draft, const char *key, const char *text)
{
    if (!rn_draft_has(draft, key)) {
        fill_text(draft, reach(draft, key), text);
    }
}

void rn_draft_append(folder_draft *draft, const char *key, const char *text)
{
    card_node *list = reach(draft, key);
    if (list != NULL) {
        list->kind = NODE_LIST;
        fill_text(draft, add_node(draft, list, find_link(list, "")), text);
    }
}

/* The card's own checks see whether the value suits its key, and name the file if it does not. */
static void fill(folder_draft *draft, card_node *node, folder_setting setting)
{
    const cJSON *value = setting.value;
    node->place.path = setting.path;

    if (cJSON_IsString(value)) {
        fill_text(draft, node, value->valuestring);
    } else if (cJSON_IsBool(value)) {
        fill_text(draft, node, cJSON_IsTrue(value) ? "true" : "false");
    } else if (cJSON_IsNumber(value)) {
        fill_text(draft, node, rn_draft_format(draft, "%.15g", value->valuedouble));
    } else if (cJSON_IsArray(value)) {
        node->kind = NODE_LIST;
        card_node **link = &node->first;
        for (value = value->child; value && add_node(draft, node, link); value = value->next) {
            fill(draft, *link, (folder_setting){value, setting.path});
            link = &(*link)->next;
        }
    } else {
        rn_draft_fail(draft, RN_INVALID_MODEL, setting.path, "\"%s\" needs a plain value",
                      value->string != NULL ? value->string : "a list's item");
    }
}

void rn_draft_copy(folder_draft *draft, const char *key, folder_setting setting)
{
    bool is_empty =
        setting.value == NULL || (cJSON_IsArray(setting.value) && !setting.value->child);
    card_node *node = is_empty || rn_draft_has(draft, key) ? NULL : reach(draft, key);
    if (node != NULL) {
        fill(draft, node, setting);
    }
}
