/* Translates literals, escapes and classes, whose members differ from PCRE2's in small ways. */
#include "pipeline/text/tokenizer/oniguruma_sets.h"

#include "loaders/base/try.h"
#include "pipeline/text/tokenizer/characters.h"
#include "runtime/base/ascii.h"

#include <stdio.h>

/* PCRE2's own \s also has U+180E, which Unicode no longer counts as a space. */
#define SPACE_MEMBERS "\\t-\\r\\x85\\p{Z}"
#define NOT_SPACE_MEMBERS                                                                    \
    "\\x00-\\x08\\x0e-\\x1f!-\\x84\\x86-\\x9f\\xa1-\\x{167f}\\x{1681}-\\x{1fff}"             \
    "\\x{200b}-\\x{2027}\\x{202a}-\\x{202e}\\x{2030}-\\x{205e}\\x{2060}-\\x{2fff}\\x{3001}-" \
    "\\x{10ffff}"

enum {
    MAX_DEPTH = 32,
    MAX_NAME_BYTES = 40,
};

/* The characters of a class. What brackets cannot hold in PCRE2 becomes an alternative to them. */
typedef struct {
    traced_text members;
    traced_text alternatives; /* each has a bar before it */
} character_set;

static bool is_ascii_letter(char byte)
{
    return rn_ascii_lower(byte) >= 'a' && rn_ascii_lower(byte) <= 'z';
}

void rn_parser_refuse(regex_parser *parser, const char *what)
{
    if (parser->status == RN_OK) {
        parser->status = STATUS_FAIL(
            RN_UNSUPPORTED, "%s is not supported, at byte %zu of the regular expression \"%s\"",
            what, parser->position, parser->expression.bytes);
    }
    parser->position = parser->expression.length;
}

bool rn_parser_accept(regex_parser *parser, const char *text)
{
    size_t length = strlen(text);
    bool is_next = strncmp(parser->expression.bytes + parser->position, text, length) == 0;
    parser->position += is_next ? length : 0;
    return is_next;
}

void rn_parser_descend(regex_parser *parser)
{
    if (++parser->depth > MAX_DEPTH) {
        rn_parser_refuse(parser, "such deep nesting");
    }
}

void rn_emit_regex(traced_text *pattern, const char *text)
{
    rn_traced_write(pattern, (rn_string){text, strlen(text)}, (byte_range){0});
}

static character_set empty_set(void)
{
    return (character_set){{.allowance = UINT64_MAX}, {.allowance = UINT64_MAX}};
}

void rn_move_regex(traced_text *target, traced_text *source)
{
    rn_traced_copy(target, rn_traced_view(source));
    target->status = source->status == RN_OK ? target->status : source->status;
    rn_traced_free(source);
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

static void add_members(character_set *set, const char *members, bool is_negated)
{
    traced_text *target = is_negated ? &set->alternatives : &set->members;
    rn_emit_regex(target, is_negated ? "|[^" : "");
    rn_emit_regex(target, members);
    rn_emit_regex(target, is_negated ? "]" : "");
}

static void add_character(character_set *set, int32_t character)
{
    char escape[sizeof "\\x{ffffffff}"];
    snprintf(escape, sizeof escape, "\\x{%x}", (unsigned)character);
    rn_emit_regex(&set->members, escape);
}

/* The names that Oniguruma has both as \p{NAME} and as [:NAME:]. */
static const char *members_of_name(const char *name)
{
    static const char *const names[][2] = {
        {"alnum", "\\p{Alphabetic}\\p{Nd}"},
        {"alpha", "\\p{Alphabetic}"},
        {"ascii", "\\x00-\\x7f"},
        {"blank", "\\t\\p{Zs}"},
        {"cntrl", "\\p{Cc}"},
        {"digit", "\\p{Nd}"},
        {"lower", "\\p{Lowercase}"},
        {"punct", "\\p{P}"},
        {"space", SPACE_MEMBERS},
        {"upper", "\\p{Uppercase}"},
        {"xdigit", "0-9A-Fa-f"},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(name, names[i][0]) == 0) {
            return names[i][1];
        }
    }
    return NULL;
}

