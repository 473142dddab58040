/* Builds and searches lists of ranges. UTF-8 is read as RE2 reads it, surrogates included. */
#include "ops/text/regex/char_set.h"

#include <stdlib.h>
#include <string.h>

enum {
    CONTINUATION = 0x80,
    CONTINUATION_BITS = 6,
    CONTINUATION_MASK = (1 << CONTINUATION_BITS) - 1,
};

/* By the length in bytes. */
static const uint32_t least_char[] = {0, 0, 0x80, 0x800, 0x10000};
static const uint8_t lead_mark[] = {0, 0, 0xc0, 0xe0, 0xf0};

rn_status rn_char_set_add(rn_arena *arena, rn_char_set *set, uint32_t first, uint32_t last)
{
    if (set->count == set->capacity) {
        size_t capacity = 2 * set->capacity + 2;
        rn_char_range *ranges = RN_ARENA_NEW(arena, rn_char_range, capacity);
        if (ranges == NULL) {
            return RN_FAIL_MEMORY();
        }

        for (size_t i = 0; i < set->count; i++) {
            ranges[i] = set->ranges[i];
        }
        *set = (rn_char_set){ranges, set->count, capacity};
    }

    set->ranges[set->count++] = (rn_char_range){first, last};
    return RN_OK;
}

rn_status rn_char_set_add_all(rn_arena *arena, rn_char_set *set, const rn_char_set *more,
                              bool is_negated)
{
    uint32_t gap = 0;
    for (size_t i = 0; i < more->count; i++) {
        rn_char_range range = more->ranges[i];
        if (!is_negated) {
            RN_TRY(rn_char_set_add(arena, set, range.first, range.last));
        } else if (gap < range.first) {
            RN_TRY(rn_char_set_add(arena, set, gap, range.first - 1));
        }
        gap = range.last + 1;
    }
    return is_negated && gap <= RN_LAST_CHAR ? rn_char_set_add(arena, set, gap, RN_LAST_CHAR)
                                             : RN_OK;
}

static int by_first(const void *left_range, const void *right_range)
{
    const rn_char_range *left = left_range;
    const rn_char_range *right = right_range;
    return (left->first > right->first) - (left->first < right->first);
}

void rn_char_set_tidy(rn_char_set *set)
{
    if (set->count == 0) {
        return;
    }
    qsort(set->ranges, set->count, sizeof *set->ranges, by_first);

    rn_char_range *kept = set->ranges;
    for (size_t i = 1; i < set->count; i++) {
        rn_char_range range = set->ranges[i];
        if (range.first > kept->last + 1) {
            *++kept = range;
        } else if (range.last > kept->last) {
            kept->last = range.last;
        }
    }
    set->count = (size_t)(kept - set->ranges) + 1;
}

bool rn_char_set_has(const rn_char_set *set, uint32_t character)
{
    bool is_malformed = character == RN_MALFORMED_CHAR;
    uint32_t first = is_malformed ? RN_FIRST_NON_ASCII : character;
    uint32_t last = is_malformed ? RN_LAST_CHAR : character;

    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (set->ranges[middle].last < last) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < set->count && set->ranges[low].first <= first;
}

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
