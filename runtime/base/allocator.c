/* The one door to the heap. */
#include "runtime/base/allocator.h"

#include "runtime/base/integer.h"

#include <stdlib.h>

void *rn_allocate(const rn_allocator *allocator, size_t size)
{
    if (size > PTRDIFF_MAX) {
        return NULL;
    }

    size = RN_MAX(size, 1);
    if (allocator->allocate != NULL) {
        return allocator->allocate(allocator->user, size, RN_ALIGNMENT);
    }

    void *memory = NULL;
    return posix_memalign(&memory, RN_ALIGNMENT, size) == 0 ? memory : NULL;
}

void rn_release(const rn_allocator *allocator, void *memory)
{
    if (allocator->allocate == NULL) {
        free(memory);
    } else if (memory != NULL) {
        allocator->release(allocator->user, memory);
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

    buffer->capacity = size;
    return RN_OK;
}

void rn_buffer_release(rn_buffer *buffer, const rn_allocator *allocator)
{
    rn_release(allocator, buffer->data);
    *buffer = (rn_buffer){0};
}
