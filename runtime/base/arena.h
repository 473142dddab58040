/* Memory that is freed all at once, so that an early return leaks nothing. One thread at a time. */
#ifndef RN_BASE_ARENA_H
#define RN_BASE_ARENA_H

#include "runtime/base/allocator.h"

#include <stdalign.h>
#include <stdbool.h>

typedef struct rn_arena_block rn_arena_block;

/* An allocation that has a block to itself, and so can be freed before the rest. */
typedef struct rn_loose {
    struct rn_loose *previous;
    struct rn_loose *next;
    size_t size;
    alignas(RN_ALIGNMENT) unsigned char bytes[];
} rn_loose;

typedef struct rn_arena_record {
    const void *memory;
    size_t size;
    const struct rn_arena_record *next;
} rn_arena_record;

/* Set `allocator` and zero the rest to make an empty one. */
typedef struct rn_arena {
    rn_allocator allocator;
    rn_arena_block *first;
    rn_arena_block *current;
    size_t used;  /* bytes of the current block */
    size_t total; /* bytes handed out since the last reset, from all blocks, with their padding */
    size_t most;  /* the highest that `total` has been */
    rn_loose *loose;
    size_t loose_total; /* bytes of all that there have been */

    /* Bytes that the owner knows are still to be asked for, so that they can share large blocks. */
    size_t expected;

    /* For one that is to be frozen, and never rewound. It also zeroes all that it hands out. */
    bool keeps_records;
    const rn_arena_record *records; /* of its allocations, the latest first */
} rn_arena;

/* Zeroed memory for `count` elements, aligned for any type; NULL on failure, never for size 0. */
void *rn_arena_allocate(rn_arena *arena, size_t count, size_t element_size);

#define RN_ARENA_NEW(arena, type, count) ((type *)rn_arena_allocate(arena, count, sizeof(type)))

/* Uninitialized memory on a multiple of RN_ALIGNMENT, for bulk data; NULL on failure. */
void *rn_arena_allocate_bulk(rn_arena *arena, size_t size);

/* The same for data that may prove needless: if it is large, it heads the list `loose`. */
void *rn_arena_allocate_loose(rn_arena *arena, size_t size);

/* Frees one of that list. The others last until rn_arena_release. */
void rn_arena_release_loose(rn_arena *arena, rn_loose *loose);

/* Copies; NULL on failure. */
void *rn_arena_copy(rn_arena *arena, const void *source, size_t count, size_t element_size);
char *rn_arena_copy_string(rn_arena *arena, const char *string);

/* Gives back the pages of the current block that are not in use. */
void rn_arena_trim(rn_arena *arena);

/* A moment in an arena's life, until its next reset. */
typedef struct {
    rn_arena_block *current;
    size_t used;
    size_t total;
} rn_arena_mark;

static inline rn_arena_mark rn_arena_get_mark(const rn_arena *arena)
{
    return (rn_arena_mark){arena->current, arena->used, arena->total};
}

/* Forgets the allocations that came after `mark`, but keeps the memory. */
void rn_arena_rewind(rn_arena *arena, rn_arena_mark mark);

/* Forgets all allocations but keeps the memory, so that making the same ones allocates nothing. */
void rn_arena_reset(rn_arena *arena);

/*
 * Resets the arena and makes its memory one block with room to spare, so that other allocations of
 * about the same total also fit. One block is kept as it is.
 */
RN_MUST_CHECK rn_status rn_arena_consolidate(rn_arena *arena);

/* Whether what was allocated since the last reset lies in more than one block. */
bool rn_arena_is_scattered(const rn_arena *arena);

/* Frees everything. The arena is then empty and can be used again. */
void rn_arena_release(rn_arena *arena);

#endif
