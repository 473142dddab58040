/* A binary heap of ranked entries. */
#include "ops/select/ranking.h"

static bool is_below(rn_ranked one, rn_ranked other)
{
    return one.key != other.key ? one.key < other.key : one.index < other.index;
}

static void sift_down(rn_ranked *heap, size_t count, size_t hole, rn_ranked entry)
{
    for (size_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
        child += child + 1 < count && is_below(heap[child], heap[child + 1]);
        if (!is_below(entry, heap[child])) {
            break;
        }
        heap[hole] = heap[child];
        hole = child;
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
