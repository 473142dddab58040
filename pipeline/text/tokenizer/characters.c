/* Classifies characters as Hugging Face's tokenizers do. */
#include "pipeline/text/tokenizer/characters.h"

#include "pipeline/text/tokenizer/unicode_versions.h"

enum {
    NO_BREAK_SPACE = 0xa0,
    SOFT_HYPHEN = 0xad,
    DELETE = 0x7f,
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
    for (size_t i = 0; i < count && character >= ranges[i].first; i++) {
        if (character <= ranges[i].last) {
            return true;
        }
    }
    return false;
}

static bool is_one_of(const char *category, char major, const char *minors)
{
    return category[0] == major && strchr(minors, category[1]);
}

bool rn_is_white_space(int32_t character)
{
    static const character_range spaces[] = {
        {'\t', '\r'},     {' ', ' '},       {0x85, 0x85},     {0xa0, 0xa0},     {0x1680, 0x1680},
        {0x2000, 0x200a}, {0x2028, 0x2029}, {0x202f, 0x202f}, {0x205f, 0x205f}, {0x3000, 0x3000},
    };
    return IS_IN_RANGES(character, spaces);
}

bool rn_is_numeric(int32_t character)
{
    if (character < ASCII_END) {
        return is_between(character, '0', '9');
    }
    return *rn_category_in(UNICODE_FOR_THE_REST, character) == 'N';
}

bool rn_is_word_character(int32_t character)
{
    /* The two joiners, and the letters in circles and squares, which are symbols. */
    static const character_range others[] = {
        {0x200c, 0x200d},   {0x24b6, 0x24e9},   {0x1f130, 0x1f149},
        {0x1f150, 0x1f169}, {0x1f170, 0x1f189},
    };

    const char *category = rn_category_in(UNICODE_FOR_REGEXES, character);
    return *category == 'L' || *category == 'M' || is_one_of(category, 'N', "dl") ||
           is_one_of(category, 'P', "c") || IS_IN_RANGES(character, others);
}

bool rn_is_punctuation(int32_t character)
{
    if (character < ASCII_END) {
        return is_between(character, '!', '/') || is_between(character, ':', '@') ||
               is_between(character, '[', '`') || is_between(character, '{', '~');
    }
    return *rn_category_in(UNICODE_FOR_BERT, character) == 'P';
}

bool rn_is_control(int32_t character)
{
    if (character < ASCII_END) {
        return character < ' ' || character == DELETE;
    }
    return is_one_of(rn_category_in(UNICODE_FOR_BERT, character), 'C', "cfo");
}

bool rn_is_mark(int32_t character)
{
    return character >= ASCII_END && *rn_category_in(UNICODE_FOR_NORMAL_FORMS, character) == 'M';
}

bool rn_is_nonspacing_mark(int32_t character)
{
    return character >= ASCII_END &&
           is_one_of(rn_category_in(UNICODE_FOR_BERT, character), 'M', "n");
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
