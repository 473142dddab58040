/* Turns characters, escapes and classes into sets, with the meanings that RE2 gives them. */
#include "ops/text/regex/reader.h"

#include <string.h>

enum {
    MAX_RANGES = 1 << 22,
    OCTAL = 8,
    OCTAL_DIGITS = 3,
    HEXADECIMAL = 16,
    SHORT_HEXADECIMAL_DIGITS = 2,
};

/* The first and the last character of each range. */
#define RANGES(pairs)            \
    {                            \
        pairs, sizeof(pairs) - 1 \
    }

static const struct {
    const char *name;
    rn_string pairs;
} ascii_classes[] = {
    {"\\d", RANGES("09")},         {"\\s", RANGES("\t\n\f\r  ")},
    {"\\w", RANGES("09AZ__az")},   {"alnum", RANGES("09AZaz")},
    {"alpha", RANGES("AZaz")},     {"ascii", RANGES("\0\x7f")},
    {"blank", RANGES("\t\t  ")},   {"cntrl", RANGES("\0\x1f\x7f\x7f")},
    {"digit", RANGES("09")},       {"graph", RANGES("!~")},
    {"lower", RANGES("az")},       {"print", RANGES(" ~")},
    {"punct", RANGES("!/:@[`{~")}, {"space", RANGES("\t\r  ")},
    {"upper", RANGES("AZ")},       {"word", RANGES("09AZ__az")},
    {"xdigit", RANGES("09AFaf")},
};

rn_status rn_regex_reader_start(rn_regex_reader *reader, rn_arena *scratch, rn_string pattern)
{
    const char *start = pattern.length > 0 ? pattern.bytes : "";
    *reader = (rn_regex_reader){
        .start = start,
        .next = start,
        .end = start + pattern.length,
        .scratch = scratch,
        .unicode.arena = scratch,
        .last_posix_end = start,
    };

    while (reader->next < reader->end) {
        reader->last_posix_end =
            rn_regex_sees(reader, ":]") ? reader->next : reader->last_posix_end;
        if (rn_regex_take_char(reader) == RN_MALFORMED_CHAR) {
            return RN_REGEX_FAULT(reader, "it is not UTF-8");
        }
    }
    reader->next = start;
    return RN_OK;
}

static size_t bytes_left(const rn_regex_reader *reader)
{
    return (size_t)(reader->end - reader->next);
}

bool rn_regex_sees(const rn_regex_reader *reader, const char *word)
{
    return bytes_left(reader) >= strlen(word) && memcmp(reader->next, word, strlen(word)) == 0;
}

bool rn_regex_takes(rn_regex_reader *reader, const char *word)
{
    bool is_next = rn_regex_sees(reader, word);
    reader->next += is_next ? strlen(word) : 0;
    return is_next;
}

uint32_t rn_regex_take_char(rn_regex_reader *reader)
{
    uint32_t character = RN_MALFORMED_CHAR;
    reader->next += rn_char_decode(reader->next, bytes_left(reader), &character);
    return character;
}

/* Takes up to `most` digits, and returns how many there were. A large value stops growing. */
static size_t take_digits(rn_regex_reader *reader, uint32_t base, size_t most, uint32_t *value)
{
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";

    size_t count = 0;
    for (*value = 0; count < most && bytes_left(reader) > 0; count++, reader->next++) {
        const char *found = memchr(digits, *reader->next, sizeof digits - 1);
        uint32_t digit = found != NULL ? (uint32_t)(found - digits) % HEXADECIMAL : base;
        if (digit >= base) {
            break;
        }
        *value = *value <= RN_LAST_CHAR ? *value * base + digit : *value;
    }
    return count;
}

/* After "\x". */
static bool take_hexadecimal(rn_regex_reader *reader, uint32_t *character)
{
    if (!rn_regex_takes(reader, "{")) {
        return take_digits(reader, HEXADECIMAL, SHORT_HEXADECIMAL_DIGITS, character) ==
               SHORT_HEXADECIMAL_DIGITS;
    }
    return take_digits(reader, HEXADECIMAL, SIZE_MAX, character) > 0 &&
           rn_regex_takes(reader, "}") && *character <= RN_LAST_CHAR;
}

