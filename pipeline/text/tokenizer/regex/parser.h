/* What the files that translate an Oniguruma expression share. */
#ifndef RN_TOKENIZER_REGEX_PARSER_H
#define RN_TOKENIZER_REGEX_PARSER_H

#include "pipeline/text/tokenizer/traced_text.h"
#include "runtime/base/ascii.h"

typedef struct {
    rn_string expression;
    size_t position;
    size_t depth;
    bool ignores_case;
    int32_t last_literal; /* or 0 */
    rn_status status;
} regex_parser;

/* Keeps the first failure, and moves to the end so that every loop stops. */
void rn_parser_refuse(regex_parser *parser, const char *what);

/* Moves past `text` if that comes next. */
bool rn_parser_accept(regex_parser *parser, const char *text);

static inline bool is_at_end(const regex_parser *parser)
{
    return parser->position == parser->expression.length;
}

static inline bool is_ascii_letter(char byte)
{
    return rn_ascii_lower(byte) >= 'a' && rn_ascii_lower(byte) <= 'z';
}

static inline bool is_ascii_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* NUL at the end. */
static inline char peek(const regex_parser *parser)
{
    return parser->expression.bytes[parser->position];
}

/* Counts one more level of groups or brackets. The caller takes it off `depth` again. */
void rn_parser_descend(regex_parser *parser);

void rn_emit_regex(traced_text *pattern, const char *text);

/* Appends `source`, and frees it. */
void rn_move_regex(traced_text *target, traced_text *source);

/*
 * Reads a class that has a name, such as \s, \p{L} or in brackets [:alpha:], if one comes next.
 * It appends the members as PCRE2's brackets take them, and says whether all others are meant.
 */
bool rn_read_named_class(regex_parser *parser, bool is_in_brackets, traced_text *members,
                         bool *is_negated);

/* Translates a literal, an escape such as \s or \p{L}, or a class in brackets. */
void rn_translate_set(regex_parser *parser, traced_text *pattern);

#endif
