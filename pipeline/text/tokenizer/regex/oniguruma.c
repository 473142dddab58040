/* Translates the structure of an expression: alternatives, groups, repeats and anchors. */
#include "pipeline/text/tokenizer/regex/oniguruma.h"

#include "loaders/base/try.h"
#include "pipeline/text/tokenizer/regex/parser.h"

#include <stdio.h>
#include <string.h>

#define CALLOUT "(?C)"

enum {
    MAX_REPEATS = 1000
};

/* One repeat, in PCRE2's syntax. */
typedef struct {
    char text[sizeof "{-2147483648,-2147483648}?"];
} repeat;

static void translate_alternatives(regex_parser *parser, traced_text *pattern);

/* -1 if no digit comes next. */
static int read_number(regex_parser *parser)
{
    int number = -1;
    while (is_ascii_digit(peek(parser))) {
        number = (number < 0 ? 0 : number * 10) + peek(parser) - '0';
        parser->position++;
        if (number > MAX_REPEATS) {
            rn_parser_refuse(parser, "so large a count");
        }
    }
    return number;
}

/*
 * A brace that starts no count stands for itself. Unlike in PCRE2, {,n} is a count, and a plus
 * after any count is a further repeat, as is a question mark after {n}.
 */
static bool read_count(regex_parser *parser, repeat *found)
{
    regex_parser ahead = *parser;
    if (!rn_parser_accept(&ahead, "{")) {
        return false;
    }

    int min = read_number(&ahead);
    bool is_range = rn_parser_accept(&ahead, ",");
    int max = is_range ? read_number(&ahead) : min;
    if (ahead.status == RN_OK && ((min < 0 && max < 0) || !rn_parser_accept(&ahead, "}"))) {
        return false;
    }

    *parser = ahead;
    const char *laziness = is_range && rn_parser_accept(parser, "?") ? "?" : "";
    if (max < 0) {
        snprintf(found->text, sizeof found->text, "{%d,}%s", min, laziness);
    } else {
        snprintf(found->text, sizeof found->text, "{%d,%d}%s", min < 0 ? 0 : min, max, laziness);
    }
    return true;
}

static bool read_repeat(regex_parser *parser, repeat *found)
{
    static const char *const repeats[] = {"??", "?+", "?", "*?", "*+", "*", "+?", "++", "+"};
    for (size_t i = 0; i < sizeof repeats / sizeof *repeats; i++) {
        if (rn_parser_accept(parser, repeats[i])) {
            snprintf(found->text, sizeof found->text, "%s", repeats[i]);
            return true;
        }
    }
    return read_count(parser, found);
}

/* Returns whether the options have a group of their own, or else last until the outer one ends. */
static bool translate_options(regex_parser *parser, traced_text *pattern)
{
    rn_emit_regex(pattern, "(?");
    for (bool is_on = true;;) {
        if (rn_parser_accept(parser, "i")) {
            rn_emit_regex(pattern, "i");
            parser->ignores_case = is_on;
        } else if (rn_parser_accept(parser, "m")) {
            /* In Oniguruma it lets a dot match a newline. */
            rn_emit_regex(pattern, "s");
        } else if (is_on && rn_parser_accept(parser, "-")) {
            rn_emit_regex(pattern, "-");
            is_on = false;
        } else {
            break;
        }
    }
    rn_emit_regex(pattern, ":");

    bool has_group = rn_parser_accept(parser, ":");
    if (!has_group && !rn_parser_accept(parser, ")")) {
        rn_parser_refuse(parser, "this kind of group");
    }
    return has_group;
}

/* Returns whether a parenthesis must close the group. */
static bool open_group(regex_parser *parser, traced_text *pattern)
{
    static const char *const openers[] = {"(?=", "(?!", "(?<=", "(?<!", "(?>"};
    for (size_t i = 0; i < sizeof openers / sizeof *openers; i++) {
        if (rn_parser_accept(parser, openers[i])) {
            rn_emit_regex(pattern, openers[i]);
            return true;
        }
    }
    if (rn_parser_accept(parser, "(?")) {
        return translate_options(parser, pattern);
    }

    rn_parser_accept(parser, "(");
    rn_emit_regex(pattern, "(?:");
    return true;
}

