/*
 * The bytes of UTF-8, for the parts of the engine that must work without utf8proc. It reads them as
 * RE2 does, which takes surrogates for characters where utf8proc refuses them.
 */
#ifndef RN_BASE_UTF8_H
#define RN_BASE_UTF8_H

#include <stddef.h>
#include <stdint.h>

enum {
    RN_FIRST_NON_ASCII = 0x80,
    RN_FIRST_SURROGATE = 0xd800,
    RN_LAST_SURROGATE = 0xdfff,
    RN_LAST_CHAR = 0x10ffff,
    RN_MAX_CHAR_BYTES = 4,

    /* What has the form of UTF-8, but is longer than it need be or past the last character. */
    RN_MALFORMED_CHAR = RN_LAST_CHAR + 1,
};

/* Returns how many of the bytes the first character takes, or 0 if they begin none. */
size_t rn_char_decode(const char *bytes, size_t size, uint32_t *character);

/* Returns how many bytes it wrote. */
size_t rn_char_encode(uint32_t character, char bytes[RN_MAX_CHAR_BYTES]);

#endif
