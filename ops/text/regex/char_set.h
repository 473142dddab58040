/* Sets of Unicode characters, as ranges, and their spelling in UTF-8. */
#ifndef RN_OPS_TEXT_REGEX_CHAR_SET_H
#define RN_OPS_TEXT_REGEX_CHAR_SET_H

#include "runtime/base/arena.h"

#include <stdint.h>

enum {
    RN_FIRST_NON_ASCII = 0x80,
    RN_LAST_CHAR = 0x10ffff,
    RN_MAX_CHAR_BYTES = 4,

    /* What has the form of UTF-8, but is longer than it need be or past the last character. */
    RN_MALFORMED_CHAR = RN_LAST_CHAR + 1,
};

typedef struct {
    uint32_t first;
    uint32_t last;
} rn_char_range;

/* Zeros are the empty set. It is tidy when its ranges are in order, and none touches another. */
typedef struct {
    rn_char_range *ranges;
    size_t count;
    size_t capacity;
} rn_char_set;

RN_MUST_CHECK rn_status rn_char_set_add(rn_arena *arena, rn_char_set *set, uint32_t first,
                                        uint32_t last);

/* Adds the characters of a tidy set or, with `is_negated`, all the others. */
RN_MUST_CHECK rn_status rn_char_set_add_all(rn_arena *arena, rn_char_set *set,
                                            const rn_char_set *more, bool is_negated);

void rn_char_set_tidy(rn_char_set *set);

/* For a tidy set. As in RE2, RN_MALFORMED_CHAR is in one that has all that lies past ASCII. */
bool rn_char_set_has(const rn_char_set *set, uint32_t character);

/* Returns how many of the bytes the first character takes, or 0 if they begin none. */
size_t rn_char_decode(const char *bytes, size_t size, uint32_t *character);

/* Returns how many bytes it wrote. */
size_t rn_char_encode(uint32_t character, char bytes[RN_MAX_CHAR_BYTES]);

#endif
