/* Puts a tokenizer together from the sections of its file, and looks up its tokens. */
#include "pipeline/text/tokenizer/tokenizer.h"

#include "loaders/os/files.h"
#include "pipeline/text/tokenizer/models/models.h"
#include "pipeline/text/tokenizer/steps/steps.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_FILE_MIB = 128
};

typedef struct {
    const char *type;
    add_model *add;
} model_type;

static const cJSON *enter(file_reader *reader, const cJSON *root, const char *key)
{
    reader->section = key;
    return rn_json_member(root, key);
}

/* The oldest files do not name their model's type. */
static const char *type_of_model(const cJSON *model)
{
    if (rn_json_text(model, "type")) {
        return rn_json_text(model, "type");
    }
    if (rn_json_member(model, "merges")) {
        return "BPE";
    }
    if (rn_json_member(model, "continuing_subword_prefix")) {
        return "WordPiece";
    }
    return cJSON_IsArray(rn_json_member(model, "vocab")) ? "Unigram" : "WordLevel";
}

/* Returns what adds the model's step. */
static add_model *read_vocabulary(file_reader *reader, const cJSON *model,
                                  token_vocabulary *vocabulary)
{
    static const model_type types[] = {
        {"BPE", rn_add_bpe},
        {"Unigram", rn_add_unigram},
        {"WordLevel", rn_add_word_level},
        {"WordPiece", rn_add_word_piece},
        {0},
    };

    const char *name = type_of_model(model);
    const model_type *type = types;
    while (type->type && strcmp(type->type, name) != 0) {
        type++;
    }

    const cJSON *tokens = rn_json_member(model, "vocab");
    bool is_list = type->add == rn_add_unigram;
    if (!type->type) {
        rn_reader_fail(reader, RN_UNSUPPORTED, "the type \"%s\" is not supported", name);
    } else if (is_list ? !cJSON_IsArray(tokens) : !cJSON_IsObject(tokens)) {
        rn_reader_fail(reader, RN_INVALID_MODEL, "\"vocab\" must be %s",
                       is_list ? "a list" : "an object");
    } else {
        rn_read_vocabulary(reader, tokens, vocabulary);
    }
    return type->add;
}

static void read_encoder(file_reader *reader, const cJSON *root, rn_tokenizer *tokenizer)
{
    add_model *add = read_vocabulary(reader, enter(reader, root, "model"), &tokenizer->vocabulary);

    step_list normalizer = {0};
    rn_read_normalizer(reader, enter(reader, root, "normalizer"), &normalizer);
    rn_read_added_tokens(reader, enter(reader, root, "added_tokens"), &tokenizer->vocabulary,
                         &normalizer, &tokenizer->added);

    step_list *encoder = &tokenizer->encoder;
    rn_add_token_picking(reader, encoder, &tokenizer->added, false);
    for (size_t i = 0; i < normalizer.count; i++) {
        rn_steps_add(reader, encoder, normalizer.steps[i], 0);
    }
    rn_add_token_picking(reader, encoder, &tokenizer->added, true);
    rn_read_pre_tokenizer(reader, enter(reader, root, "pre_tokenizer"), encoder);

    if (reader->status == RN_OK) {
        add(reader, enter(reader, root, "model"), &tokenizer->vocabulary, encoder);
    }
}

static rn_status read_sections(const cJSON *root, rn_tokenizer *tokenizer)
{
    if (!cJSON_IsObject(rn_json_member(root, "model"))) {
        return STATUS_FAIL(RN_INVALID_MODEL, "this is not a tokenizer.json: it has no \"model\"");
    }

    const char *version = rn_json_text(root, "version");
    if (version && strcmp(version, "1.0") != 0) {
        return STATUS_FAIL(RN_UNSUPPORTED, "version \"%s\" is not supported, only 1.0", version);
    }

    file_reader reader = {0};
    read_encoder(&reader, root, tokenizer);
    rn_read_post_processor(&reader, enter(&reader, root, "post_processor"), &tokenizer->framing);
    rn_read_truncation(&reader, enter(&reader, root, "truncation"), &tokenizer->framing);
    rn_read_decoder(&reader, enter(&reader, root, "decoder"), &tokenizer->decoder);

    tokenizer->owned = reader.owned;
    return reader.status;
}

static rn_status read_file(const char *path, rn_tokenizer *tokenizer)
{
    cJSON *root = NULL;
    STATUS_TRY(rn_json_read_config(path, MAX_FILE_MIB, &root));

    rn_status status = read_sections(root, tokenizer);
    cJSON_Delete(root);
    return status == RN_OK ? RN_OK : STATUS_FAIL(status, "%s: %s", path, rn_last_error());
}

static rn_status read_file_or_folder(const char *path, rn_tokenizer *tokenizer)
{
    if (rn_path_target(path) != PATH_TO_FOLDER) {
        return read_file(path, tokenizer);
    }

    char *file = NULL;
    if (asprintf(&file, "%s/tokenizer.json", path) < 0) {
        return STATUS_FAIL_MEMORY();
    }
    rn_status status = read_file(file, tokenizer);
    free(file);
    return status;
}

rn_status rn_tokenizer_load(const char *path, rn_tokenizer **tokenizer)
{
    *tokenizer = calloc(1, sizeof **tokenizer);
    if (!*tokenizer) {
        return STATUS_FAIL_MEMORY();
    }

    rn_status status = read_file_or_folder(path, *tokenizer);
    if (status != RN_OK) {
        rn_tokenizer_free(*tokenizer);
        *tokenizer = NULL;
    }
    return status;
}

void rn_tokenizer_free(rn_tokenizer *tokenizer)
{
    if (tokenizer) {
        rn_owned_release(tokenizer->owned);
        free(tokenizer);
    }
}

size_t rn_tokenizer_size(const rn_tokenizer *tokenizer)
{
    return tokenizer->added.id_count;
}

int64_t rn_tokenizer_find(const rn_tokenizer *tokenizer, const char *token)
{
    rn_string spelling = {token, strlen(token)};
    int32_t place = rn_trie_find(&tokenizer->added.by_content, TRIE_ROOT, spelling);
    return place != NO_TOKEN ? tokenizer->added.tokens[place].id
                             : id_of_token(&tokenizer->vocabulary, spelling);
}

rn_string rn_tokenizer_token(const rn_tokenizer *tokenizer, int64_t id)
{
    const added_token *added = added_token_of(tokenizer, id);
    if (added) {
        return added->content;
    }

    const token_vocabulary *vocabulary = &tokenizer->vocabulary;
    return (uint64_t)id < vocabulary->id_count ? vocabulary->spellings[id] : (rn_string){0};
}

bool rn_tokenizer_is_special(const rn_tokenizer *tokenizer, int64_t id)
{
    const added_token *added = added_token_of(tokenizer, id);
    return added && added->is_special;
}
