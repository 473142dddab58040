/* The one door to the heap. */
#include "runtime/base/allocator.h"

#include "runtime/base/integer.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 * 1024 * 1024,
    SMALLEST_POPULATED = 32 * 1024,
};

/* Advice is only that, so a failure changes nothing. It is for the pages that the range fills. */
static void advise(void *memory, size_t size, size_t page, int advice)
{
    size_t skipped = -(uintptr_t)memory % page;
    if (size >= skipped + page) {
        madvise((char *)memory + skipped, (size - skipped) / page * page, advice);
    }
}

/* Huge pages take one fault where small ones take 512, and spare the TLB as weights stream by. */
static void *allocate_from_heap(size_t size)
{
    void *memory = NULL;
    if (posix_memalign(&memory, size >= HUGE_PAGE ? HUGE_PAGE : RN_ALIGNMENT, size) != 0) {
        return NULL;
    }

    advise(memory, size, HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

void *rn_allocate(const rn_allocator *allocator, size_t size)
{
    if (size > PTRDIFF_MAX) {
        return NULL;
    }

    size = RN_MAX(size, 1);
    if (allocator->allocate != NULL) {
        return allocator->allocate(allocator->user, size, RN_ALIGNMENT);
    }
    return allocate_from_heap(size);
}

void rn_populate(const rn_allocator *allocator, void *memory, size_t size)
{
    /* Huge pages are left to the threads that fill them. */
    size_t rest = size % HUGE_PAGE;
    if (allocator->allocate == NULL && rest >= SMALLEST_POPULATED) {
        advise((char *)memory + size - rest, rest, (size_t)sysconf(_SC_PAGESIZE),
               MADV_POPULATE_WRITE);
    }
}

void rn_release(const rn_allocator *allocator, void *memory)
{
    if (allocator->allocate == NULL) {
        free(memory);
    } else if (memory != NULL) {
        allocator->release(allocator->user, memory);
    }
}

void rn_depopulate(const rn_allocator *allocator, void *memory, size_t size)
{
    if (allocator->allocate == NULL) {
        advise(memory, size, (size_t)sysconf(_SC_PAGESIZE), MADV_DONTNEED);
    }
}

rn_status rn_buffer_reserve(rn_buffer *buffer, const rn_allocator *allocator, size_t size)
{
    if (buffer->data != NULL && size <= buffer->capacity) {
        return RN_OK;
    }

    rn_buffer_release(buffer, allocator);
    buffer->data = rn_allocate(allocator, size);
    if (buffer->data == NULL) {
        return RN_FAIL(RN_OUT_OF_MEMORY, "out of memory: could not get %zu bytes", size);
    }

    rn_populate(allocator, buffer->data, size);
    buffer->capacity = size;
    return RN_OK;
}

void rn_buffer_release(rn_buffer *buffer, const rn_allocator *allocator)
{
    rn_release(allocator, buffer->data);
    *buffer = (rn_buffer){0};
}
