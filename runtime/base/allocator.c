/* The one door to the heap. */
#include "runtime/base/allocator.h"

#include "runtime/base/integer.h"
#include "runtime/os/pages.h"

#include <stdatomic.h>
#include <string.h>

enum {
    HUGE_PAGE = 2 * 1024 * 1024,
    SMALLEST_POPULATED = 32 * 1024,
};

/* Advises the system about the pages that lie wholly within the range. */
static void advise(void *memory, size_t size, size_t page, rn_page_advice advice)
{
    size_t skipped = -(uintptr_t)memory % page;
    if (size >= skipped + page) {
        rn_pages_advise((char *)memory + skipped, (size - skipped) / page * page, advice);
    }
}

/* Huge pages take one fault where small ones take 512, and spare the TLB as weights stream by. */
static void *allocate_from_heap(size_t size)
{
    void *memory = rn_heap_allocate(size, size >= HUGE_PAGE ? HUGE_PAGE : RN_ALIGNMENT);
    if (memory != NULL) {
        advise(memory, size, HUGE_PAGE, RN_PAGES_HUGE);
    }
    return memory;
}

static void *obtain(const rn_allocator *allocator, size_t size)
{
    void *memory = NULL;
    if (size <= PTRDIFF_MAX) {
        memory = allocator->allocate != NULL
                     ? allocator->allocate(allocator->user, size, RN_ALIGNMENT)
                     : allocate_from_heap(size);
    }

    if (memory == NULL) {
        rn_note_shortage(size, 0);
    }
    return memory;
}

static void give_back(const rn_allocator *allocator, void *memory)
{
    if (allocator->allocate == NULL) {
        rn_heap_free(memory);
    } else {
        allocator->release(allocator->user, memory);
    }
}

/* Under a budget, each block follows RN_ALIGNMENT bytes that hold its size. */
struct rn_budget {
    size_t limit;
    atomic_size_t holders;
    atomic_size_t used; /* relaxed, since an ordering would hide races from ThreadSanitizer */
};

rn_status rn_allocator_open_budget(rn_allocator *allocator, size_t limit)
{
    rn_budget *budget = obtain(allocator, sizeof *budget);
    if (budget == NULL) {
        return RN_FAIL_MEMORY();
    }

    budget->limit = limit;
    atomic_init(&budget->holders, 1);
    atomic_init(&budget->used, 0);
    allocator->budget = budget;
    return RN_OK;
}

rn_allocator rn_allocator_share_budget(const rn_allocator *allocator)
{
    if (allocator->budget != NULL) {
        atomic_fetch_add(&allocator->budget->holders, 1);
    }
    return *allocator;
}

void rn_allocator_close_budget(rn_allocator *allocator)
{
    if (allocator->budget != NULL && atomic_fetch_sub(&allocator->budget->holders, 1) == 1) {
        give_back(allocator, allocator->budget);
    }
    allocator->budget = NULL;
}

static bool draw(rn_budget *budget, size_t size)
{
    size_t used = atomic_load_explicit(&budget->used, memory_order_relaxed);
    do {
        if (size > budget->limit - used) {
            rn_note_shortage(size, budget->limit);
            return false;
        }
    } while (!atomic_compare_exchange_weak_explicit(&budget->used, &used, used + size,
                                                    memory_order_relaxed, memory_order_relaxed));
    return true;
}

rn_status rn_allocator_charge(const rn_allocator *allocator, size_t size)
{
    return allocator->budget == NULL || draw(allocator->budget, size) ? RN_OK : RN_FAIL_MEMORY();
}

void rn_allocator_refund(const rn_allocator *allocator, size_t size)
{
    if (allocator->budget != NULL) {
        atomic_fetch_sub_explicit(&allocator->budget->used, size, memory_order_relaxed);
    }
}

void *rn_allocate(const rn_allocator *allocator, size_t size)
{
    if (allocator->budget == NULL) {
        return obtain(allocator, RN_MAX(size, 1));
    }

    size = rn_size_add(size, RN_ALIGNMENT);
    if (!draw(allocator->budget, size)) {
        return NULL;
    }

    char *block = obtain(allocator, size);
    if (block == NULL) {
        rn_allocator_refund(allocator, size);
        return NULL;
    }

    memcpy(block, &size, sizeof size);
    return block + RN_ALIGNMENT;
}

void rn_populate(const rn_allocator *allocator, void *memory, size_t size)
{
    /* Huge pages are left to the threads that fill them. */
    size_t rest = size % HUGE_PAGE;
    if (allocator->allocate == NULL && rest >= SMALLEST_POPULATED) {
        advise((char *)memory + size - rest, rest, rn_page_size(), RN_PAGES_POPULATE);
    }
}

void rn_release(const rn_allocator *allocator, void *memory)
{
    if (memory == NULL) {
        return;
    }

    if (allocator->budget != NULL) {
        size_t size = 0;
        memory = (char *)memory - RN_ALIGNMENT;
        memcpy(&size, memory, sizeof size);
        rn_allocator_refund(allocator, size);
    }
    give_back(allocator, memory);
}

void rn_depopulate(const rn_allocator *allocator, void *memory, size_t size)
{
    if (allocator->allocate == NULL) {
        advise(memory, size, rn_page_size(), RN_PAGES_EVICT);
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
        return RN_FAIL_MEMORY();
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
