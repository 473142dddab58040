/* Guard pages that are reserved and never committed. */
#include "tests/support/guard_pages.h"

#include "runtime/os/pages.h"
#include "runtime/os/windows/system.h"

char *guard_pages_allocate(size_t size)
{
    size_t page = rn_page_size();
    char *start = VirtualAlloc(NULL, size + 2 * page, MEM_RESERVE, PAGE_NOACCESS);
    if (start == NULL ||
        (size > 0 && VirtualAlloc(start + page, size, MEM_COMMIT, PAGE_READWRITE) == NULL)) {
        return NULL;
    }
    return start + page;
}

void guard_pages_free(char *pages, size_t size)
{
    (void)size;
    VirtualFree(pages - rn_page_size(), 0, MEM_RELEASE);
}
