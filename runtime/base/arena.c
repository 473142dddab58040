/* A bump allocator over a chain of blocks. */
#include "runtime/base/arena.h"

#include "runtime/base/integer.h"
#include "runtime/base/poison.h"

#include <string.h>

enum {
    SMALLEST_BLOCK = 4 * 1024,
    LARGEST_GROWN_BLOCK = 256 * 1024,
    LARGEST_EXPECTED_BLOCK = 64 * 1024 * 1024,
    SMALLEST_LOOSE = 32 * 1024,
};

/* Unused bytes stay poisoned, so that AddressSanitizer sees overruns inside a block. */
struct rn_arena_block {
    rn_arena_block *next;
    size_t capacity;
    alignas(RN_ALIGNMENT) unsigned char bytes[];
};

static void release_block(rn_arena *arena, rn_arena_block *block)
{
    RN_UNPOISON(block->bytes, block->capacity);
    rn_release(&arena->allocator, block);
}

void rn_arena_trim(rn_arena *arena)
{
    rn_arena_block *block = arena->current;
    if (block != NULL) {
        rn_depopulate(&arena->allocator, block->bytes + arena->used, block->capacity - arena->used);
    }
}

/* Moves on to a block of at least `size` bytes: the next kept one if it will do, else a new one. */
static bool advance(rn_arena *arena, size_t size)
{
    rn_arena_block **link = arena->current != NULL ? &arena->current->next : &arena->first;
    rn_arena_block *kept = *link;

    if (kept == NULL || kept->capacity < size) {
        size_t grown = arena->current != NULL ? 2 * arena->current->capacity : SMALLEST_BLOCK;
        size_t capacity = RN_MAX(size, RN_MIN(grown, LARGEST_GROWN_BLOCK));
        capacity = RN_MAX(capacity, RN_MIN(arena->expected, LARGEST_EXPECTED_BLOCK));

        rn_arena_block *block =
            rn_allocate(&arena->allocator, rn_size_add(sizeof *block, capacity));
        if (block == NULL) {
            return false;
        }
        rn_populate(&arena->allocator, block, capacity);
        block->capacity = capacity;
        block->next = kept != NULL ? kept->next : NULL;
        RN_POISON(block->bytes, capacity);
        *link = block;

        /* Replacing the small block, not skipping it, keeps a reused arena from only growing. */
        if (kept != NULL) {
            release_block(arena, kept);
        }
    }

    /* The last huge page of a large block is in memory, however little of it was used. */
    if (arena->expected > 0) {
        rn_arena_trim(arena);
    }

    arena->current = *link;
    arena->used = 0;
    return true;
}

static void *cut(rn_arena *arena, size_t size, size_t alignment)
{
    size_t start = (arena->used + alignment - 1) & ~(alignment - 1);
    if (arena->current == NULL || rn_size_add(start, size) > arena->current->capacity) {
        if (!advance(arena, size)) {
            return NULL;
        }
        start = 0;
    }

    arena->total += start + size - arena->used;
    arena->most = RN_MAX(arena->most, arena->total);
    arena->used = start + size;
    RN_UNPOISON(arena->current->bytes + start, size);
    return arena->current->bytes + start;
}

static void *take_on_record(rn_arena *arena, size_t size, size_t alignment)
{
    rn_arena_record *record = cut(arena, sizeof *record, alignof(rn_arena_record));
    void *memory = record != NULL ? cut(arena, size, alignment) : NULL;
    if (memory == NULL) {
        return NULL;
    }

    *record = (rn_arena_record){memory, size, arena->records};
    arena->records = record;
    return memset(memory, 0, size);
}

static void *take(rn_arena *arena, size_t size, size_t alignment)
{
    return arena->keeps_records ? take_on_record(arena, size, alignment)
                                : cut(arena, size, alignment);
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
    if (size < SMALLEST_LOOSE || arena->keeps_records) {
        return rn_arena_allocate_bulk(arena, size);
    }

    rn_loose *loose = rn_allocate(&arena->allocator, rn_size_add(sizeof *loose, size));
    if (loose == NULL) {
        return NULL;
    }

    rn_populate(&arena->allocator, loose, size);
    *loose = (rn_loose){.next = arena->loose, .size = size};
    if (loose->next != NULL) {
        loose->next->previous = loose;
    }
    arena->loose = loose;
    arena->loose_total += size;
    return loose->bytes;
}

void rn_arena_release_loose(rn_arena *arena, rn_loose *loose)
{
    *(loose->previous != NULL ? &loose->previous->next : &arena->loose) = loose->next;
    if (loose->next != NULL) {
        loose->next->previous = loose->previous;
    }

    /* The C library would keep the pages for later. */
    rn_depopulate(&arena->allocator, loose->bytes, loose->size);
    rn_release(&arena->allocator, loose);
}

void *rn_arena_copy(rn_arena *arena, const void *source, size_t count, size_t element_size)
{
    size_t size = rn_size_mul(count, element_size);
    void *memory = take(arena, size, alignof(max_align_t));
    return memory != NULL && size > 0 ? memcpy(memory, source, size) : memory;
}

char *rn_arena_copy_string(rn_arena *arena, const char *string)
{
    return rn_arena_copy(arena, string, strlen(string) + 1, 1);
}

void rn_arena_rewind(rn_arena *arena, rn_arena_mark mark)
{
    rn_arena_block *block = mark.current != NULL ? mark.current : arena->first;
    for (size_t kept = mark.used; block != NULL; block = block->next, kept = 0) {
        RN_POISON(block->bytes + kept, block->capacity - kept);
    }

    arena->current = mark.current;
    arena->used = mark.used;
    arena->total = mark.total;
}

void rn_arena_reset(rn_arena *arena)
{
    rn_arena_rewind(arena, (rn_arena_mark){0});
}

bool rn_arena_is_scattered(const rn_arena *arena)
{
    return arena->current != NULL && arena->current != arena->first;
}

rn_status rn_arena_consolidate(rn_arena *arena)
{
    size_t total = 0;
    for (const rn_arena_block *block = arena->first; block != NULL; block = block->next) {
        total = rn_size_add(total, block->capacity);
    }

    bool has_room = true;
    if (arena->first != NULL && arena->first->next != NULL) {
        rn_arena_release(arena);
        has_room = advance(arena, rn_size_mul(total, 2));
    }

    rn_arena_reset(arena);
    return has_room ? RN_OK : RN_FAIL_MEMORY();
}

void rn_arena_release(rn_arena *arena)
{
    while (arena->loose != NULL) {
        rn_loose *loose = arena->loose;
        arena->loose = loose->next;
        rn_release(&arena->allocator, loose);
    }
    while (arena->first != NULL) {
        rn_arena_block *block = arena->first;
        arena->first = block->next;
        release_block(arena, block);
    }
    rn_arena_reset(arena);
}
