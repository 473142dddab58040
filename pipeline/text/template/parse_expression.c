/* Parses expressions by recursive descent, from what binds most tightly to what binds least. */
#include "pipeline/text/template/parser.h"

typedef enum {
    COMPARISONS,
    SUMS,
    JOINS,
    PRODUCTS,
    POWERS,
    OPERANDS,
} precedence;

static const struct {
    const char *sign;
    precedence level;
    jinja_operator operation;
} operators[] = {
    {"==", COMPARISONS, JINJA_EQUAL},
    {"!=", COMPARISONS, JINJA_NOT_EQUAL},
    {"<", COMPARISONS, JINJA_LESS},
    {"<=", COMPARISONS, JINJA_LESS_OR_EQUAL},
    {">", COMPARISONS, JINJA_GREATER},
    {">=", COMPARISONS, JINJA_GREATER_OR_EQUAL},
    {"in", COMPARISONS, JINJA_IN},
    {"not", COMPARISONS, JINJA_NOT_IN},
    {"+", SUMS, JINJA_ADD},
    {"-", SUMS, JINJA_SUBTRACT},
    {"~", JOINS, JINJA_JOIN},
    {"*", PRODUCTS, JINJA_MULTIPLY},
    {"/", PRODUCTS, JINJA_DIVIDE},
    {"//", PRODUCTS, JINJA_FLOOR_DIVIDE},
    {"%", PRODUCTS, JINJA_MODULO},
    {"**", POWERS, JINJA_POWER},
};

static bool is_at(const jinja_parser *parser, const char *word)
{
    return rn_jinja_token_is(&parser->token, word);
}

static jinja_expression *constant(jinja_parser *parser, jinja_value value)
{
    jinja_expression *expression = rn_jinja_new_expression(parser, EXPRESSION_CONSTANT, NULL);
    expression->value = value;
    return expression;
}

/* Strings that stand side by side are one. */
static jinja_expression *parse_literal(jinja_parser *parser)
{
    jinja_expression *literal = constant(parser, parser->token.value);
    rn_jinja_advance(parser);

    while (literal->value.kind == JINJA_STRING && parser->token.value.kind == JINJA_STRING) {
        rn_jinja_append(parser->job, &literal->value.text, parser->token.value.text);
        rn_jinja_advance(parser);
    }
    return literal;
}

static jinja_expression *parse_name(jinja_parser *parser)
{
    if (rn_jinja_accept(parser, "true") || rn_jinja_accept(parser, "True")) {
        return constant(parser, jinja_bool(true));
    }
    if (rn_jinja_accept(parser, "false") || rn_jinja_accept(parser, "False")) {
        return constant(parser, jinja_bool(false));
    }
    if (rn_jinja_accept(parser, "none") || rn_jinja_accept(parser, "None")) {
        return constant(parser, jinja_none());
    }

    jinja_expression *variable = rn_jinja_new_expression(parser, EXPRESSION_VARIABLE, NULL);
    variable->name = rn_jinja_expect_name(parser);
    return variable;
}

static jinja_expression *parse_collection(jinja_parser *parser, jinja_expression_kind kind)
{
    jinja_expression *collection = rn_jinja_new_expression(parser, kind, NULL);
    jinja_expression **end = &collection->items;

    while (rn_jinja_has_item(parser, kind == EXPRESSION_DICT ? "}" : "]", !collection->items)) {
        *end = rn_jinja_parse_expression(parser);
        end = &(*end)->next;
        if (kind == EXPRESSION_DICT) {
            rn_jinja_expect(parser, ":");
            *end = rn_jinja_parse_expression(parser);
            end = &(*end)->next;
        }
    }
    return collection;
}

static jinja_expression *parse_primary(jinja_parser *parser)
{
    if (parser->token.kind == TOKEN_LITERAL) {
        return parse_literal(parser);
    }
    if (parser->token.kind == TOKEN_NAME) {
        return parse_name(parser);
    }
    if (rn_jinja_accept(parser, "[")) {
        return parse_collection(parser, EXPRESSION_LIST);
    }
    if (rn_jinja_accept(parser, "{")) {
        return parse_collection(parser, EXPRESSION_DICT);
    }
    if (!rn_jinja_accept(parser, "(")) {
        rn_jinja_unexpected(parser, "an expression");
    }

    jinja_expression *inner = is_at(parser, ")")
                                  ? rn_jinja_new_expression(parser, EXPRESSION_TUPLE, NULL)
                                  : rn_jinja_parse_tuple(parser, rn_jinja_parse_expression);
    rn_jinja_expect(parser, ")");
    return inner;
}

