/* Reading a shape as people write it. */
#include "compiler/source/shape_text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\n"
#define DIGITS "0123456789"

/* Ends `text` before its last spaces, and returns what follows its first ones. */
static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && strchr(SPACES, text[length - 1]) != NULL) {
        text[--length] = '\0';
    }
    return text + strspn(text, SPACES);
}

static rn_status parse_axis(const char *word, rn_declared_axis *axis)
{
    size_t digits = strspn(word, DIGITS);
    if (digits > 0 && word[digits] == '\0') {
        errno = 0;
        *axis = (rn_declared_axis){strtoll(word, NULL, 10), ""};
        return errno == 0 ? RN_OK : RN_FAIL(RN_LIMIT, "the size %s is too large", word);
    }

    /* A formula would otherwise pass for a name, and bind nothing that it seems to. */
    if (word[0] == '\0' || digits > 0 || strpbrk(word, SPACES "[]()+-*/") != NULL) {
        return RN_FAIL(RN_BAD_INPUT, "\"%s\" is not a size, a symbol or \"?\"", word);
    }
    *axis = (rn_declared_axis){-1, word};
    return RN_OK;
}

rn_status rn_parse_shape_text(const char *text, rn_arena *arena, rn_source_port *port)
{
    char *rest = rn_arena_copy_string(arena, text);
    rn_declared_axis *axes = RN_ARENA_NEW(arena, rn_declared_axis, RN_MAX_RANK);
    if (rest == NULL || axes == NULL) {
        return RN_FAIL_MEMORY();
    }

    rest = trim(rest);
    if (rest[0] == '[' && rest[strlen(rest) - 1] == ']') {
        rest[strlen(rest) - 1] = '\0';
        rest = trim(rest + 1);
    }

    port->axes = axes;
    port->rank = 0;
    for (rest = rest[0] != '\0' ? rest : NULL; rest != NULL; port->rank++) {
        if (port->rank == RN_MAX_RANK) {
            return RN_FAIL(RN_LIMIT, "the shape has more axes than the limit of %d", RN_MAX_RANK);
        }

        char *axis = rest;
        rest = strchr(rest, ',');
        if (rest != NULL) {
            *rest++ = '\0';
        }
        RN_TRY(parse_axis(trim(axis), &axes[port->rank]));
    }
    return RN_OK;
}
