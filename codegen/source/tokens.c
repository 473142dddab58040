/* Cutting preprocessed C into tokens. */
#include "codegen/source/tokens.h"

#include "runtime/base/integer.h"

#include <string.h>

static const char word_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

rn_spelling rn_spelling_of(const char *text)
{
    return (rn_spelling){text, strlen(text)};
}

bool rn_spellings_match(rn_spelling left, rn_spelling right)
{
    return left.length == right.length && memcmp(left.start, right.start, left.length) == 0;
}

bool rn_spelling_is(rn_spelling spelling, const char *text)
{
    return rn_spellings_match(spelling, rn_spelling_of(text));
}

bool rn_spelling_starts_with(rn_spelling spelling, const char *text)
{
    spelling.length = RN_MIN(spelling.length, strlen(text));
    return rn_spelling_is(spelling, text);
}

bool rn_token_is_among(const rn_token *token, const char *const *words)
{
    while (*words != NULL && !rn_token_is(token, *words)) {
        words++;
    }
    return *words != NULL;
}

static bool is_mark_among(const rn_token *token, const char *marks)
{
    return token->kind == RN_TOKEN_MARK && token->spelling.length == 1 &&
           strchr(marks, token->spelling.start[0]) != NULL;
}

const rn_token *rn_token_skip(const rn_token *token)
{
    int depth = 0;
    do {
        depth += is_mark_among(token, "([{") - is_mark_among(token, ")]}");
        token++;
    } while (depth > 0);
    return token;
}

static const char *end_of_quote(const char *next)
{
    char quote = *next++;
    while (*next != quote) {
        next += *next == '\\' ? 2 : 1;
    }
    return next + 1;
}

/* The sign of an exponent becomes a mark, which does no harm. */
static const char *end_of_number(const char *next)
{
    do {
        next++;
        next += strspn(next, word_characters);
    } while (*next == '.');
    return next;
}

/* A line marker reads `# 12 "ops/conv/conv.c" 2`. */
static const char *read_directive(const char *line, rn_token *token)
{
    const char *end = line + strcspn(line, "\n");
    if (line[1] != ' ') {
        token->kind = RN_TOKEN_PRAGMA;
        token->spelling = (rn_spelling){line, (size_t)(end - line)};
        return end;
    }

    const char *path = strchr(line, '"') + 1;
    path += strncmp(path, "./", 2) == 0 ? 2 : 0;
    token->kind = RN_TOKEN_FILE;
    token->spelling = (rn_spelling){path, strcspn(path, "\"")};
    return end;
}

static const char *read_token(const char *start, rn_token *token)
{
    const char *end = start + (strncmp(start, "->", 2) == 0 ? 2 : *start != '\0');
    token->kind = RN_TOKEN_MARK;

    if (*start == '#') {
        return read_directive(start, token);
    }
    if (*start == '"' || *start == '\'') {
        token->kind = RN_TOKEN_LITERAL;
        end = end_of_quote(start);
    } else if (*start >= '0' && *start <= '9') {
        token->kind = RN_TOKEN_LITERAL;
        end = end_of_number(start);
    } else if (strspn(start, word_characters) > 0) {
        token->kind = RN_TOKEN_WORD;
        end = start + strspn(start, word_characters);
    }

    token->spelling = (rn_spelling){start, (size_t)(end - start)};
    return end;
}

/* Only counts while `tokens` is NULL. A marker that names the same file again is left out. */
static size_t read_all(const char *next, rn_token *tokens)
{
    rn_spelling file = rn_spelling_of("");
    rn_token token = {0};

    for (size_t count = 0;;) {
        for (; *next == ' ' || *next == '\n' || *next == '\r'; next++) {
            token.newlines += *next == '\n';
            token.spaces = *next == ' ' ? token.spaces + 1 : 0;
        }

        next = read_token(next, &token);
        if (token.kind == RN_TOKEN_FILE && rn_spellings_match(token.spelling, file)) {
            token.newlines = 0;
            continue;
        }
        file = token.kind == RN_TOKEN_FILE ? token.spelling : file;

        if (tokens != NULL) {
            tokens[count] = token;
        }
        if (token.kind == RN_TOKEN_MARK && token.spelling.length == 0) {
            return count;
        }
        count++;
        token = (rn_token){0};
    }
}

rn_status rn_tokens_read(const char *text, rn_arena *arena, rn_tokens *tokens)
{
    size_t count = read_all(text, NULL);
    rn_token *list = RN_ARENA_NEW(arena, rn_token, count + 1);
    if (list == NULL) {
        return RN_FAIL_MEMORY();
    }

    read_all(text, list);
    *tokens = (rn_tokens){list, list + count};
    return RN_OK;
}