/* After the opening bracket. */
static jinja_expression *parse_arguments(jinja_parser *parser, jinja_expression *call)
{
    bool has_keywords = false;
    for (jinja_expression **end = &call->items; rn_jinja_has_item(parser, ")", !call->items);
         end = &(*end)->next) {
        int stars = rn_jinja_accept(parser, "*") ? 1 : rn_jinja_accept(parser, "**") ? 2 : 0;
        jinja_text keyword = jinja_text_of("");
        if (stars == 0 && (has_keywords || rn_jinja_token_is(&parser->after, "="))) {
            has_keywords = true;
            keyword = rn_jinja_expect_name(parser);
            rn_jinja_expect(parser, "=");
        }
        *end = rn_jinja_parse_expression(parser);
        (*end)->keyword = keyword;
        (*end)->stars = stars;
    }
    return call;
}

static jinja_expression *parse_bound(jinja_parser *parser)
{
    bool is_left_out = is_at(parser, ":") || is_at(parser, "]");
    return is_left_out ? constant(parser, jinja_none()) : rn_jinja_parse_expression(parser);
}

/* After the opening bracket. */
static jinja_expression *parse_subscript(jinja_parser *parser, jinja_expression *subject)
{
    jinja_expression *access = rn_jinja_new_expression(parser, EXPRESSION_ITEM, subject);
    access->other = is_at(parser, ":") ? parse_bound(parser) : rn_jinja_parse_expression(parser);

    if (rn_jinja_accept(parser, ":")) {
        jinja_expression *stop = parse_bound(parser);
        stop->next =
            rn_jinja_accept(parser, ":") ? parse_bound(parser) : constant(parser, jinja_none());
        access->kind = EXPRESSION_SLICE;
        access->items = access->other;
        access->items->next = stop;
    }
    rn_jinja_expect(parser, "]");
    return access;
}

static jinja_expression *parse_postfixes(jinja_parser *parser, jinja_expression *subject)
{
    for (;;) {
        if (rn_jinja_accept(parser, "[")) {
            subject = parse_subscript(parser, subject);
        } else if (rn_jinja_accept(parser, "(")) {
            subject = rn_jinja_new_expression(parser, EXPRESSION_CALL, subject);
            parse_arguments(parser, subject);
        } else if (!rn_jinja_accept(parser, ".")) {
            return subject;
        } else if (parser->token.value.kind == JINJA_INTEGER) {
            subject = rn_jinja_new_expression(parser, EXPRESSION_ITEM, subject);
            subject->other = parse_literal(parser);
        } else {
            subject = rn_jinja_new_expression(parser, EXPRESSION_ATTRIBUTE, subject);
            subject->name = rn_jinja_expect_name(parser);
        }
    }
}

jinja_expression *rn_jinja_parse_filter(jinja_parser *parser, jinja_expression *subject)
{
    jinja_expression *filter = rn_jinja_new_expression(parser, EXPRESSION_FILTER, subject);
    filter->name = rn_jinja_expect_name(parser);
    filter->builtin = rn_jinja_find_filter(parser->job, filter->name);
    return rn_jinja_accept(parser, "(") ? parse_arguments(parser, filter) : filter;
}

static jinja_expression *parse_test(jinja_parser *parser, jinja_expression *subject)
{
    bool is_negated = rn_jinja_accept(parser, "not");
    jinja_expression *test = rn_jinja_new_expression(parser, EXPRESSION_TEST, subject);
    test->name = rn_jinja_expect_name(parser);
    test->builtin = rn_jinja_find_test(parser->job, test->name);

    /* One argument needs no brackets. */
    bool is_at_operand = parser->token.kind == TOKEN_NAME || parser->token.kind == TOKEN_LITERAL ||
                         is_at(parser, "[") || is_at(parser, "{");
    if (rn_jinja_accept(parser, "(")) {
        parse_arguments(parser, test);
    } else if (is_at_operand && !is_at(parser, "else") && !is_at(parser, "or") &&
               !is_at(parser, "and")) {
        test->items = parse_postfixes(parser, parse_primary(parser));
    }
    return is_negated ? rn_jinja_new_expression(parser, EXPRESSION_NOT, test) : test;
}

