/* Spells out the classes that have names, whose members differ from PCRE2's in small ways. */
#include "pipeline/text/tokenizer/regex/parser.h"
#include "pipeline/text/tokenizer/unicode_versions.h"

#include <stdio.h>
#include <string.h>

/* PCRE2's own \s also has U+180E, which Unicode no longer counts as a space. */
#define SPACE_MEMBERS "\\t-\\r\\x85\\p{Z}"
#define NOT_SPACE_MEMBERS                                                                    \
    "\\x00-\\x08\\x0e-\\x1f!-\\x84\\x86-\\x9f\\xa1-\\x{167f}\\x{1681}-\\x{1fff}"             \
    "\\x{200b}-\\x{2027}\\x{202a}-\\x{202e}\\x{2030}-\\x{205e}\\x{2060}-\\x{2fff}\\x{3001}-" \
    "\\x{10ffff}"

#define WORD_MEMBERS                                                                           \
    "\\p{L}\\p{M}\\p{Nd}\\p{Nl}\\p{Pc}\\x{24b6}-\\x{24e9}\\x{1f130}-\\x{1f149}\\x{1f150}-\\x{" \
    "1f169}\\x{1f170}-\\x{1f189}"

/* Outside brackets, Oniguruma also takes Latin-1's superscripts and fractions for parts of words.
 */
#define BARE_WORD_MEMBERS WORD_MEMBERS "\\xb2\\xb3\\xb9\\xbc-\\xbe"

#define HEX_MEMBERS "0-9A-Fa-f"

enum {
    MAX_NAME_BYTES = 40
};

static bool has_category(const char *members, const char *category)
{
    char major[] = {'\\', 'p', '{', category[0], '}', '\0'};
    char minor[] = {'\\', 'p', '{', category[0], category[1], '}', '\0'};
    return strstr(members, major) || strstr(members, minor);
}

/* With each category among the members go those of its characters that PCRE2 may not know yet. */
static void emit_members(traced_text *target, const char *members)
{
    rn_emit_regex(target, members);
    for (size_t i = 0; i < rn_added_character_count; i++) {
        const added_characters *added = &rn_added_characters[i];
        if (added->version == UNICODE_FOR_REGEXES && has_category(members, added->category)) {
            char range[sizeof "\\x{ffffffff}-\\x{ffffffff}"];
            snprintf(range, sizeof range, "\\x{%x}-\\x{%x}", (unsigned)added->first,
                     (unsigned)added->last);
            rn_emit_regex(target, range);
        }
    }
}

/* The names that Oniguruma has both as \p{NAME} and as [:NAME:]. */
static const char *members_of_name(const char *name)
{
    static const char *const names[][2] = {
        {"alnum", "\\p{Alphabetic}\\p{L}\\p{Nd}"},
        {"alpha", "\\p{Alphabetic}\\p{L}"},
        {"ascii", "\\x00-\\x7f"},
        {"blank", "\\t\\p{Zs}"},
        {"cntrl", "\\p{Cc}"},
        {"digit", "\\p{Nd}"},
        {"lower", "\\p{Lowercase}\\p{Ll}"},
        {"punct", "\\p{P}"},
        {"space", SPACE_MEMBERS},
        {"upper", "\\p{Uppercase}\\p{Lu}"},
        {"xdigit", HEX_MEMBERS},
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

static void read_property(regex_parser *parser, traced_text *members)
{
    char name[MAX_NAME_BYTES] = "";
    read_name(parser, "}", name);
    if (members_of_name(name)) {
        emit_members(members, members_of_name(name));
        return;
    }

    /* Without "sc:", PCRE2 would add the characters that a script shares with others. */
    bool is_category = strlen(name) <= 2 && strcmp(name, "yi") != 0;
    char property[MAX_NAME_BYTES + sizeof "\\p{sc:}"];
    snprintf(property, sizeof property, "\\p{%s%c%s}",
             is_category ? "" : "sc:", name[0] - 'a' + 'A', name + 1);
    emit_members(members, property);

    /* Of the scripts, only this one has gained characters by the thousand since Unicode 14. */
    if (strcmp(name, "han") == 0) {
        rn_emit_regex(members, "\\x{2b739}\\x{2ebf0}-\\x{2ee5d}\\x{31350}-\\x{323af}");
    }
}

static void read_posix_class(regex_parser *parser, traced_text *members)
{
    char name[MAX_NAME_BYTES];
    read_name(parser, ":]", name);
    if (!members_of_name(name)) {
        rn_parser_refuse(parser, "this name of a class");
        return;
    }
    emit_members(members, strcmp(name, "punct") == 0 ? "\\p{P}\\p{S}" : members_of_name(name));
}

bool rn_read_named_class(regex_parser *parser, bool is_in_brackets, traced_text *members,
                         bool *is_negated)
{
    const char *word_members = is_in_brackets ? WORD_MEMBERS : BARE_WORD_MEMBERS;
    const struct {
        const char *escape;
        const char *members;
        bool is_negated;
    } escapes[] = {
        {"\\s", SPACE_MEMBERS, false}, {"\\S", NOT_SPACE_MEMBERS, false},
        {"\\d", "\\p{Nd}", false},     {"\\D", "\\p{Nd}", true},
        {"\\w", word_members, false},  {"\\W", word_members, true},
        {"\\h", HEX_MEMBERS, false},   {"\\H", HEX_MEMBERS, true},
    };
    for (size_t i = 0; i < sizeof escapes / sizeof *escapes; i++) {
        if (rn_parser_accept(parser, escapes[i].escape)) {
            emit_members(members, escapes[i].members);
            *is_negated = escapes[i].is_negated;
            return true;
        }
    }

    bool is_capital = rn_parser_accept(parser, "\\P{");
    if (is_capital || rn_parser_accept(parser, "\\p{")) {
        *is_negated = is_capital != rn_parser_accept(parser, "^");
        read_property(parser, members);
        return true;
    }
    if (is_in_brackets && rn_parser_accept(parser, "[:")) {
        *is_negated = rn_parser_accept(parser, "^");
        read_posix_class(parser, members);
        return true;
    }
    return false;
}