/* Reads a name up to `closer`, in lower case and without the separators that do not count. */
static void read_name(regex_parser *parser, const char *closer, char name[MAX_NAME_BYTES])
{
    size_t length = 0;
    while (!is_at_end(parser) && length < MAX_NAME_BYTES - 1 &&
           (is_ascii_letter(peek(parser)) || strchr(" _-", peek(parser)))) {
        if (is_ascii_letter(peek(parser))) {
            name[length++] = (char)rn_ascii_lower(peek(parser));
        }
        parser->position++;
    }
    name[length] = '\0';

    if (length == 0 || !rn_parser_accept(parser, closer)) {
        rn_parser_refuse(parser, "this name of a class");
    } else if (parser->ignores_case) {
        rn_parser_refuse(parser, "a named class that ignores case");
    }
}

static void add_property(regex_parser *parser, character_set *set, bool is_negated)
{
    is_negated ^= rn_parser_accept(parser, "^");
    char name[MAX_NAME_BYTES];
    read_name(parser, "}", name);
    if (members_of_name(name)) {
        add_members(set, members_of_name(name), is_negated);
        return;
    }

    /* Without "sc:", PCRE2 would add the characters that a script shares with others. */
    bool is_category = strlen(name) <= 2 && strcmp(name, "yi") != 0;
    rn_emit_regex(&set->members, is_negated ? "\\P{" : "\\p{");
    rn_emit_regex(&set->members, is_category ? "" : "sc:");
    rn_emit_regex(&set->members, name);
    rn_emit_regex(&set->members, "}");
}

static void add_posix_class(regex_parser *parser, character_set *set)
{
    bool is_negated = rn_parser_accept(parser, "^");
    char name[MAX_NAME_BYTES];
    read_name(parser, ":]", name);
    if (members_of_name(name)) {
        add_members(set, members_of_name(name), is_negated);
    } else {
        rn_parser_refuse(parser, "this name of a class");
    }
}

/* Adds an escape that stands for many characters, if one comes next. */
static bool add_class_escape(regex_parser *parser, character_set *set, const char *word_members)
{
    const struct {
        const char *escape;
        const char *members;
        bool is_negated;
    } escapes[] = {
        {"\\s", SPACE_MEMBERS, false}, {"\\S", NOT_SPACE_MEMBERS, false},
        {"\\d", "\\p{Nd}", false},     {"\\D", "\\P{Nd}", false},
        {"\\w", word_members, false},  {"\\W", word_members, true},
        {"\\h", "0-9A-Fa-f", false},   {"\\H", "0-9A-Fa-f", true},
    };
    for (size_t i = 0; i < sizeof escapes / sizeof *escapes; i++) {
        if (rn_parser_accept(parser, escapes[i].escape)) {
            add_members(set, escapes[i].members, escapes[i].is_negated);
            return true;
        }
    }

    bool is_negated = rn_parser_accept(parser, "\\P{");
    if (is_negated || rn_parser_accept(parser, "\\p{")) {
        add_property(parser, set, is_negated);
        return true;
    }
    return false;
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

static void add_nested_class(regex_parser *parser, character_set *set)
{
    character_set inner = empty_set();
    if (read_class(parser, &inner)) {
        rn_emit_regex(&set->alternatives, "|");
        emit_set(&set->alternatives, &inner, true);
    } else {
        rn_move_regex(&set->members, &inner.members);
        rn_move_regex(&set->alternatives, &inner.alternatives);
    }
}

/* Its first item may be a closing bracket, which then stands for itself. */
static void read_union(regex_parser *parser, character_set *set)
{
    do {
        if (rn_parser_accept(parser, "[:")) {
            add_posix_class(parser, set);
        } else if (rn_parser_accept(parser, "[")) {
            add_nested_class(parser, set);
        } else if (!add_class_escape(parser, set, WORD_MEMBERS)) {
            add_range(parser, set);
        }
    } while (parser->status == RN_OK && !is_at_end_of_union(parser));
}

/* Reads what follows an opening bracket into an empty set, and returns whether that is negated. */
static bool read_class(regex_parser *parser, character_set *set)
{
    rn_parser_descend(parser);
    bool is_negated = rn_parser_accept(parser, "^");
    if (strncmp(parser->expression.bytes + parser->position, "&&", 2) == 0) {
        rn_parser_refuse(parser, "an empty side of &&");
    }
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
    } else if (!add_class_escape(parser, &set, BARE_WORD_MEMBERS)) {
        literal = read_literal(parser);
        add_character(&set, literal);
    }

    if (parser->ignores_case && folds_to_one_character(parser->last_literal, literal)) {
        rn_parser_refuse(parser, "ignoring the case of letters that have a ligature");
    }
    parser->last_literal = literal;
    emit_set(pattern, &set, is_negated);
}
