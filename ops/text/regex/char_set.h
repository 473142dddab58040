/* Sets of Unicode characters, as ranges. */
#ifndef RN_OPS_TEXT_REGEX_CHAR_SET_H
#define RN_OPS_TEXT_REGEX_CHAR_SET_H

#include "runtime/base/arena.h"
#include "runtime/base/utf8.h"

#include <limits.h>
#include <stdint.h>

typedef struct {
    uint32_t first;
    uint32_t last;
} rn_char_range;

/* Zeros are the empty set. It is tidy when its ranges are in order, and none touches another. */
typedef struct {
    rn_char_range *ranges;
    size_t count;
    size_t capacity;
    uint8_t ascii[RN_FIRST_NON_ASCII / CHAR_BIT]; /* a bit for each that was added */
} rn_char_set;

RN_MUST_CHECK rn_status rn_char_set_add(rn_arena *arena, rn_char_set *set, uint32_t first,
                                        uint32_t last);

/* Adds the characters of a tidy set or, with `is_negated`, all the others. */
RN_MUST_CHECK rn_status rn_char_set_add_all(rn_arena *arena, rn_char_set *set,
                                            const rn_char_set *more, bool is_negated);

void rn_char_set_tidy(rn_char_set *set);

/*
 * For a tidy set that the calls above have filled. As in RE2, RN_MALFORMED_CHAR is in one that has
 * all that lies past ASCII.
 */
bool rn_char_set_has(const rn_char_set *set, uint32_t character);

#endif
