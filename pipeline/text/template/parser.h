/* What the parsers of statements and of expressions share. */
#ifndef RN_TEMPLATE_PARSER_H
#define RN_TEMPLATE_PARSER_H

#include "pipeline/text/template/lexer.h"
#include "pipeline/text/template/syntax.h"

typedef struct {
    jinja_job *job;
    jinja_lexer lexer;
    jinja_token token;
    jinja_token after; /* the token that follows it */
    bool is_in_loop;
} jinja_parser;

void rn_jinja_advance(jinja_parser *parser);

/* Whether the token is this name or sign. */
bool rn_jinja_token_is(const jinja_token *token, const char *word);

/* Moves past this name or sign. If it is not there, the first gives false and the second fails. */
bool rn_jinja_accept(jinja_parser *parser, const char *word);
void rn_jinja_expect(jinja_parser *parser, const char *word);

jinja_text rn_jinja_expect_name(jinja_parser *parser);

/* Fails because the token is not what is `expected`. */
_Noreturn void rn_jinja_unexpected(jinja_parser *parser, const char *expected);

/* Steps to the next item of a list in brackets, or else past `closing` and returns false. */
bool rn_jinja_has_item(jinja_parser *parser, const char *closing, bool is_first);

/* `subject` may be NULL. */
jinja_expression *rn_jinja_new_expression(jinja_parser *parser, jinja_expression_kind kind,
                                          jinja_expression *subject);

/* The rest is in parse_expression.c. */
typedef jinja_expression *jinja_parse_function(jinja_parser *parser);

jinja_expression *rn_jinja_parse_expression(jinja_parser *parser);

/* One that leaves an `if` for its caller. */
jinja_expression *rn_jinja_parse_unconditional(jinja_parser *parser);

/* One item, or a tuple without brackets if there is a comma. */
jinja_expression *rn_jinja_parse_tuple(jinja_parser *parser, jinja_parse_function *parse_item);

/* From the filter's name on. */
jinja_expression *rn_jinja_parse_filter(jinja_parser *parser, jinja_expression *subject);

#endif
