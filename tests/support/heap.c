/* Counts allocations, through the sanitizer's hook or else by standing in for glibc's functions. */
#include "tests/support/heap.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED
#endif

/* A sanitizer itself allocates on each new thread, whenever that thread gets to start. */
#ifdef IS_SANITIZED
static _Thread_local size_t heap_allocations;
#else
static atomic_size_t heap_allocations;
#endif

static _Thread_local bool is_host_allocating;

static void count_allocation(void)
{
    heap_allocations += !is_host_allocating;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
#ifdef IS_SANITIZED

void __sanitizer_malloc_hook(const volatile void *memory, size_t size);

void __sanitizer_malloc_hook(const volatile void *memory, size_t size)
{
    (void)memory;
    (void)size;
    count_allocation();
}

#else

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

void *malloc(size_t size)
{
    count_allocation();
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    count_allocation();
    return __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    count_allocation();
    return __libc_realloc(memory, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    count_allocation();
    return __libc_memalign(alignment, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = aligned_alloc(alignment, size);
    return *memory != NULL ? 0 : ENOMEM;
}

#endif
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */

size_t test_heap_allocations(void)
{
    return heap_allocations;
}

void *test_allocate(void *user, size_t size, size_t alignment)
{
    /* The compiler takes it that the C library's functions read none of this file's variables. */
    static int (*volatile const allocate)(void **, size_t, size_t) = posix_memalign;

    test_allocator *allocator = user;
    if (allocator->limit != 0 && allocator->allocations >= allocator->limit) {
        return NULL;
    }

    void *memory = NULL;
    is_host_allocating = true;
    allocator->allocations += allocate(&memory, alignment, size) == 0;
    is_host_allocating = false;
    return memory;
}

void test_release(void *user, void *memory)
{
    ((test_allocator *)user)->releases++;
    free(memory);
}
