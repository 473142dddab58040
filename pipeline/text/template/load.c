/* Finds a folder's chat templates and special tokens, where transformers looks for them. */
#include "pipeline/text/template/chat.h"

#include "loaders/base/folder_names.h"
#include "loaders/base/json_text.h"
#include "loaders/base/try.h"
#include "loaders/base/whole_file.h"
#include "loaders/os/files.h"
#include "pipeline/text/template/job.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXTENSION ".jinja"
#define NAMED_FOLDER "additional_chat_templates/"

enum {
    MAX_CONFIG_MIB = 64,
    MAX_TEMPLATES = 64,
    MAX_TOKENS = 1024,
    PATH_CAPACITY = 4096,
};

/* The start of a path, with its last slash. */
typedef struct {
    const char *path;
    int length;
    const char *slash;
} folder_name;

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* Whether the folder has this file. A broken link counts, so that reading it fails. */
static bool find_file(folder_name folder, const char *name, char path[PATH_CAPACITY])
{
    int length =
        snprintf(path, PATH_CAPACITY, "%.*s%s%s", folder.length, folder.path, folder.slash, name);
    return length < PATH_CAPACITY && rn_path_is_listed(path);
}

/* Leaves the tree NULL if there is no such file. */
static rn_status read_config(folder_name folder, const char *name, cJSON **tree)
{
    char path[PATH_CAPACITY];
    return find_file(folder, name, path) ? rn_json_read_config(path, MAX_CONFIG_MIB, tree) : RN_OK;
}

/* NULL removes the member. */
static rn_status set_member(cJSON *object, const char *name, const char *text, int most)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, name);
    if (cJSON_GetArraySize(object) == most) {
        return STATUS_FAIL(RN_LIMIT, "a model may have %d chat templates and %d special tokens",
                           MAX_TEMPLATES, MAX_TOKENS);
    }
    return text == NULL || cJSON_AddStringToObject(object, name, text) ? RN_OK
                                                                       : STATUS_FAIL_MEMORY();
}

/* A token is a string, or an object with its "content". */
static rn_status add_tokens(rn_chat_template *chat, const cJSON *object, const char *name_ending)
{
    const cJSON *token = NULL;
    cJSON_ArrayForEach (token, object) {
        if (token->string != NULL && ends_with(token->string, name_ending)) {
            const char *text =
                cJSON_IsString(token) ? token->valuestring : rn_json_text(token, "content");
            STATUS_TRY(set_member(chat->tokens, token->string, text, MAX_TOKENS));
        }
    }
    return RN_OK;
}

/* The older file overrides the configuration, unless that is new enough to list added tokens. */
static rn_status add_all_tokens(rn_chat_template *chat, const cJSON *config, const cJSON *older)
{
    bool is_new = rn_json_member(config, "added_tokens_decoder") != NULL;
    STATUS_TRY(add_tokens(chat, is_new ? older : config, "_token"));
    STATUS_TRY(add_tokens(chat, is_new ? config : older, "_token"));
    STATUS_TRY(add_tokens(chat, rn_json_member(config, "model_specific_special_tokens"), ""));
    return add_tokens(chat, rn_json_member(config, "extra_special_tokens"), "");
}

static rn_status add_file(rn_chat_template *chat, const char *name, const char *path)
{
    char *source = NULL;
    rn_status status = rn_read_text_file(path, JINJA_MAX_SOURCE_MIB, &source);
    if (status == RN_OK) {
        status = set_member(chat->sources, name, source, MAX_TEMPLATES);
    }
    free(source);
    return status == RN_BAD_INPUT ? RN_INVALID_MODEL : status;
}

static rn_status add_named_files(rn_chat_template *chat, const char *path)
{
    folder_names list;
    if (!rn_folder_names_read(path, &list)) {
        return errno == ENOMEM ? STATUS_FAIL_MEMORY()
                               : STATUS_FAIL(RN_IO_ERROR, "%s: %s", path, strerror(errno));
    }

    rn_status status = RN_OK;
    folder_name folder = {path, (int)strlen(path), ""};
    for (size_t i = 0; i < list.count && status == RN_OK; i++) {
        char file[PATH_CAPACITY];
        char *name = list.names[i];
        if (ends_with(name, EXTENSION) && find_file(folder, name, file)) {
            name[strlen(name) - strlen(EXTENSION)] = '\0';
            status = add_file(chat, name, file);
        }
    }
    rn_folder_names_free(&list);
    return status;
}