static bool is_letter_or_digit(uint32_t character)
{
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           (character >= '0' && character <= '9');
}

/* After the backslash. */
static rn_status read_escape(rn_regex_reader *reader, uint32_t *character)
{
    static const char letters[] = "afnrtv";
    static const char controls[] = "\a\f\n\r\t\v";

    size_t digits = take_digits(reader, OCTAL, OCTAL_DIGITS, character);
    if (digits > 0) {
        return digits > 1 || *character == 0 ? RN_OK
                                             : RN_REGEX_FAULT(reader, "RE2 has no back references");
    }
    if (rn_regex_takes(reader, "x")) {
        return take_hexadecimal(reader, character)
                   ? RN_OK
                   : RN_REGEX_FAULT(reader, "\\x needs two digits, or a character's in braces");
    }

    *character = rn_regex_take_char(reader);
    if (*character < RN_FIRST_NON_ASCII && !is_letter_or_digit(*character)) {
        return RN_OK;
    }

    const char *letter = *character < RN_FIRST_NON_ASCII ? strchr(letters, (int)*character) : NULL;
    if (letter == NULL) {
        return RN_REGEX_FAULT(reader, "RE2 has no such escape");
    }
    *character = (uint32_t)controls[letter - letters];
    return RN_OK;
}

static rn_status read_char(rn_regex_reader *reader, uint32_t *character)
{
    if (rn_regex_takes(reader, "\\")) {
        return read_escape(reader, character);
    }
    *character = rn_regex_take_char(reader);
    return RN_OK;
}

/* Cases are added before a part is negated, so that (?i)\W has neither k nor the Kelvin sign. */
static rn_status add_part(rn_regex_reader *reader, rn_char_set *set, rn_char_set part,
                          bool is_negated)
{
    if (reader->flags.ignores_case) {
        rn_char_set copy = {0};
        RN_TRY(rn_char_set_add_all(reader->scratch, &copy, &part, false));
        RN_TRY(rn_unicode_add_cases(&reader->unicode, &copy));
        reader->range_count += copy.capacity;
        part = copy;
    }

    reader->range_count += part.count;
    if (reader->range_count > MAX_RANGES) {
        return RN_FAIL(RN_LIMIT, "the pattern is too large: its classes have over %d ranges",
                       MAX_RANGES);
    }
    return rn_char_set_add_all(reader->scratch, set, &part, is_negated);
}

static rn_status add_range(rn_regex_reader *reader, rn_char_set *set, rn_char_range range)
{
    return add_part(reader, set, (rn_char_set){&range, .count = 1}, false);
}

static rn_status add_ascii_class(rn_regex_reader *reader, rn_char_set *set, rn_string name,
                                 bool is_negated)
{
    for (size_t i = 0; i < sizeof ascii_classes / sizeof *ascii_classes; i++) {
        if (strlen(ascii_classes[i].name) != name.length ||
            memcmp(ascii_classes[i].name, name.bytes, name.length) != 0) {
            continue;
        }

        rn_char_set part = {0};
        rn_string pairs = ascii_classes[i].pairs;
        for (size_t at = 0; at < pairs.length; at += 2) {
            RN_TRY(rn_char_set_add(reader->scratch, &part, (uint32_t)pairs.bytes[at],
                                   (uint32_t)pairs.bytes[at + 1]));
        }
        return add_part(reader, set, part, is_negated);
    }
    return RN_REGEX_FAULT(reader, "RE2 has no class of this name");
}

/* After "[:", which a ":]" is known to follow. */
static rn_status read_posix_class(rn_regex_reader *reader, rn_char_set *set)
{
    bool is_negated = rn_regex_takes(reader, "^");
    rn_string name = {reader->next, 0};
    for (; !rn_regex_takes(reader, ":]"); reader->next++) {
        name.length++;
    }

    /* The table's names with a backslash are Perl's. */
    name.length = name.bytes[0] == '\\' ? 0 : name.length;
    return add_ascii_class(reader, set, name, is_negated);
}

