/* Decodes and encodes UTF-8. */
#include "runtime/base/utf8.h"

enum {
    CONTINUATION = 0x80,
    CONTINUATION_BITS = 6,
    CONTINUATION_MASK = (1 << CONTINUATION_BITS) - 1,
};

/* By the length in bytes. */
static const uint32_t least_char[] = {0, 0, 0x80, 0x800, 0x10000};
static const uint8_t lead_mark[] = {0, 0, 0xc0, 0xe0, 0xf0};

static size_t length_from_lead(uint8_t lead)
{
    if (lead < RN_FIRST_NON_ASCII) {
        return 1;
    }
    if (lead < 0xc2 || lead > 0xf4) {
        return 0;
    }
    return lead < lead_mark[3] ? 2 : lead < lead_mark[4] ? 3 : 4;
}

size_t rn_char_decode(const char *bytes, size_t size, uint32_t *character)
{
    size_t length = size > 0 ? length_from_lead((uint8_t)bytes[0]) : 0;
    if (length == 0 || length > size) {
        return 0;
    }

    uint32_t value = (uint8_t)bytes[0] - lead_mark[length];
    for (size_t i = 1; i < length; i++) {
        if (((uint8_t)bytes[i] & ~CONTINUATION_MASK) != CONTINUATION) {
            return 0;
        }
        value = value << CONTINUATION_BITS | (bytes[i] & CONTINUATION_MASK);
    }

    *character = value >= least_char[length] && value <= RN_LAST_CHAR ? value : RN_MALFORMED_CHAR;
    return length;
}

size_t rn_char_encode(uint32_t character, char bytes[RN_MAX_CHAR_BYTES])
{
    size_t length = RN_MAX_CHAR_BYTES;
    while (character < least_char[length]) {
        length--;
    }

    for (size_t i = length - 1; i > 0; i--, character >>= CONTINUATION_BITS) {
        bytes[i] = (char)(CONTINUATION | (character & CONTINUATION_MASK));
    }
    bytes[0] = (char)(lead_mark[length] | character);
    return length;
}
