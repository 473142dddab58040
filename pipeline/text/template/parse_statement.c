/* Parses a template's text and tags into lists of statements. */
#include "pipeline/text/template/parser.h"

static jinja_statement *parse_statements(jinja_parser *parser);

static jinja_statement *new_statement(jinja_parser *parser, jinja_statement_kind kind)
{
    jinja_statement *statement = JINJA_NEW(parser->job, jinja_statement);
    statement->kind = kind;
    statement->line = parser->token.line;
    return statement;
}

static void close_tag(jinja_parser *parser)
{
    if (parser->token.kind != TOKEN_CLOSE) {
        rn_jinja_unexpected(parser, "the end of the tag");
    }
    rn_jinja_advance(parser);
}

/* From the end of the opening tag up to the name of the tag that ends the body. */
static jinja_statement *parse_body(jinja_parser *parser)
{
    rn_jinja_accept(parser, ":");
    close_tag(parser);
    return parse_statements(parser);
}

/* A body that decides whether `break` and `continue` are allowed in it. */
static jinja_statement *parse_body_of(jinja_parser *parser, bool is_loop)
{
    bool was_in_loop = parser->is_in_loop;
    parser->is_in_loop = is_loop;
    jinja_statement *body = parse_body(parser);
    parser->is_in_loop = was_in_loop;
    return body;
}

static jinja_expression *parse_variable(jinja_parser *parser)
{
    jinja_expression *variable = rn_jinja_new_expression(parser, EXPRESSION_VARIABLE, NULL);
    variable->name = rn_jinja_expect_name(parser);
    return variable;
}

/* A variable, an attribute of a namespace, or a tuple of targets in brackets. */
static jinja_expression *parse_target(jinja_parser *parser)
{
    if (rn_jinja_accept(parser, "(")) {
        rn_jinja_enter(parser->job);
        jinja_expression *tuple = rn_jinja_parse_tuple(parser, parse_target);
        rn_jinja_expect(parser, ")");
        rn_jinja_leave(parser->job);
        return tuple;
    }

    jinja_expression *target = parse_variable(parser);
    if (rn_jinja_accept(parser, ".")) {
        target = rn_jinja_new_expression(parser, EXPRESSION_ATTRIBUTE, target);
        target->name = rn_jinja_expect_name(parser);
    }
    return target;
}

static jinja_statement *parse_if(jinja_parser *parser)
{
    jinja_statement *first = NULL;
    jinja_statement **end = &first;
    do {
        *end = new_statement(parser, STATEMENT_IF);
        (*end)->condition = rn_jinja_parse_tuple(parser, rn_jinja_parse_expression);
        (*end)->body = parse_body(parser);
        end = &(*end)->otherwise;
    } while (rn_jinja_accept(parser, "elif"));

    if (rn_jinja_accept(parser, "else")) {
        *end = parse_body(parser);
    }
    rn_jinja_expect(parser, "endif");
    return first;
}

static jinja_statement *parse_for(jinja_parser *parser)
{
    jinja_statement *loop = new_statement(parser, STATEMENT_FOR);
    loop->target = rn_jinja_parse_tuple(parser, parse_target);
    rn_jinja_expect(parser, "in");
    loop->value = rn_jinja_parse_tuple(parser, rn_jinja_parse_unconditional);

    if (rn_jinja_accept(parser, "if")) {
        loop->condition = rn_jinja_parse_expression(parser);
    }
    if (rn_jinja_accept(parser, "recursive")) {
        JINJA_LACK(parser->job, "recursive loops");
    }

    loop->body = parse_body_of(parser, true);
    if (rn_jinja_accept(parser, "else")) {
        loop->otherwise = parse_body(parser);
    }
    rn_jinja_expect(parser, "endfor");
    return loop;
}

/* The filters and the body of a `set` block, which has a target, or of a `filter` block. */
static jinja_statement *parse_capture(jinja_parser *parser, jinja_expression *target)
{
    jinja_statement *capture = new_statement(parser, STATEMENT_CAPTURE);
    capture->target = target;
    capture->value = rn_jinja_new_expression(parser, EXPRESSION_VARIABLE, NULL);
    capture->value->name = jinja_text_of(JINJA_CAPTURED);

    if (target == NULL) {
        capture->value = rn_jinja_parse_filter(parser, capture->value);
    }
    while (rn_jinja_accept(parser, "|")) {
        capture->value = rn_jinja_parse_filter(parser, capture->value);
    }

    capture->body = parse_body(parser);
    rn_jinja_expect(parser, target != NULL ? "endset" : "endfilter");
    return capture;
}

static jinja_statement *parse_filter(jinja_parser *parser)
{
    return parse_capture(parser, NULL);
}

static jinja_statement *parse_set(jinja_parser *parser)
{
    jinja_expression *target = rn_jinja_parse_tuple(parser, parse_target);
    if (!rn_jinja_accept(parser, "=")) {
        return parse_capture(parser, target);
    }

    jinja_statement *set = new_statement(parser, STATEMENT_SET);
    set->target = target;
    set->value = rn_jinja_parse_tuple(parser, rn_jinja_parse_expression);
    return set;
}

