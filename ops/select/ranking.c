/* A binary heap of ranked entries. */
#include "ops/select/ranking.h"

static bool is_below(rn_ranked one, rn_ranked other)
{
    return one.key != other.key ? one.key < other.key : one.index < other.index;
}

/* Most entries belong near the bottom, so the hole sinks all the way and the entry then rises. */
static void sift_down(rn_ranked *heap, size_t count, size_t top, rn_ranked entry)
{
    size_t hole = top;
    for (size_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
        if (child + 1 < count && is_below(heap[child], heap[child + 1])) {
            child++;
        }
        heap[hole] = heap[child];
        hole = child;
    }

    for (; hole > top && is_below(heap[(hole - 1) / 2], entry); hole = (hole - 1) / 2) {
        heap[hole] = heap[(hole - 1) / 2];
    }
    heap[hole] = entry;
}

void rn_heap_build(rn_ranked *heap, size_t count)
{
    for (size_t parent = count / 2; parent-- > 0;) {
        sift_down(heap, count, parent, heap[parent]);
    }
}

void rn_heap_replace(rn_ranked *heap, size_t count, rn_ranked entry)
{
    sift_down(heap, count, 0, entry);
}

rn_ranked rn_heap_pop(rn_ranked *heap, size_t count)
{
    rn_ranked greatest = heap[0];
    sift_down(heap, count - 1, 0, heap[count - 1]);
    return greatest;
}
