/* The memory that a compiled model's caller supplies. Its `init` hands it out, once and for all. */
#ifndef RN_BARE_POOL_H
#define RN_BARE_POOL_H

#include "runtime/base/arena.h"

/* What is left of it. An empty one refuses everything. */
typedef struct {
    char *next;
    size_t left;
} rn_pool;

/* Uninitialized memory; NULL if too little is left. */
void *rn_pool_take(rn_pool *pool, size_t size, size_t alignment);

/* An allocator that takes from the pool, and never gives back. */
static inline rn_allocator rn_pool_allocator(rn_pool *pool)
{
    return (rn_allocator){.user = pool};
}

/* Gives an empty buffer all the memory that it will ever have. */
RN_MUST_CHECK rn_status rn_pool_fill_buffer(rn_pool *pool, rn_buffer *buffer, size_t size);

/* The same for an arena. One that gets none takes from its allocator, and cannot be reused. */
RN_MUST_CHECK rn_status rn_pool_fill_arena(rn_pool *pool, rn_arena *arena, size_t size);

/* What either of those takes beside `size`, at most. */
enum {
    RN_POOL_OVERHEAD = 2 * RN_ALIGNMENT
};

#endif
