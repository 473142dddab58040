/* Moves through a template's tokens. */
#include "pipeline/text/template/parser.h"

void rn_jinja_advance(jinja_parser *parser)
{
    parser->token = parser->after;
    parser->after = rn_jinja_next_token(&parser->lexer);
    parser->job->line = parser->token.line;
}

bool rn_jinja_token_is(const jinja_token *token, const char *word)
{
    return (token->kind == TOKEN_NAME || token->kind == TOKEN_SIGN) &&
           jinja_text_is(token->text, word);
}

bool rn_jinja_accept(jinja_parser *parser, const char *word)
{
    bool is_there = rn_jinja_token_is(&parser->token, word);
    if (is_there) {
        rn_jinja_advance(parser);
    }
    return is_there;
}

void rn_jinja_unexpected(jinja_parser *parser, const char *expected)
{
    if (parser->token.kind == TOKEN_END) {
        JINJA_MISREAD(parser->job, "the template ends where %s should come", expected);
    }
    JINJA_MISREAD(parser->job, "\"%.*s\" stands where %s should", JINJA_QUOTED(parser->token.text),
                  expected);
}

void rn_jinja_expect(jinja_parser *parser, const char *word)
{
    if (!rn_jinja_accept(parser, word)) {
        jinja_text quoted = jinja_text_of("");
        rn_jinja_append_format(parser->job, &quoted, "\"%s\"", word);
        rn_jinja_unexpected(parser, rn_jinja_terminated(parser->job, quoted));
    }
}

jinja_text rn_jinja_expect_name(jinja_parser *parser)
{
    if (parser->token.kind != TOKEN_NAME) {
        rn_jinja_unexpected(parser, "a name");
    }

    jinja_text name = parser->token.text;
    rn_jinja_advance(parser);
    return name;
}

bool rn_jinja_has_item(jinja_parser *parser, const char *closing, bool is_first)
{
    if (!is_first && !rn_jinja_accept(parser, ",")) {
        rn_jinja_expect(parser, closing);
        return false;
    }
    return !rn_jinja_accept(parser, closing);
}

jinja_expression *rn_jinja_new_expression(jinja_parser *parser, jinja_expression_kind kind,
                                          jinja_expression *subject)
{
    jinja_expression *expression = JINJA_NEW(parser->job, jinja_expression);
    expression->kind = kind;
    expression->line = parser->token.line;
    expression->subject = subject;
    return expression;
}
