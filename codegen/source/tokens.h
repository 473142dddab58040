/* The tokens of C that has been through the preprocessor. They point into its text. */
#ifndef RN_SOURCE_TOKENS_H
#define RN_SOURCE_TOKENS_H

#include "runtime/base/arena.h"

#include <stdint.h>

typedef struct {
    const char *start;
    size_t length;
} rn_spelling;

typedef enum {
    RN_TOKEN_WORD, /* a keyword or an identifier */
    RN_TOKEN_MARK, /* one character of punctuation, or an arrow */
    RN_TOKEN_LITERAL,
    RN_TOKEN_PRAGMA, /* a whole line */
    RN_TOKEN_FILE,   /* no C: what follows is from the file of this name */
} rn_token_kind;

typedef struct {
    rn_spelling spelling;
    rn_token_kind kind;

    /* The blanks before it, which are its indent if it starts a line. */
    uint16_t newlines;
    uint16_t spaces;
} rn_token;

/* From `first` up to `end`. */
typedef struct {
    const rn_token *first;
    const rn_token *end;
} rn_tokens;

/* `text` has no comments. The last token is an empty mark, which lies past `end`. */
RN_MUST_CHECK rn_status rn_tokens_read(const char *text, rn_arena *arena, rn_tokens *tokens);

rn_spelling rn_spelling_of(const char *text);
bool rn_spelling_is(rn_spelling spelling, const char *text);
bool rn_spelling_starts_with(rn_spelling spelling, const char *text);
bool rn_spellings_match(rn_spelling left, rn_spelling right);

static inline bool rn_token_is(const rn_token *token, const char *text)
{
    return rn_spelling_is(token->spelling, text);
}

/* `words` ends in NULL. */
bool rn_token_is_among(const rn_token *token, const char *const *words);

/* The next token, or the one after the partner of an opening bracket of any kind. */
const rn_token *rn_token_skip(const rn_token *token);

#endif