static jinja_statement *parse_with(jinja_parser *parser)
{
    jinja_statement *scope = new_statement(parser, STATEMENT_SCOPE);
    scope->target = rn_jinja_new_expression(parser, EXPRESSION_TUPLE, NULL);
    scope->value = rn_jinja_new_expression(parser, EXPRESSION_TUPLE, NULL);

    jinja_expression **target = &scope->target->items;
    jinja_expression **value = &scope->value->items;
    for (bool is_first = true; parser->token.kind != TOKEN_CLOSE; is_first = false) {
        if (!is_first) {
            rn_jinja_expect(parser, ",");
        }
        *target = rn_jinja_parse_tuple(parser, parse_target);
        rn_jinja_expect(parser, "=");
        *value = rn_jinja_parse_expression(parser);

        target = &(*target)->next;
        value = &(*value)->next;
    }

    scope->body = parse_body(parser);
    rn_jinja_expect(parser, "endwith");
    return scope;
}

/* For training, this marks what the assistant says. It renders as its body does. */
static jinja_statement *parse_generation(jinja_parser *parser)
{
    jinja_statement *scope = new_statement(parser, STATEMENT_SCOPE);
    scope->body = parse_body_of(parser, false);
    rn_jinja_expect(parser, "endgeneration");
    return scope;
}

static jinja_statement *parse_macro(jinja_parser *parser)
{
    jinja_statement *macro = new_statement(parser, STATEMENT_MACRO);
    macro->target = parse_variable(parser);
    macro->value = rn_jinja_new_expression(parser, EXPRESSION_TUPLE, NULL);

    rn_jinja_expect(parser, "(");
    for (jinja_expression **end = &macro->value->items;
         rn_jinja_has_item(parser, ")", macro->value->items == NULL); end = &(*end)->next) {
        *end = parse_variable(parser);
        if (rn_jinja_accept(parser, "=")) {
            (*end)->other = rn_jinja_parse_expression(parser);
        }
    }

    macro->body = parse_body_of(parser, false);
    rn_jinja_expect(parser, "endmacro");
    return macro;
}

static jinja_statement *parse_jump(jinja_parser *parser, jinja_statement_kind kind)
{
    if (!parser->is_in_loop) {
        JINJA_MISREAD(parser->job, "\"break\" and \"continue\" belong in a loop");
    }
    return new_statement(parser, kind);
}

static jinja_statement *parse_break(jinja_parser *parser)
{
    return parse_jump(parser, STATEMENT_BREAK);
}

static jinja_statement *parse_continue(jinja_parser *parser)
{
    return parse_jump(parser, STATEMENT_CONTINUE);
}

static jinja_statement *parse_tag(jinja_parser *parser)
{
    static const struct {
        const char *name;
        jinja_statement *(*parse)(jinja_parser *parser);
    } tags[] = {
        {"if", parse_if},         {"for", parse_for},           {"set", parse_set},
        {"macro", parse_macro},   {"with", parse_with},         {"generation", parse_generation},
        {"filter", parse_filter}, {"continue", parse_continue}, {"break", parse_break},
    };

    jinja_text name = rn_jinja_expect_name(parser);
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
        if (jinja_text_is(name, tags[i].name)) {
            return tags[i].parse(parser);
        }
    }
    JINJA_LACK(parser->job, "the tag \"%.*s\"", JINJA_QUOTED(name));
}

static bool ends_a_body(const jinja_token *token)
{
    jinja_text name = token->text;
    return rn_jinja_token_is(token, "elif") || rn_jinja_token_is(token, "else") ||
           (name.length >= strlen("end") && memcmp(name.bytes, "end", strlen("end")) == 0);
}

/* NULL at the end of a body. */
static jinja_statement *parse_statement(jinja_parser *parser)
{
    jinja_token_kind kind = parser->token.kind;
    jinja_text text = parser->token.text;
    rn_jinja_advance(parser);

    if (kind == TOKEN_END || (kind == TOKEN_OPEN_STATEMENT && ends_a_body(&parser->token))) {
        return NULL;
    }

    jinja_statement *statement =
        kind == TOKEN_OPEN_STATEMENT ? parse_tag(parser) : new_statement(parser, STATEMENT_OUTPUT);
    if (kind == TOKEN_TEXT) {
        statement->value = rn_jinja_new_expression(parser, EXPRESSION_CONSTANT, NULL);
        statement->value->value = jinja_string(text);
        return statement;
    }

    if (kind == TOKEN_OPEN_OUTPUT) {
        statement->value = rn_jinja_parse_tuple(parser, rn_jinja_parse_expression);
    }
    close_tag(parser);
    return statement;
}

static jinja_statement *parse_statements(jinja_parser *parser)
{
    rn_jinja_enter(parser->job);
    jinja_statement *first = parse_statement(parser);
    for (jinja_statement *last = first; last != NULL; last = last->next) {
        last->next = parse_statement(parser);
    }
    rn_jinja_leave(parser->job);
    return first;
}

const jinja_statement *rn_jinja_parse(jinja_job *job, jinja_text source)
{
    jinja_parser parser = {.job = job, .lexer = rn_jinja_lexer(job, source)};
    parser.after = rn_jinja_next_token(&parser.lexer);
    rn_jinja_advance(&parser);

    const jinja_statement *statements = parse_statements(&parser);
    if (parser.token.kind != TOKEN_END) {
        JINJA_MISREAD(job, "\"%.*s\" has no block to end", JINJA_QUOTED(parser.token.text));
    }
    job->line = 0;
    return statements;
}