static void translate_group(regex_parser *parser, traced_text *pattern)
{
    bool ignored_case = parser->ignores_case;
    bool needs_closing = open_group(parser, pattern);

    rn_parser_descend(parser);
    translate_alternatives(parser, pattern);
    parser->depth--;

    if (needs_closing && !rn_parser_accept(parser, ")")) {
        rn_parser_refuse(parser, "a group that is not closed");
    }
    rn_emit_regex(pattern, ")");
    parser->ignores_case = ignored_case;
}

/* Translates another expression in the place of what has just been read. */
static void translate_instead(const char *expression, traced_text *pattern)
{
    regex_parser parser = {.expression = {expression, strlen(expression)}};
    rn_emit_regex(pattern, "(?>");
    translate_alternatives(&parser, pattern);
    rn_emit_regex(pattern, ")");
}

static void translate_atom(regex_parser *parser, traced_text *pattern)
{
    static const char *const alike[] = {".", "^", "$", "\\A", "\\Z", "\\z"};
    for (size_t i = 0; i < sizeof alike / sizeof *alike; i++) {
        if (rn_parser_accept(parser, alike[i])) {
            rn_emit_regex(pattern, alike[i]);
            return;
        }
    }

    repeat stray;
    if (rn_parser_accept(parser, "\\b")) {
        translate_instead("(?<=\\w)(?!\\w)|(?<!\\w)(?=\\w)", pattern);
    } else if (rn_parser_accept(parser, "\\B")) {
        translate_instead("(?<=\\w)(?=\\w)|(?<!\\w)(?!\\w)", pattern);
    } else if (read_repeat(parser, &stray)) {
        rn_parser_refuse(parser, "a repeat of nothing");
    } else if (peek(parser) == '(') {
        translate_group(parser, pattern);
    } else {
        rn_translate_set(parser, pattern);
    }
}

/* An atom and its repeats, of which a second one needs a group around the first. */
static void translate_item(regex_parser *parser, traced_text *pattern)
{
    bool is_group = peek(parser) == '(';
    traced_text atom = {.allowance = UINT64_MAX};
    translate_atom(parser, &atom);

    repeat first = {""};
    repeat second = {""};
    bool is_repeated = read_repeat(parser, &first);
    bool is_repeated_twice = is_repeated && read_repeat(parser, &second);

    rn_emit_regex(pattern, is_repeated_twice ? "(?:" : "");
    rn_move_regex(pattern, &atom);
    rn_emit_regex(pattern, first.text);
    rn_emit_regex(pattern, is_repeated_twice ? CALLOUT ")" : "");
    rn_emit_regex(pattern, second.text);
    rn_emit_regex(pattern, is_group || is_repeated ? CALLOUT : "");
}

static void translate_alternatives(regex_parser *parser, traced_text *pattern)
{
    while (!is_at_end(parser) && peek(parser) != ')') {
        if (rn_parser_accept(parser, "|")) {
            rn_emit_regex(pattern, "|");
            parser->last_literal = 0;
        } else {
            translate_item(parser, pattern);
        }
    }
}

rn_status rn_translate_oniguruma(rn_string expression, traced_text *pattern)
{
    regex_parser parser = {.expression = expression};

    /* Only a line feed ends a line, however PCRE2 was built. */
    rn_emit_regex(pattern, "(*LF)");
    translate_alternatives(&parser, pattern);
    if (!is_at_end(&parser)) {
        rn_parser_refuse(&parser, "a parenthesis that closes nothing");
    }

    STATUS_TRY(parser.status);
    return rn_traced_check(pattern);
}
