/* Aligned blocks and anonymous mappings. */
#include "runtime/os/pages.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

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
    return (size_t)sysconf(_SC_PAGESIZE);
}

void *rn_pages_allocate(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages != MAP_FAILED ? pages : NULL;
}

void rn_pages_free(void *pages, size_t size)
{
    munmap(pages, size);
}
