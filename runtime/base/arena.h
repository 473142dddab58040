/* Memory that is freed all at once, so that an early return leaks nothing. One thread at a time. */
#ifndef RN_BASE_ARENA_H
#define RN_BASE_ARENA_H

#include "runtime/base/allocator.h"

#include <stdbool.h>

typedef struct rn_arena_block rn_arena_block;

/* Set `allocator` and zero the rest to make an empty one. */
typedef struct rn_arena {
    rn_allocator allocator;
    rn_arena_block *first;
    rn_arena_block *current;
    size_t used; /* bytes of the current block */
} rn_arena;

/* Zeroed memory for `count` elements, aligned for any type; NULL on failure, never for size 0. */
void *rn_arena_allocate(rn_arena *arena, size_t count, size_t element_size);

#define RN_ARENA_NEW(arena, type, count) ((type *)rn_arena_allocate(arena, count, sizeof(type)))

/* Uninitialized memory on a multiple of RN_ALIGNMENT, for bulk data; NULL on failure. */
void *rn_arena_allocate_bulk(rn_arena *arena, size_t size);

/* Copies; NULL on failure. */
void *rn_arena_copy(rn_arena *arena, const void *source, size_t count, size_t element_size);
char *rn_arena_copy_string(rn_arena *arena, const char *string);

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
