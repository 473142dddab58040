/*
 * The two-way search of Crochemore and Perrin, since the C runtime has no memmem. It cuts the part
 * in two, matches the right half forwards, and then matches the left half backwards.
 */
#include "runtime/os/bytes.h"

#include <stdbool.h>
#include <string.h>

typedef struct {
    size_t start;
    size_t period;
} part_suffix;

/* The suffix that sorts last, with bytes in their order or in the opposite one. */
static part_suffix find_last_suffix(const char *part, size_t size, bool is_opposite)
{
    part_suffix last = {.start = 0, .period = 1};
    size_t rival = 1;

    for (size_t same = 0; rival + same < size;) {
        char ours = part[last.start + same];
        char theirs = part[rival + same];

        if (ours == theirs && same + 1 < last.period) {
            same++;
            continue;
        }

        if (ours == theirs) {
            rival += last.period;
        } else if ((theirs < ours) != is_opposite) {
            rival += same + 1;
            last.period = rival - last.start;
        } else {
            last = (part_suffix){.start = rival++, .period = 1};
        }
        same = 0;
    }
    return last;
}

static part_suffix find_right_half(const char *part, size_t size)
{
    part_suffix one = find_last_suffix(part, size, false);
    part_suffix other = find_last_suffix(part, size, true);
    return one.start > other.start ? one : other;
}

const char *rn_bytes_find(const char *bytes, size_t size, const char *part, size_t part_size)
{
    if (part_size == 0 || part_size > size) {
        return part_size == 0 ? bytes : NULL;
    }

    part_suffix right = find_right_half(part, part_size);
    size_t cut = right.start;
    bool is_periodic = memcmp(part, part + right.period, cut) == 0;
    size_t longer_half = cut > part_size - cut ? cut : part_size - cut;

    /* How many of the part's first bytes are known to match, after a shift by its period. */
    size_t known = 0;

    for (size_t at = 0; at <= size - part_size;) {
        size_t end = cut > known ? cut : known;
        while (end < part_size && part[end] == bytes[at + end]) {
            end++;
        }

        if (end < part_size) {
            at += end - cut + 1;
            known = 0;
        } else if (known >= cut || memcmp(part + known, bytes + at + known, cut - known) == 0) {
            return bytes + at;
        } else {
            at += is_periodic ? right.period : longer_half + 1;
            known = is_periodic ? part_size - right.period : 0;
        }
    }
    return NULL;
}