/* After "\p" or "\P". */
static rn_status read_unicode_class(rn_regex_reader *reader, rn_char_set *set, bool is_negated)
{
    rn_string name = {reader->next, bytes_left(reader) > 0};
    if (rn_regex_takes(reader, "{")) {
        is_negated ^= rn_regex_takes(reader, "^");
        const char *close = memchr(reader->next, '}', bytes_left(reader));
        if (close == NULL) {
            return RN_REGEX_FAULT(reader, "a class's name lacks its }");
        }
        name = (rn_string){reader->next, (size_t)(close - reader->next)};
        reader->next++;
    }
    reader->next += name.length;

    const rn_char_set *part = NULL;
    RN_TRY(rn_unicode_class(&reader->unicode, name, &part));
    return part != NULL ? add_part(reader, set, *part, is_negated)
                        : RN_REGEX_FAULT(reader, "RE2 has no class of this name");
}

static bool sees_class_escape(const rn_regex_reader *reader)
{
    return bytes_left(reader) > 1 && reader->next[0] == '\\' && reader->next[1] != '\0' &&
           strchr("dswpDSWP", reader->next[1]) != NULL;
}

/* A capital stands for all that its small letter does not. */
static rn_status read_class_escape(rn_regex_reader *reader, rn_char_set *set)
{
    char letter = reader->next[1];
    bool is_negated = letter <= 'Z';
    const char name[] = {'\\', (char)(is_negated ? letter - 'A' + 'a' : letter)};
    reader->next += sizeof name;

    return name[1] == 'p'
               ? read_unicode_class(reader, set, is_negated)
               : add_ascii_class(reader, set, (rn_string){name, sizeof name}, is_negated);
}

/* A hyphen that can make no range, as in [\w-.], stands for itself. */
static rn_status read_bracket_item(rn_regex_reader *reader, rn_char_set *set)
{
    if (reader->last_posix_end - reader->next >= 2 && rn_regex_takes(reader, "[:")) {
        return read_posix_class(reader, set);
    }
    if (sees_class_escape(reader)) {
        return read_class_escape(reader, set);
    }

    rn_char_range range;
    RN_TRY(read_char(reader, &range.first));
    range.last = range.first;
    if (bytes_left(reader) > 1 && !rn_regex_sees(reader, "-]") && rn_regex_takes(reader, "-")) {
        RN_TRY(read_char(reader, &range.last));
    }
    return range.first <= range.last ? add_range(reader, set, range)
                                     : RN_REGEX_FAULT(reader, "a range runs backwards");
}

/* After "[". A "]" that comes first stands for itself. */
static rn_status read_brackets(rn_regex_reader *reader, rn_char_set *set)
{
    bool is_negated = rn_regex_takes(reader, "^");
    rn_char_set items = {0};
    do {
        if (bytes_left(reader) == 0) {
            return RN_REGEX_FAULT(reader, "a [ lacks its ]");
        }
        RN_TRY(read_bracket_item(reader, &items));
    } while (!rn_regex_takes(reader, "]"));

    rn_char_set_tidy(&items);
    return rn_char_set_add_all(reader->scratch, set, &items, is_negated);
}

rn_status rn_regex_read_literal(rn_regex_reader *reader, rn_char_set *set)
{
    uint32_t character = rn_regex_take_char(reader);
    return add_range(reader, set, (rn_char_range){character, character});
}

rn_status rn_regex_read_set(rn_regex_reader *reader, rn_char_set *set)
{
    if (rn_regex_takes(reader, ".")) {
        rn_char_range newline = {'\n', '\n'};
        rn_char_set excluded = {&newline, .count = reader->flags.dot_takes_newline ? 0 : 1};
        return rn_char_set_add_all(reader->scratch, set, &excluded, true);
    }
    if (rn_regex_takes(reader, "[")) {
        return read_brackets(reader, set);
    }
    if (sees_class_escape(reader)) {
        return read_class_escape(reader, set);
    }

    uint32_t character = 0;
    RN_TRY(read_char(reader, &character));
    return add_range(reader, set, (rn_char_range){character, character});
}