/* One template, or a list of names and templates, or an object of them. */
static rn_status add_configured(rn_chat_template *chat, const cJSON *config)
{
    const cJSON *templates = rn_json_member(config, "chat_template");
    if (cJSON_IsString(templates)) {
        return set_member(chat->sources, CHAT_DEFAULT_NAME, templates->valuestring, MAX_TEMPLATES);
    }

    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, templates) {
        bool is_member = entry->string != NULL;
        const char *name = is_member ? entry->string : rn_json_text(entry, "name");
        const char *source = is_member ? entry->valuestring : rn_json_text(entry, "template");
        if (name == NULL || source == NULL) {
            return STATUS_FAIL(RN_INVALID_MODEL,
                               "each entry of \"chat_template\" needs a name and a template");
        }
        STATUS_TRY(set_member(chat->sources, name, source, MAX_TEMPLATES));
    }
    return RN_OK;
}

/* Files of their own come first, then the tokenizer's configuration, and then a processor's. */
static rn_status add_templates(rn_chat_template *chat, folder_name folder, const cJSON *config)
{
    char path[PATH_CAPACITY];
    if (find_file(folder, "chat_template" EXTENSION, path)) {
        STATUS_TRY(add_file(chat, CHAT_DEFAULT_NAME, path));
    }
    if (find_file(folder, NAMED_FOLDER, path)) {
        STATUS_TRY(add_named_files(chat, path));
    }
    if (chat->sources->child == NULL) {
        STATUS_TRY(add_configured(chat, config));
    }
    if (chat->sources->child != NULL) {
        return RN_OK;
    }

    cJSON *processor = NULL;
    STATUS_TRY(read_config(folder, "chat_template.json", &processor));
    rn_status status = add_configured(chat, processor);
    cJSON_Delete(processor);
    return status;
}

/* The two trees are the caller's to delete. */
static rn_status read_files(rn_chat_template *chat, const char *path, cJSON **config, cJSON **older)
{
    path_target target = rn_path_target(path);
    if (target == PATH_TO_NOTHING) {
        return STATUS_FAIL(RN_IO_ERROR, "%s: %s", path, strerror(errno));
    }

    bool is_folder = target == PATH_TO_FOLDER;
    bool is_config = !is_folder && ends_with(path, ".json");
    if (!is_folder && !is_config && !ends_with(path, EXTENSION)) {
        return STATUS_REFUSE("%s is not a folder, a tokenizer_config.json or a .jinja file", path);
    }

    folder_name folder = is_folder ? (folder_name){path, (int)strlen(path), "/"}
                                   : (folder_name){path, (int)(rn_path_last_part(path) - path), ""};

    STATUS_TRY(is_config ? rn_json_read_config(path, MAX_CONFIG_MIB, config)
                         : read_config(folder, "tokenizer_config.json", config));
    STATUS_TRY(read_config(folder, "special_tokens_map.json", older));
    STATUS_TRY(add_all_tokens(chat, *config, *older));
    STATUS_TRY(is_folder || is_config ? add_templates(chat, folder, *config)
                                      : add_file(chat, CHAT_DEFAULT_NAME, path));

    if (chat->sources->child == NULL) {
        return STATUS_REFUSE("%s has no chat template, so the model may not be made for chat",
                             path);
    }

    rn_status status = rn_chat_template_check(chat);
    return status == RN_OK ? RN_OK : STATUS_FAIL(status, "%s: %s", path, rn_last_error());
}

rn_status rn_chat_template_load(const char *path, rn_chat_template **chat)
{
    if (chat == NULL) {
        return STATUS_REFUSE("rn_chat_template_load needs a place for the template");
    }
    *chat = NULL;
    if (path == NULL) {
        return STATUS_REFUSE("rn_chat_template_load needs a path");
    }

    rn_chat_template *loaded = malloc(sizeof *loaded);
    if (loaded == NULL) {
        return STATUS_FAIL_MEMORY();
    }
    *loaded = (rn_chat_template){cJSON_CreateObject(), cJSON_CreateObject()};

    cJSON *config = NULL;
    cJSON *older = NULL;
    rn_status status = loaded->sources != NULL && loaded->tokens != NULL
                           ? read_files(loaded, path, &config, &older)
                           : STATUS_FAIL_MEMORY();
    cJSON_Delete(config);
    cJSON_Delete(older);

    if (status != RN_OK) {
        rn_chat_template_free(loaded);
        return status;
    }
    *chat = loaded;
    return RN_OK;
}

void rn_chat_template_free(rn_chat_template *chat)
{
    if (chat != NULL) {
        cJSON_Delete(chat->sources);
        cJSON_Delete(chat->tokens);
        free(chat);
    }
}
