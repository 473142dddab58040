/*
 * Counting and refusing allocations: those from the C library's heap, and those from a host's
 * allocator.
 */
#ifndef TESTS_SUPPORT_HEAP_H
#define TESTS_SUPPORT_HEAP_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Goes up with each use of the heap: by any thread, or under a sanitizer by the calling one. */
size_t test_heap_allocations(void);

/* Asked before each of the calling thread's uses of the heap, unless it is NULL. */
extern _Thread_local bool (*test_heap_refuses)(void);

/* The `user` of the two functions below, whose memory the count above leaves out. */
typedef struct {
    atomic_size_t allocations;
    atomic_size_t releases;
    size_t limit; /* allocations past this many are refused; 0 for no limit */
} test_allocator;

void *test_allocate(void *user, size_t size, size_t alignment);
void test_release(void *user, void *memory);

#endif
