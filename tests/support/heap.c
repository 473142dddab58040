/* Stands in for glibc's allocating functions. Under a sanitizer, its hook does the counting. */
#include "tests/support/heap.h"

#include <errno.h>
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

_Thread_local bool (*test_heap_refuses)(void);

static _Thread_local bool is_host_allocating;

static void count_allocation(void)
{
    heap_allocations += !is_host_allocating;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
#ifdef IS_SANITIZED

#define NEXT(function) __interceptor_##function

void __sanitizer_malloc_hook(const volatile void *memory, size_t size);

void __sanitizer_malloc_hook(const volatile void *memory, size_t size)
{
    (void)memory;
    (void)size;
    count_allocation();
}

#else

#define NEXT(function) __libc_##function

#endif

void *NEXT(malloc)(size_t size);
void *NEXT(calloc)(size_t count, size_t size);
void *NEXT(realloc)(void *memory, size_t size);
void *NEXT(memalign)(size_t alignment, size_t size);

/* A sanitizer calls these as it starts, before instrumented code can run. */
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "thread", "undefined")))

UNINSTRUMENTED static bool is_granted(void)
{
#ifndef IS_SANITIZED
    count_allocation();
#endif
    if (test_heap_refuses != NULL && test_heap_refuses()) {
        errno = ENOMEM;
        return false;
    }
    return true;
}

UNINSTRUMENTED void *malloc(size_t size)
{
    return is_granted() ? NEXT(malloc)(size) : NULL;
}

UNINSTRUMENTED void *calloc(size_t count, size_t size)
{
    return is_granted() ? NEXT(calloc)(count, size) : NULL;
}

UNINSTRUMENTED void *realloc(void *memory, size_t size)
{
    return is_granted() ? NEXT(realloc)(memory, size) : NULL;
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return is_granted() ? NEXT(memalign)(alignment, size) : NULL;
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = aligned_alloc(alignment, size);
    return *memory != NULL ? 0 : ENOMEM;
}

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
    atomic_fetch_add_explicit(&allocator->allocations, allocate(&memory, alignment, size) == 0,
                              memory_order_relaxed);
    is_host_allocating = false;
    return memory;
}

void test_release(void *user, void *memory)
{
    atomic_fetch_add_explicit(&((test_allocator *)user)->releases, 1, memory_order_relaxed);
    free(memory);
}
