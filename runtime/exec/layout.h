/* Laying out regions of memory in one block, so that those alive together never overlap. */
#ifndef RN_EXEC_LAYOUT_H
#define RN_EXEC_LAYOUT_H

#include <stddef.h>

/* Alive from time `first` to time `last`, both included. */
typedef struct {
    size_t size;
    int first;
    int last;
    size_t offset;
} rn_extent;

typedef struct {
    rn_extent wanted;

    /* What the region had in the layout that the block was last grown for. */
    rn_extent reserved;
} rn_allotment;

/*
 * Sets each region's wanted.offset, a multiple of RN_ALIGNMENT, and returns the size of block that
 * it takes. `regions` are sorted by wanted.first. When the size is past `capacity`, the caller
 * grows the block, and the layout becomes the reserved one; the `reserved` of other regions is then
 * stale.
 */
size_t rn_lay_out(rn_allotment *const *regions, size_t count, size_t capacity);

#endif
