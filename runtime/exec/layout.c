/* Laying out regions by their lifetimes. */
#include "runtime/exec/layout.h"

#include "runtime/base/allocator.h"
#include "runtime/base/integer.h"

#include <string.h>

static size_t end_of(const rn_extent *extent)
{
    return rn_size_round_up(rn_size_add(extent->offset, extent->size), RN_ALIGNMENT);
}

/* Keeping only so many spans bounds the work of placing a region, however many are alive. */
enum {
    MOST_SPANS = 128
};

/* Memory that is taken until time `last`. */
typedef struct {
    size_t start;
    size_t end;
    int last;
} span;

/* In the order of their offsets. */
typedef struct {
    span at[MOST_SPANS];
    int count;
} span_list;

static void drop_expired(span_list *spans, int now)
{
    int kept = 0;
    for (int i = 0; i < spans->count; i++) {
        if (spans->at[i].last >= now) {
            spans->at[kept++] = spans->at[i];
        }
    }
    spans->count = kept;
}

/* Joins the neighbours that stay longest, such as outputs, since little is lost between those. */
static void join_two(span_list *spans)
{
    span *best = spans->at;
    span *end = spans->at + spans->count;
    for (span *pair = best + 1; pair + 1 < end; pair++) {
        if (RN_MIN(pair[0].last, pair[1].last) > RN_MIN(best[0].last, best[1].last)) {
            best = pair;
        }
    }

    best[0] = (span){best[0].start, best[1].end, RN_MAX(best[0].last, best[1].last)};
    memmove(best + 1, best + 2, (size_t)(end - best - 2) * sizeof(span));
    spans->count--;
}

static size_t gap_start(const span_list *spans, int index)
{
    return index > 0 ? spans->at[index - 1].end : 0;
}

/* Puts a region in the tightest gap among those alive, or else after them all. */
static void place(span_list *spans, rn_extent *region)
{
    drop_expired(spans, region->first);
    if (spans->count == MOST_SPANS) {
        join_two(spans);
    }

    int best = spans->count;
    size_t best_gap = SIZE_MAX;
    for (int i = 0; i < spans->count; i++) {
        size_t gap = spans->at[i].start - gap_start(spans, i);
        if (gap >= region->size && gap < best_gap) {
            best = i;
            best_gap = gap;
        }
    }

    region->offset = gap_start(spans, best);
    memmove(spans->at + best + 1, spans->at + best, (size_t)(spans->count - best) * sizeof(span));
    spans->at[best] = (span){region->offset, end_of(region), region->last};
    spans->count++;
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
    span_list alive;
    alive.count = 0;
    size_t size = 0;

    for (size_t i = 0; i < count; i++) {
        place(&alive, &regions[i]->wanted);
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
