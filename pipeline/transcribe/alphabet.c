/* Reads a vocabulary: a vocab.json, a tokenizer.json, or lines of tokens with or without ids. */
#include "pipeline/transcribe/alphabet.h"

#include "loaders/base/json_text.h"
#include "loaders/base/try.h"
#include "loaders/base/whole_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"
#define LINE_ENDS "\r\n"
#define DIGITS "0123456789"

/* What SentencePiece writes for a space. */
#define LOW_BLOCK "\xe2\x96\x81"

enum {
    MAX_FILE_MIB = 64,
    MAX_CLASSES = 1 << 20,
};

typedef struct {
    const char *separator;
    ctc_alphabet *alphabet;
} alphabet_reader;

/* Rewrites a token in place. */
static void spell_out(char *token, const char *separator)
{
    if (strcmp(token, separator) == 0) {
        memcpy(token, " ", sizeof " ");
        return;
    }

    /* SentencePiece spells a character that it lacks in bytes. */
    if (strlen(token) == strlen("<0xNN>") && strncmp(token, "<0x", strlen("<0x")) == 0) {
        token[0] = (char)strtol(token + 1, NULL, 16);
        token[1] = '\0';
        return;
    }

    char *end = token;
    for (const char *rest = token; *rest;) {
        bool is_space = strncmp(rest, LOW_BLOCK, strlen(LOW_BLOCK)) == 0;
        *end++ = (char)(is_space ? ' ' : *rest);
        rest += is_space ? strlen(LOW_BLOCK) : 1;
    }
    *end = '\0';
}

static rn_status make_room(ctc_alphabet *alphabet, size_t id)
{
    if (id < alphabet->count) {
        return RN_OK;
    }

    size_t count = 2 * (id + 1);
    char **spellings = reallocarray(alphabet->spellings, count, sizeof *spellings);
    if (!spellings) {
        return STATUS_FAIL_MEMORY();
    }

    alphabet->spellings = spellings;
    while (alphabet->count < count) {
        spellings[alphabet->count++] = NULL;
    }
    return RN_OK;
}

static rn_status add_token(const alphabet_reader *reader, const char *token, double id)
{
    if (!token || !(id >= 0 && id < MAX_CLASSES && id == floor(id))) {
        return STATUS_FAIL(RN_INVALID_MODEL, "the token \"%s\" needs an id from 0 to %d",
                           token ? token : "", MAX_CLASSES - 1);
    }
    STATUS_TRY(make_room(reader->alphabet, (size_t)id));

    char **spelling = &reader->alphabet->spellings[(size_t)id];
    if (*spelling) {
        return STATUS_FAIL(RN_INVALID_MODEL, "two tokens have the id %zu", (size_t)id);
    }

    *spelling = strdup(token);
    if (!*spelling) {
        return STATUS_FAIL_MEMORY();
    }
    spell_out(*spelling, reader->separator);
    return RN_OK;
}

/* A mapping from tokens to ids, a list of tokens, or a Unigram model's list of pairs. */
static rn_status read_tree(const alphabet_reader *reader, const cJSON *tree)
{
    const cJSON *nested = rn_json_member(rn_json_member(tree, "model"), "vocab");
    const cJSON *tokens = nested ? nested : tree;

    double position = 0;
    for (const cJSON *item = tokens->child; item; item = item->next) {
        const cJSON *listed = cJSON_IsArray(item) ? item->child : item;
        STATUS_TRY(cJSON_IsObject(tokens)
                       ? add_token(reader, item->string, cJSON_GetNumberValue(item))
                       : add_token(reader, cJSON_GetStringValue(listed), position++));
    }
    return RN_OK;
}

/* Where the id of "TOKEN ID" starts, or NULL. Blanks may follow it. */
static char *find_id(char *line)
{
    char *end = line + strlen(line);
    while (end > line && strchr(BLANKS, end[-1])) {
        end--;
    }

    char *id = end;
    while (id > line && strchr(DIGITS, id[-1])) {
        id--;
    }
    return id < end && id > line && strchr(BLANKS, id[-1]) ? id : NULL;
}

/* A token may be a space, but otherwise has no blanks after it. */
static rn_status read_line(const alphabet_reader *reader, char *line, size_t position)
{
    const char *id = find_id(line);
    double number = id ? (double)strtoull(id, NULL, 10) : (double)position;

    size_t length = id ? (size_t)(id - line) : strlen(line);
    while (length > 1 && strchr(BLANKS, line[length - 1])) {
        length--;
    }
    line[length] = '\0';
    return add_token(reader, line, number);
}

static rn_status read_lines(const alphabet_reader *reader, char *text)
{
    for (size_t position = 0; *text; position++) {
        char *line = text;
        char *end = line + strcspn(line, LINE_ENDS);
        text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');

        *end = '\0';
        STATUS_TRY(*line ? read_line(reader, line, position) : RN_OK);
    }
    return RN_OK;
}

rn_status rn_alphabet_read(const rn_transcribe_section *section, ctc_alphabet *alphabet)
{
    const alphabet_reader reader = {section->separator, alphabet};
    const char *path = section->vocabulary;
    const char *extension = strrchr(path, '.');
    bool is_json = extension && strcasecmp(extension, ".json") == 0;

    cJSON *tree = NULL;
    char *text = NULL;
    rn_status status = is_json ? rn_json_read_config(path, MAX_FILE_MIB, &tree)
                               : rn_read_text_file(path, MAX_FILE_MIB, &text);
    if (status == RN_OK) {
        status = is_json ? read_tree(&reader, tree) : read_lines(&reader, text);
        if (status == RN_OK && alphabet->count == 0) {
            status = STATUS_FAIL(RN_INVALID_MODEL, "it holds no tokens");
        }
        status = rn_concerning("vocabulary", path, status);
    }

    cJSON_Delete(tree);
    free(text);
    return status;
}

void rn_alphabet_release(ctc_alphabet *alphabet)
{
    for (size_t i = 0; i < alphabet->count; i++) {
        free(alphabet->spellings[i]);
    }
    free(alphabet->spellings);
}
