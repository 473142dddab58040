/* Laying out regions by their lifetimes. */
#include "runtime/exec/layout.h"

#include "runtime/base/allocator.h"
#include "runtime/base/integer.h"

static size_t end_of(const rn_extent *extent)
{
    return rn_size_round_up(rn_size_add(extent->offset, extent->size), RN_ALIGNMENT);
}

/* Puts a region in the tightest gap among those alive, which are listed by offset. */
static void place(rn_allotment **alive, rn_allotment *region)
{
    rn_allotment **best_link = NULL;
    size_t best_gap = SIZE_MAX;
    size_t gap_start = 0;

    rn_allotment **link = alive;
    while (*link != NULL) {
        const rn_extent *other = &(*link)->wanted;
        if (other->last < region->wanted.first) {
            *link = (*link)->next_alive;
            continue;
        }

        size_t gap = other->offset - gap_start;
        if (gap >= region->wanted.size && gap < best_gap) {
            best_link = link;
            best_gap = gap;
            region->wanted.offset = gap_start;
        }
        gap_start = end_of(other);
        link = &(*link)->next_alive;
    }

    if (best_link == NULL) {
        best_link = link;
        region->wanted.offset = gap_start;
    }
    region->next_alive = *best_link;
    *best_link = region;
}

static bool fits_reserved(rn_allotment *const *regions, size_t count, size_t capacity)
{
    for (size_t i = 0; i < count; i++) {
        const rn_extent *wanted = &regions[i]->wanted;
        const rn_extent *reserved = &regions[i]->reserved;
        if (wanted->size > reserved->size || wanted->first < reserved->first ||
            wanted->last > reserved->last || end_of(reserved) > capacity) {
            return false;
        }
    }
    return true;
}

size_t rn_lay_out(rn_allotment *const *regions, size_t count, size_t capacity)
{
    rn_allotment *alive = NULL;
    size_t size = 0;

    for (size_t i = 0; i < count; i++) {
        place(&alive, regions[i]);
        size = RN_MAX(size, end_of(&regions[i]->wanted));
    }
    if (size <= capacity) {
        return size;
    }

    /* Smaller regions can leave worse gaps than larger ones did, but still fit where those lay. */
    bool reuses = fits_reserved(regions, count, capacity);
    for (size_t i = 0; i < count; i++) {
        if (reuses) {
            regions[i]->wanted.offset = regions[i]->reserved.offset;
        } else {
            regions[i]->reserved = regions[i]->wanted;
        }
    }
    return reuses ? capacity : size;
}
