/* The parts of an Oniguruma expression that match one character. */
#ifndef RN_TOKENIZER_ONIGURUMA_SETS_H
#define RN_TOKENIZER_ONIGURUMA_SETS_H

#include "pipeline/text/tokenizer/traced_text.h"

/* Outside brackets, Oniguruma also takes Latin-1's superscripts and fractions for parts of words.
 */
#define ALPHABETIC_SYMBOLS \
    "\\x{24b6}-\\x{24e9}\\x{1f130}-\\x{1f149}\\x{1f150}-\\x{1f169}\\x{1f170}-\\x{1f189}"
#define WORD_MEMBERS "\\p{L}\\p{M}\\p{Nd}\\p{Nl}\\p{Pc}" ALPHABETIC_SYMBOLS
#define BARE_WORD_MEMBERS WORD_MEMBERS "\\xb2\\xb3\\xb9\\xbc-\\xbe"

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

/* Translates a literal, an escape such as \s or \p{L}, or a class in brackets. */
void rn_translate_set(regex_parser *parser, traced_text *pattern);

#endif
