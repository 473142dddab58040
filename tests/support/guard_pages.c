/* Guard pages from mmap. */
#include "tests/support/guard_pages.h"

#include "runtime/os/pages.h"

#include <sys/mman.h>

char *guard_pages_allocate(size_t size)
{
    size_t page = rn_page_size();
    char *start = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED ||
        (size > 0 && mprotect(start + page, size, PROT_READ | PROT_WRITE) != 0)) {
        return NULL;
    }
    return start + page;
}

void guard_pages_free(char *pages, size_t size)
{
    size_t page = rn_page_size();
    munmap(pages - page, size + 2 * page);
}
