/* Classifies characters as Hugging Face's tokenizers do. */
#include "pipeline/text/tokenizer/characters.h"

enum {
    NEXT_LINE = 0x85,
    NO_BREAK_SPACE = 0xa0,
    SOFT_HYPHEN = 0xad,
    DELETE = 0x7f,
    ZERO_WIDTH_NON_JOINER = 0x200c,
    ZERO_WIDTH_JOINER = 0x200d,
};

/* The bytes that Latin-1 cannot print are spelled by the characters after it, in their order. */
enum {
    SPELLED_NUL = 0x100,
    SPELLED_DELETE = SPELLED_NUL + ' ' + 1,
    SPELLED_SOFT_HYPHEN = SPELLED_DELETE + NO_BREAK_SPACE - DELETE + 1,
};

static bool is_between(int32_t value, int32_t first, int32_t last)
{
    return value >= first && value <= last;
}

size_t rn_count_characters(rn_string text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        count += !is_continuation(text.bytes[i]);
    }
    return count;
}

size_t rn_valid_length(rn_string text)
{
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.bytes;

    size_t length = 0;
    while (length < text.length) {
        int32_t character = 0;
        utf8proc_ssize_t rest = (utf8proc_ssize_t)(text.length - length);
        utf8proc_ssize_t size =
            bytes[length] < ASCII_END ? 1 : utf8proc_iterate(bytes + length, rest, &character);
        if (size < 0) {
            break;
        }
        length += (size_t)size;
    }
    return length;
}

bool rn_is_in_ranges(int32_t character, const character_range *ranges, size_t count)
{
    while (count > 1 && character >= ranges->first) {
        size_t half = count / 2;
        ranges += character >= ranges[half].first ? half : 0;
        count -= half;
    }
    return is_between(character, ranges->first, ranges->last);
}

static int32_t category_of(int32_t character)
{
    return (int32_t)utf8proc_category(character);
}

bool rn_is_white_space(int32_t character)
{
    if (character <= NEXT_LINE) {
        return character == ' ' || is_between(character, '\t', '\r') || character == NEXT_LINE;
    }
    return is_between(category_of(character), UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

bool rn_is_numeric(int32_t character)
{
    return is_between(category_of(character), UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO);
}

/* Letters in circles and squares are symbols, but count as alphabetic. */
static bool is_enclosed_letter(int32_t character)
{
    return is_between(character, 0x24b6, 0x24e9) || is_between(character, 0x1f130, 0x1f149) ||
           is_between(character, 0x1f150, 0x1f169) || is_between(character, 0x1f170, 0x1f189);
}

bool rn_is_word_character(int32_t character)
{
    int32_t category = category_of(character);
    return is_between(category, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_NL) ||
           category == UTF8PROC_CATEGORY_PC || is_enclosed_letter(character) ||
           is_between(character, ZERO_WIDTH_NON_JOINER, ZERO_WIDTH_JOINER);
}

bool rn_is_punctuation(int32_t character)
{
    if (character < ASCII_END) {
        return is_between(character, '!', '/') || is_between(character, ':', '@') ||
               is_between(character, '[', '`') || is_between(character, '{', '~');
    }
    return is_between(category_of(character), UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO);
}

bool rn_is_control(int32_t character)
{
    if (character < ASCII_END) {
        return character < ' ' || character == DELETE;
    }
    return is_between(category_of(character), UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CO);
}

bool rn_is_mark(int32_t character)
{
    return character >= ASCII_END &&
           is_between(category_of(character), UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_ME);
}

bool rn_is_nonspacing_mark(int32_t character)
{
    return character >= ASCII_END && category_of(character) == UTF8PROC_CATEGORY_MN;
}

size_t rn_skip_forward(rn_string text, size_t start, character_class *is_skipped)
{
    size_t end = start;
    for (size_t next = end; next < text.length && is_skipped(next_character(text.bytes, &next));) {
        end = next;
    }
    return end;
}

size_t rn_skip_backward(rn_string text, character_class *is_skipped)
{
    size_t start = text.length;
    for (size_t next = start; next > 0 && is_skipped(previous_character(text.bytes, &next));) {
        start = next;
    }
    return start;
}

int32_t rn_character_of_byte(unsigned char byte)
{
    if (byte <= ' ') {
        return SPELLED_NUL + byte;
    }
    if (is_between(byte, DELETE, NO_BREAK_SPACE)) {
        return SPELLED_DELETE + byte - DELETE;
    }
    return byte == SOFT_HYPHEN ? SPELLED_SOFT_HYPHEN : byte;
}

int rn_byte_of_character(int32_t character)
{
    if (character < SPELLED_NUL) {
        return rn_character_of_byte((unsigned char)character) == character ? character : -1;
    }
    if (character < SPELLED_DELETE) {
        return character - SPELLED_NUL;
    }
    if (character < SPELLED_SOFT_HYPHEN) {
        return character - SPELLED_DELETE + DELETE;
    }
    return character == SPELLED_SOFT_HYPHEN ? SOFT_HYPHEN : -1;
}
