/* Translates what matches one character: literals, and classes with their unions and intersections.
 */
#include "pipeline/text/tokenizer/characters.h"
#include "pipeline/text/tokenizer/regex/parser.h"

#include <stdio.h>

/* The characters of a class. What brackets cannot hold in PCRE2 becomes an alternative to them. */
typedef struct {
    traced_text members;
    traced_text alternatives; /* each has a bar before it */
} character_set;

static character_set empty_set(void)
{
    return (character_set){{.allowance = UINT64_MAX}, {.allowance = UINT64_MAX}};
}

/* Writes a set as one item of a pattern, and frees it. */
static void emit_set(traced_text *pattern, character_set *set, bool is_negated)
{
    bool has_members = set->members.length > 0;
    bool is_simple = set->alternatives.length == 0;
    if (!is_simple) {
        rn_emit_regex(pattern, is_negated ? "(?:(?!" : "(?>");
    }

    rn_emit_regex(pattern, !has_members ? "(?!)" : is_simple && is_negated ? "[^" : "[");
    rn_move_regex(pattern, &set->members);
    rn_emit_regex(pattern, has_members ? "]" : "");
    rn_move_regex(pattern, &set->alternatives);

    if (!is_simple) {
        rn_emit_regex(pattern, is_negated ? ")(?s:.))" : ")");
    }
}

static void add_character(character_set *set, int32_t character)
{
    char escape[sizeof "\\x{ffffffff}"];
    snprintf(escape, sizeof escape, "\\x{%x}", (unsigned)character);
    rn_emit_regex(&set->members, escape);
}

static int32_t read_hex(regex_parser *parser, size_t min_digits, size_t max_digits)
{
    int32_t value = 0;
    size_t count = 0;
    for (; count < max_digits && hex_digit_value(peek(parser)) >= 0; count++) {
        value = value * 16 + hex_digit_value(peek(parser));
        parser->position++;
    }
    if (count < min_digits) {
        rn_parser_refuse(parser, "this escape");
    }
    return value;
}

static int32_t read_escaped(regex_parser *parser)
{
    static const char letters[] = "tnrfvae";
    static const char controls[] = "\t\n\r\f\v\a\x1b";

    if (rn_parser_accept(parser, "u")) {
        return read_hex(parser, 4, 4);
    }
    if (rn_parser_accept(parser, "x")) {
        /* Without braces this is a byte, which past ASCII is only a part of a character. */
        bool has_braces = rn_parser_accept(parser, "{");
        int32_t character = read_hex(parser, 1, has_braces ? 6 : 2);
        if (has_braces ? !rn_parser_accept(parser, "}") : character >= ASCII_END) {
            rn_parser_refuse(parser, "this escape");
        }
        return character;
    }

    const char *letter = memchr(letters, peek(parser), sizeof letters - 1);
    if (is_at_end(parser) ||
        (!letter && (is_ascii_letter(peek(parser)) || is_ascii_digit(peek(parser))))) {
        rn_parser_refuse(parser, "this escape");
        return 0;
    }

    int32_t character = next_character(parser->expression.bytes, &parser->position);
    return letter ? controls[letter - letters] : character;
}

static int32_t read_literal(regex_parser *parser)
{
    if (is_at_end(parser)) {
        rn_parser_refuse(parser, "a bracket that is not closed");
        return 0;
    }

    int32_t character = rn_parser_accept(parser, "\\")
                            ? read_escaped(parser)
                            : next_character(parser->expression.bytes, &parser->position);
    if (parser->ignores_case && character >= ASCII_END && rn_is_word_character(character)) {
        rn_parser_refuse(parser, "ignoring the case of a letter outside ASCII");
    }
    return character;
}

static bool is_at_end_of_union(const regex_parser *parser)
{
    const char *next = parser->expression.bytes + parser->position;
    return *next == ']' || strncmp(next, "&&", 2) == 0;
}

static void add_range(regex_parser *parser, character_set *set)
{
    add_character(set, read_literal(parser));
    if (rn_parser_accept(parser, "-")) {
        if (is_at_end_of_union(parser)) {
            add_character(set, '-');
        } else if (peek(parser) == '[') {
            rn_parser_refuse(parser, "a range that ends in a class");
        } else {
            rn_emit_regex(&set->members, "-");
            add_character(set, read_literal(parser));
        }
    }
}

static bool read_class(regex_parser *parser, character_set *set);

/* Adds `inner`, or all that is not in it, and frees it. */
static void add_set(character_set *set, character_set *inner, bool is_negated)
{
    if (is_negated) {
        rn_emit_regex(&set->alternatives, "|");
        emit_set(&set->alternatives, inner, true);
    } else {
        rn_move_regex(&set->members, &inner->members);
        rn_move_regex(&set->alternatives, &inner->alternatives);
    }
}

/* Its first item may be a closing bracket, which then stands for itself. */
static void read_union(regex_parser *parser, character_set *set)
{
    do {
        if (strncmp(parser->expression.bytes + parser->position, "&&", 2) == 0) {
            rn_parser_refuse(parser, "an empty side of &&");
        }

        character_set item = empty_set();
        bool is_negated = false;
        if (!rn_read_named_class(parser, true, &item.members, &is_negated)) {
            if (rn_parser_accept(parser, "[")) {
                is_negated = read_class(parser, &item);
            } else {
                add_range(parser, &item);
            }
        }
        add_set(set, &item, is_negated);
    } while (parser->status == RN_OK && !is_at_end_of_union(parser));
}

/* Reads what follows an opening bracket into an empty set, and returns whether that is negated. */
static bool read_class(regex_parser *parser, character_set *set)
{
    rn_parser_descend(parser);
    bool is_negated = rn_parser_accept(parser, "^");
    read_union(parser, set);

    while (rn_parser_accept(parser, "&&")) {
        if (is_at_end_of_union(parser)) {
            rn_parser_refuse(parser, "an empty side of &&");
        }
        character_set left = *set;
        character_set right = empty_set();
        read_union(parser, &right);

        *set = empty_set();
        rn_emit_regex(&set->alternatives, "|(?=");
        emit_set(&set->alternatives, &left, false);
        rn_emit_regex(&set->alternatives, ")");
        emit_set(&set->alternatives, &right, false);
    }

    rn_parser_accept(parser, "]");
    parser->depth--;
    return is_negated;
}

/* Oniguruma lets these pairs match a ligature or a sharp s, and PCRE2 does not. */
static bool folds_to_one_character(int32_t first, int32_t second)
{
    first = utf8proc_tolower(first);
    second = utf8proc_tolower(second);
    return (first == 's' && (second == 's' || second == 't')) ||
           (first == 'f' && (second == 'f' || second == 'i' || second == 'l'));
}

void rn_translate_set(regex_parser *parser, traced_text *pattern)
{
    character_set set = empty_set();
    bool is_negated = false;
    int32_t literal = 0;

    if (rn_parser_accept(parser, "[")) {
        is_negated = read_class(parser, &set);
    } else if (!rn_read_named_class(parser, false, &set.members, &is_negated)) {
        literal = read_literal(parser);
        add_character(&set, literal);
    }

    if (parser->ignores_case && folds_to_one_character(parser->last_literal, literal)) {
        rn_parser_refuse(parser, "ignoring the case of letters that have a ligature");
    }
    parser->last_literal = literal;
    emit_set(pattern, &set, is_negated);
}
