/* Aligned blocks and virtual memory. */
#include "runtime/os/pages.h"

#include "runtime/os/windows/system.h"

#include <malloc.h>

void *rn_heap_allocate(size_t size, size_t alignment)
{
    return _aligned_malloc(size, alignment);
}

void rn_heap_free(void *memory)
{
    _aligned_free(memory);
}

/* It is the same on every processor that Windows runs on. */
size_t rn_page_size(void)
{
    return 4096;
}

void *rn_pages_allocate(size_t size)
{
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

static bool is_view_of_file(const void *pages)
{
    MEMORY_BASIC_INFORMATION region;
    return VirtualQuery(pages, &region, sizeof region) != 0 && region.Type == MEM_MAPPED;
}

void rn_pages_free(void *pages, size_t size)
{
    (void)size;
    if (is_view_of_file(pages)) {
        UnmapViewOfFile(pages);
    } else {
        VirtualFree(pages, 0, MEM_RELEASE);
    }
}

/* Large pages need a privilege, and nothing fills pages faster than writing them does. */
void rn_pages_advise(void *pages, size_t size, rn_page_advice advice)
{
    if (advice != RN_PAGES_EVICT) {
        return;
    }

    if (!is_view_of_file(pages)) {
        VirtualAlloc(pages, size, MEM_RESET, PAGE_READWRITE);
    }

    /* Unlocking pages that are not locked takes them out of the working set. */
    VirtualUnlock(pages, size);
}
