/* UTF-8 characters, and the classes of them that tokenizers tell apart. */
#ifndef RN_TOKENIZER_CHARACTERS_H
#define RN_TOKENIZER_CHARACTERS_H

#include "runnel/tensor.h"
#include "runtime/base/ascii.h"

#include <stdbool.h>
#include <string.h>
#include <utf8proc.h>

#define LITERAL(text) ((rn_string){text, sizeof(text) - 1})

enum {
    ASCII_END = 0x80,
    MAX_CHARACTER_BYTES = 4,
    REPLACEMENT_CHARACTER = 0xfffd,
};

static inline bool is_same_string(rn_string a, rn_string b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

static inline bool has_prefix(rn_string text, rn_string prefix)
{
    return text.length >= prefix.length &&
           is_same_string((rn_string){text.bytes, prefix.length}, prefix);
}

static inline bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* The bytes of the character that starts with this one. */
static inline size_t character_size(char first)
{
    unsigned char byte = (unsigned char)first;
    return byte < ASCII_END ? 1 : byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
}

/* Reads the character at `*position` of valid UTF-8, and moves past it. */
static inline int32_t next_character(const char *text, size_t *position)
{
    const char *bytes = text + *position;
    size_t size = character_size(*bytes);
    *position += size;
    if (size == 1) {
        return *bytes;
    }

    int32_t character = *bytes & (0x7f >> size);
    for (size_t i = 1; i < size; i++) {
        character = character << 6 | (bytes[i] & 0x3f);
    }
    return character;
}

static inline int32_t character_at(const char *text, size_t position)
{
    return next_character(text, &position);
}

/* Moves back over the character before `*position`, and reads it. */
static inline int32_t previous_character(const char *text, size_t *position)
{
    do {
        --*position;
    } while (is_continuation(text[*position]));
    return character_at(text, *position);
}

/* Returns the number of bytes. */
static inline size_t write_character(int32_t character, char *bytes)
{
    if (character < ASCII_END) {
        *bytes = (char)character;
        return 1;
    }
    return (size_t)utf8proc_encode_char(character, (utf8proc_uint8_t *)bytes);
}

/* -1 for what is no hexadecimal digit. */
static inline int hex_digit_value(char digit)
{
    static const char digits[] = "0123456789abcdef";
    const char *found = memchr(digits, rn_ascii_lower(digit), sizeof digits - 1);
    return found ? (int)(found - digits) : -1;
}

size_t rn_count_characters(rn_string text);

/* The length of the longest start of `text` that is valid UTF-8. */
size_t rn_valid_length(rn_string text);

typedef struct {
    int32_t first;
    int32_t last;
} character_range;

/* The ranges are in order, and do not overlap. */
bool rn_is_in_ranges(int32_t character, const character_range *ranges, size_t count);

#define IS_IN_RANGES(character, ranges) \
    rn_is_in_ranges(character, ranges, sizeof(ranges) / sizeof *(ranges))

typedef bool character_class(int32_t character);

character_class rn_is_white_space;
character_class rn_is_numeric;
character_class rn_is_word_character;
character_class rn_is_punctuation; /* with all of ASCII's symbols */
character_class rn_is_control;     /* with formatting characters and those for private use */
character_class rn_is_mark;
character_class rn_is_nonspacing_mark;

/* The end of the run of such characters that starts at `start`. */
size_t rn_skip_forward(rn_string text, size_t start, character_class *is_skipped);

/* The start of the run of such characters that ends the text. */
size_t rn_skip_backward(rn_string text, character_class *is_skipped);

/* Byte-level vocabularies spell each byte as a printable character. Others give -1. */
int32_t rn_character_of_byte(unsigned char byte);
int rn_byte_of_character(int32_t character);

#endif
