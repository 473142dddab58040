/* A template as tokens. Comments are dropped, and white space is trimmed as the tags say. */
#ifndef RN_TEMPLATE_LEXER_H
#define RN_TEMPLATE_LEXER_H

#include "pipeline/text/template/value.h"

typedef enum {
    TOKEN_END,
    TOKEN_TEXT,    /* outside the tags */
    TOKEN_NAME,    /* keywords too */
    TOKEN_LITERAL, /* a string or a number */
    TOKEN_SIGN,    /* an operator or a bracket */
    TOKEN_OPEN_OUTPUT,
    TOKEN_OPEN_STATEMENT,
    TOKEN_CLOSE,
} jinja_token_kind;

typedef struct {
    jinja_token_kind kind;
    int line;
    jinja_text text;
    jinja_value value; /* of a literal */
} jinja_token;

typedef struct {
    jinja_job *job;
    const char *start;
    const char *next;
    const char *counted; /* how far lines have been counted */
    int line;
    const char *closing; /* "}}" or "%}" inside a tag, and else NULL */
    size_t open_brackets;
} jinja_lexer;

#define JINJA_MISREAD(job, ...) rn_jinja_fail(job, RN_INVALID_MODEL, __VA_ARGS__)

jinja_lexer rn_jinja_lexer(jinja_job *job, jinja_text source);
jinja_token rn_jinja_next_token(jinja_lexer *lexer);

/* In literal.c. Each reads what begins at `*next`, in a text that a NUL ends, and moves past it. */
jinja_value rn_jinja_read_string(jinja_job *job, const char **next);
jinja_value rn_jinja_read_number(jinja_job *job, const char **next, bool may_be_float);

#endif
