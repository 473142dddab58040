/* Keeps from cJSON the escapes at which it would end a string, and explains what it refuses. */
#include "loaders/data/json_text.h"

#include "loaders/data/failure.h"
#include "pipeline/base/whole_file.h"

#include <ctype.h>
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

static bool fail_at(const char *text, const char *fault)
{
    int length = (int)strcspn(fault, "\r\n");
    return FAIL("line %zu: this is not valid JSON, at \"%.*s\"", rn_text_line_at(text, fault),
                length < QUOTED_BYTES ? length : QUOTED_BYTES, fault);
}

/* cJSON takes a \u that lacks its digits for a NUL too. */
static bool is_bad_escape(const char *text)
{
    TRY(begins_with(text, "\\u"));

    int digits = 0;
    while (digits < ESCAPE_DIGITS && isxdigit((unsigned char)text[strlen("\\u") + digits])) {
        digits++;
    }
    return digits < ESCAPE_DIGITS;
}

static bool hide_nuls(const char *text, char *copy)
{
    for (const char *next = text; *next;) {
        TRY((!is_bad_escape(next) && !begins_with(next, HIDDEN_NUL)) || fail_at(text, next));

        if (begins_with(next, ESCAPED_NUL)) {
            copy = stpcpy(copy, HIDDEN_NUL);
            next += strlen(ESCAPED_NUL);
        } else {
            size_t length = begins_with(next, "\\\\") ? 2 : 1;
            copy = mempcpy(copy, next, length);
            next += length;
        }
    }
    *copy = '\0';
    return true;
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

static bool parse(const char *text, cJSON **tree)
{
    const char *fault = text;
    const bool allows_nothing_after = true;
    *tree = cJSON_ParseWithOpts(text, &fault, allows_nothing_after);
    if (*tree) {
        return true;
    }

    size_t line = rn_text_line_at(text, fault);
    TRY(!is_at_trailing_comma(text, fault) ||
        FAIL("line %zu: JSON allows no comma before a closing bracket", line));
    return *fault ? fail_at(text, fault) : FAIL("line %zu: the JSON ends too early", line);
}

bool json_text_parse(const char *text, cJSON **tree)
{
    *tree = NULL;
    char *copy = malloc(strlen(text) + 1);
    TRY(copy || FAIL_MEMORY());

    bool ok = hide_nuls(text, copy) && parse(copy, tree);
    free(copy);
    return ok;
}

size_t json_text_restore(char *string)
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
