/* Building text in a caller's buffer. */
#include "runtime/base/text.h"

#include "runtime/base/utf8.h"
#include "runtime/os/numbers.h"

#include <stdbool.h>
#include <string.h>

rn_text rn_text_over(char *buffer, size_t capacity)
{
    if (capacity > 0) {
        buffer[0] = '\0';
    }
    return (rn_text){.buffer = buffer, .capacity = capacity};
}

void rn_text_append_list(rn_text *text, const char *format, va_list arguments)
{
    bool has_room = text->length < text->capacity;
    char *end = has_room ? text->buffer + text->length : NULL;

    int length =
        rn_c_vsnprintf(end, has_room ? text->capacity - text->length : 0, format, arguments);
    if (length > 0) {
        text->length += (size_t)length;
    }
}

void rn_text_append(rn_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    rn_text_append_list(text, format, arguments);
    va_end(arguments);
}

/* The length of the character at `bytes`, or 0 if it is malformed, overlong or a surrogate. */
static size_t character_length(const char *bytes, const char *end)
{
    uint32_t character = 0;
    size_t length = rn_char_decode(bytes, (size_t)(end - bytes), &character);
    bool is_surrogate = character >= RN_FIRST_SURROGATE && character <= RN_LAST_SURROGATE;
    return character != RN_MALFORMED_CHAR && !is_surrogate ? length : 0;
}

void rn_text_append_json(rn_text *text, const char *string)
{
    rn_text_append(text, "\"");
    for (const char *end = string + strlen(string); string < end;) {
        unsigned char first = (unsigned char)*string;
        size_t length = character_length(string, end);

        if (length == 0) {
            rn_text_append(text, "\\ufffd");
        } else if (first < ' ' || first == '"' || first == '\\') {
            rn_text_append(text, "\\u%04x", first);
        } else {
            rn_text_append(text, "%.*s", (int)length, string);
        }
        string += length > 0 ? length : 1;
    }
    rn_text_append(text, "\"");
}
