/* Stands in for the engine's allocator and arenas, on memory that the caller supplies. */
#include "codegen/bare/pool.h"

#include "runtime/base/integer.h"

#include <string.h>

struct rn_arena_block {
    size_t capacity;
    alignas(RN_ALIGNMENT) char bytes[];
};

void *rn_pool_take(rn_pool *pool, size_t size, size_t alignment)
{
    size_t padding = -(uintptr_t)pool->next & (alignment - 1);
    if (pool->next == NULL || rn_size_add(padding, size) > pool->left) {
        return NULL;
    }

    char *memory = pool->next + padding;
    *pool = (rn_pool){memory + size, pool->left - padding - size};
    return memory;
}

rn_status rn_pool_fill_buffer(rn_pool *pool, rn_buffer *buffer, size_t size)
{
    void *memory = rn_pool_take(pool, size, RN_ALIGNMENT);
    if (memory == NULL) {
        return RN_OUT_OF_MEMORY;
    }
    *buffer = (rn_buffer){memory, size};
    return RN_OK;
}

rn_status rn_pool_fill_arena(rn_pool *pool, rn_arena *arena, size_t size)
{
    arena->first = rn_pool_take(pool, sizeof(rn_arena_block) + size, RN_ALIGNMENT);
    if (arena->first == NULL) {
        return RN_OUT_OF_MEMORY;
    }
    arena->first->capacity = size;
    return RN_OK;
}

void *rn_allocate(const rn_allocator *allocator, size_t size)
{
    return rn_pool_take(allocator->user, size, RN_ALIGNMENT);
}

void rn_release(const rn_allocator *allocator, void *memory)
{
    (void)allocator;
    (void)memory;
}

/* A buffer that cannot grow keeps what it has, so that calls which need less still work. */
rn_status rn_buffer_reserve(rn_buffer *buffer, const rn_allocator *allocator, size_t size)
{
    bool has_room = buffer->data != NULL && size <= buffer->capacity;
    return has_room ? RN_OK : rn_pool_fill_buffer(allocator->user, buffer, size);
}

void rn_buffer_release(rn_buffer *buffer, const rn_allocator *allocator)
{
    (void)buffer;
    (void)allocator;
}

static void *take(rn_arena *arena, size_t size, size_t alignment)
{
    rn_arena_block *block = arena->first;
    if (block == NULL) {
        return rn_pool_take(arena->allocator.user, size, alignment);
    }

    rn_pool rest = {block->bytes + arena->used, block->capacity - arena->used};
    void *memory = rn_pool_take(&rest, size, alignment);
    arena->used = block->capacity - rest.left;
    return memory;
}

void *rn_arena_allocate(rn_arena *arena, size_t count, size_t element_size)
{
    size_t size = rn_size_mul(count, element_size);
    void *memory = take(arena, size, alignof(max_align_t));
    return memory != NULL ? memset(memory, 0, size) : NULL;
}

void *rn_arena_allocate_bulk(rn_arena *arena, size_t size)
{
    return take(arena, size, RN_ALIGNMENT);
}

void *rn_arena_allocate_loose(rn_arena *arena, size_t size)
{
    return take(arena, size, RN_ALIGNMENT);
}

void *rn_arena_copy(rn_arena *arena, const void *source, size_t count, size_t element_size)
{
    size_t size = rn_size_mul(count, element_size);
    void *memory = take(arena, size, alignof(max_align_t));
    return memory != NULL && size > 0 ? memcpy(memory, source, size) : memory;
}

void rn_arena_rewind(rn_arena *arena, rn_arena_mark mark)
{
    arena->used = mark.used;
}

void rn_arena_reset(rn_arena *arena)
{
    arena->used = 0;
}

bool rn_arena_is_scattered(const rn_arena *arena)
{
    (void)arena;
    return false;
}

rn_status rn_arena_consolidate(rn_arena *arena)
{
    rn_arena_reset(arena);
    return RN_OK;
}

void rn_arena_release(rn_arena *arena)
{
    rn_arena_reset(arena);
}
