/* Building text in a caller's buffer. */
#include "runtime/base/text.h"

#include "runtime/os/numbers.h"

#include <stdbool.h>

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
static int utf8_length(const unsigned char *bytes)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};

    if (bytes[0] < 0x80) {
        return 1;
    }
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8) {
        return 0;
    }

    int length = 2 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    uint32_t code = bytes[0] & (0x7FU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[i] & 0x3FU);
    }

    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= smallest[length] && code <= 0x10FFFF && !is_surrogate ? length : 0;
}

void rn_text_append_json(rn_text *text, const char *string)
{
    rn_text_append(text, "\"");
    while (*string != '\0') {
        unsigned char first = (unsigned char)*string;
        int length = utf8_length((const unsigned char *)string);

        if (length == 0) {
            rn_text_append(text, "\\ufffd");
        } else if (first < ' ' || first == '"' || first == '\\') {
            rn_text_append(text, "\\u%04x", first);
        } else {
            rn_text_append(text, "%.*s", length, string);
        }
        string += length > 0 ? length : 1;
    }
    rn_text_append(text, "\"");
}
