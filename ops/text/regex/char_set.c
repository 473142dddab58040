/* Builds and searches lists of ranges. */
#include "ops/text/regex/char_set.h"

#include <stdlib.h>
#include <string.h>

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
        set->ranges = ranges;
        set->capacity = capacity;
    }

    for (uint32_t i = first; i <= last && i < RN_FIRST_NON_ASCII; i++) {
        set->ascii[i / CHAR_BIT] |= 1U << i % CHAR_BIT;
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
    if (character < RN_FIRST_NON_ASCII) {
        return set->ascii[character / CHAR_BIT] >> character % CHAR_BIT & 1;
    }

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
