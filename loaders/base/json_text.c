/* Keeps from cJSON the escapes at which it would end a string, and explains what it refuses. */
#include "loaders/base/json_text.h"

#include "loaders/base/try.h"
#include "loaders/base/whole_file.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define ESCAPED_NUL "\\u0000"
#define HIDDEN_NUL "\xc0\x80"

enum {
    ESCAPE_DIGITS = 4,
    QUOTED_BYTES = 20,
};

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* `first_line` is the number of the line that the text starts on, here and below. */
static size_t line_of(const char *text, size_t first_line, const char *position)
{
    return first_line - 1 + rn_text_line_at(text, position);
}

static rn_status fail_at(size_t line, const char *fault)
{
    int length = (int)strcspn(fault, "\r\n");
    return STATUS_REFUSE("line %zu: this is not valid JSON, at \"%.*s\"", line,
                         length < QUOTED_BYTES ? length : QUOTED_BYTES, fault);
}

/* cJSON takes a \u that lacks its digits for a NUL too. */
static bool is_bad_escape(const char *text)
{
    if (!begins_with(text, "\\u")) {
        return false;
    }

    int digits = 0;
    while (digits < ESCAPE_DIGITS && isxdigit((unsigned char)text[strlen("\\u") + digits])) {
        digits++;
    }
    return digits < ESCAPE_DIGITS;
}

/* `copy` has room for the text, since hiding a NUL only shortens it. */
static rn_status hide_nuls(const char *text, size_t first_line, char *copy)
{
    for (const char *next = text;;) {
        size_t plain = strcspn(next, "\\\xc0");
        copy = mempcpy(copy, next, plain);
        next += plain;
        if (*next == '\0') {
            *copy = '\0';
            return RN_OK;
        }

        if (is_bad_escape(next) || begins_with(next, HIDDEN_NUL)) {
            return fail_at(line_of(text, first_line, next), next);
        }
        if (begins_with(next, ESCAPED_NUL)) {
            copy = stpcpy(copy, HIDDEN_NUL);
            next += strlen(ESCAPED_NUL);
        } else {
            size_t length = begins_with(next, "\\\\") ? 2 : 1;
            copy = mempcpy(copy, next, length);
            next += length;
        }
    }
}

/* cJSON stops at the bracket of such an array, and just past that of an object. */
static bool is_at_trailing_comma(const char *text, const char *fault)
{
    const char *bracket = fault > text && fault[-1] == '}' ? fault - 1 : fault;
    const char *before = bracket;
    while (before > text && isspace((unsigned char)before[-1])) {
        before--;
    }
    return (*bracket == ']' || *bracket == '}') && before > text && before[-1] == ',';
}

static rn_status parse(const char *text, size_t first_line, cJSON **tree)
{
    const char *fault = text;
    const bool allows_nothing_after = true;
    *tree = cJSON_ParseWithOpts(text, &fault, allows_nothing_after);
    if (*tree) {
        return RN_OK;
    }

    size_t line = line_of(text, first_line, fault);
    if (is_at_trailing_comma(text, fault)) {
        return STATUS_REFUSE("line %zu: JSON allows no comma before a closing bracket", line);
    }
    return *fault ? fail_at(line, fault) : STATUS_REFUSE("line %zu: the JSON ends too early", line);
}

static rn_status parse_from(const char *text, size_t first_line, cJSON **tree)
{
    *tree = NULL;
    char *copy = malloc(strlen(text) + 1);
    if (!copy) {
        return STATUS_FAIL_MEMORY();
    }

    rn_status status = hide_nuls(text, first_line, copy);
    if (status == RN_OK) {
        status = parse(copy, first_line, tree);
    }
    free(copy);
    return status;
}

rn_status rn_json_parse(const char *text, cJSON **tree)
{
    return parse_from(text, 1, tree);
}

/* With its quotes, or up to the end of a text that leaves it open. */
static size_t string_length(const char *quote)
{
    const char *next = quote + 1;
    while (*next != '\0' && *next != '"') {
        next += next[0] == '\\' && next[1] != '\0' ? 2 : 1;
    }
    return (size_t)(next - quote) + (*next == '"');
}

const char *rn_json_next_number(const char **text, size_t *length)
{
    const char *next = *text;
    while (*next != '\0' && *next != '-' && !isdigit((unsigned char)*next)) {
        next += *next == '"' ? string_length(next) : 1;
    }

    *length = strspn(next, "0123456789+-.eE");
    *text = next + *length;
    return next;
}

/* Each stand-in is as long as its word. NaN has no shorter one, so it takes the space before it. */
static void replace_python_numbers(char *text)
{
    static const char words[][2][sizeof "Infinity"] = {{"Infinity", "1e999999"}, {" NaN", "null"}};

    for (char *next = text; *next != '\0'; next += *next == '"' ? string_length(next) : 1) {
        for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
            if (*next == words[i][0][0] && begins_with(next, words[i][0])) {
                memcpy(next, words[i][1], strlen(words[i][1]));
            }
        }
    }
}

rn_status rn_json_parse_python(char *text, size_t first_line, cJSON **tree)
{
    replace_python_numbers(text);
    return parse_from(text, first_line, tree);
}

static rn_status parse_config(const char *path, char *text, cJSON **tree)
{
    rn_status status = rn_json_parse_python(text, 1, tree);
    return status == RN_BAD_INPUT ? STATUS_FAIL(status, "%s: %s", path, rn_last_error()) : status;
}

rn_status rn_json_read_config(const char *path, size_t limit_mib, cJSON **tree)
{
    *tree = NULL;

    char *text = NULL;
    rn_status status = rn_read_text_file(path, limit_mib, &text);
    if (status == RN_OK) {
        status = parse_config(path, text, tree);
    }
    free(text);
    return status == RN_BAD_INPUT ? RN_INVALID_MODEL : status;
}

const cJSON *rn_json_member(const cJSON *object, const char *key)
{
    const cJSON *member = cJSON_GetObjectItemCaseSensitive(object, key);
    return cJSON_IsNull(member) ? NULL : member;
}

const char *rn_json_text(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(rn_json_member(object, key));
}

size_t rn_json_restore(char *string)
{
    size_t length = 0;
    for (const char *next = string; *next; length++) {
        if (begins_with(next, HIDDEN_NUL)) {
            string[length] = '\0';
            next += strlen(HIDDEN_NUL);
        } else {
            string[length] = *next++;
        }
    }
    return length;
}
