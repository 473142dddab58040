/* A module's memory only grows, and has no pages to give back. So these come from the heap too. */
#include "runtime/os/pages.h"

#include <stdlib.h>

enum {
    /* The host's, as a rule. WebAssembly's own pages are only the unit in which memory grows. */
    HOST_PAGE = 4096
};

void *rn_heap_allocate(size_t size, size_t alignment)
{
    void *memory = NULL;
    return posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
}

void rn_heap_free(void *memory)
{
    free(memory);
}

size_t rn_page_size(void)
{
    return HOST_PAGE;
}

void *rn_pages_allocate(size_t size)
{
    return rn_heap_allocate(size, HOST_PAGE);
}

void rn_pages_free(void *pages, size_t size)
{
    (void)size;
    rn_heap_free(pages);
}

void rn_pages_advise(void *pages, size_t size, rn_page_advice advice)
{
    (void)pages;
    (void)size;
    (void)advice;
}

/* Whatever is worth reading has been written, since no file is mapped. */
void rn_pages_touch(const void *bytes, size_t size)
{
    (void)bytes;
    (void)size;
}
