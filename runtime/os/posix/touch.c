/* Faults pages in by reading them, which works wherever memory has pages. */
#include "runtime/os/pages.h"

#include <stdint.h>

/* The reads may fall between objects, or on one that another thread is writing. */
__attribute__((no_sanitize("address", "thread"))) void rn_pages_touch(const void *bytes,
                                                                      size_t size)
{
    const volatile char *first = bytes;
    size_t page_size = rn_page_size();

    for (size_t at = 0; at < size; at += page_size - ((uintptr_t)bytes + at) % page_size) {
        (void)first[at];
    }
}