static jinja_expression *parse_signed(jinja_parser *parser)
{
    bool is_negative = is_at(parser, "-");
    if (!rn_jinja_accept(parser, "-") && !rn_jinja_accept(parser, "+")) {
        return parse_postfixes(parser, parse_primary(parser));
    }

    rn_jinja_enter(parser->job);
    jinja_expression *sign = rn_jinja_new_expression(parser, EXPRESSION_SIGN, parse_signed(parser));
    sign->value = jinja_integer(is_negative ? -1 : 1);
    rn_jinja_leave(parser->job);
    return sign;
}

static jinja_expression *parse_operand(jinja_parser *parser)
{
    for (jinja_expression *operand = parse_signed(parser);;) {
        if (rn_jinja_accept(parser, "|")) {
            operand = rn_jinja_parse_filter(parser, operand);
        } else if (rn_jinja_accept(parser, "is")) {
            operand = parse_test(parser, operand);
        } else {
            return operand;
        }
    }
}

static jinja_expression *parse_operations(jinja_parser *parser, precedence level);

/* An operator of this level with its right operand, or NULL if none comes next. */
static jinja_expression *parse_operator(jinja_parser *parser, precedence level)
{
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
        if (operators[i].level == level && rn_jinja_accept(parser, operators[i].sign)) {
            jinja_expression *link = rn_jinja_new_expression(parser, EXPRESSION_OPERATION, NULL);
            link->operation = operators[i].operation;
            if (link->operation == JINJA_NOT_IN) {
                rn_jinja_expect(parser, "in");
            }
            link->other = parse_operations(parser, level + 1);
            return link;
        }
    }
    return NULL;
}

/* Operators of one level make a flat chain, so that a long sum is not a deep tree. */
static jinja_expression *parse_operations(jinja_parser *parser, precedence level)
{
    if (level == OPERANDS) {
        return parse_operand(parser);
    }

    jinja_expression *first = parse_operations(parser, level + 1);
    jinja_expression *link = parse_operator(parser, level);
    if (link == NULL) {
        return first;
    }

    jinja_expression *chain = rn_jinja_new_expression(
        parser, level == COMPARISONS ? EXPRESSION_COMPARISON : EXPRESSION_OPERATION, first);
    for (chain->items = link; link != NULL; link = link->next) {
        link->next = parse_operator(parser, level);
    }
    return chain;
}

static jinja_expression *parse_not(jinja_parser *parser)
{
    rn_jinja_enter(parser->job);
    jinja_expression *expression =
        rn_jinja_accept(parser, "not")
            ? rn_jinja_new_expression(parser, EXPRESSION_NOT, parse_not(parser))
            : parse_operations(parser, COMPARISONS);
    rn_jinja_leave(parser->job);
    return expression;
}

static jinja_expression *parse_and(jinja_parser *parser)
{
    jinja_expression *expression = parse_not(parser);
    while (rn_jinja_accept(parser, "and")) {
        expression = rn_jinja_new_expression(parser, EXPRESSION_AND, expression);
        expression->other = parse_not(parser);
    }
    return expression;
}

jinja_expression *rn_jinja_parse_unconditional(jinja_parser *parser)
{
    jinja_expression *expression = parse_and(parser);
    while (rn_jinja_accept(parser, "or")) {
        expression = rn_jinja_new_expression(parser, EXPRESSION_OR, expression);
        expression->other = parse_and(parser);
    }
    return expression;
}

jinja_expression *rn_jinja_parse_expression(jinja_parser *parser)
{
    rn_jinja_enter(parser->job);
    jinja_expression *expression = rn_jinja_parse_unconditional(parser);
    while (rn_jinja_accept(parser, "if")) {
        expression = rn_jinja_new_expression(parser, EXPRESSION_CONDITIONAL, expression);
        expression->condition = rn_jinja_parse_unconditional(parser);
        expression->other = rn_jinja_accept(parser, "else")
                                ? rn_jinja_parse_expression(parser)
                                : constant(parser, jinja_undefined(jinja_text_of("the else")));
    }
    rn_jinja_leave(parser->job);
    return expression;
}

jinja_expression *rn_jinja_parse_tuple(jinja_parser *parser, jinja_parse_function *parse_item)
{
    jinja_expression *item = parse_item(parser);
    if (!is_at(parser, ",")) {
        return item;
    }

    jinja_expression *tuple = rn_jinja_new_expression(parser, EXPRESSION_TUPLE, NULL);
    tuple->items = item;
    while (rn_jinja_accept(parser, ",") && parser->token.kind != TOKEN_CLOSE &&
           !is_at(parser, ")")) {
        item->next = parse_item(parser);
        item = item->next;
    }
    return tuple;
}
