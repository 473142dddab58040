/* For a system that cannot protect pages: the same memory, with nothing around it. */
#include "tests/support/guard_pages.h"

#include "runtime/os/pages.h"

#include <string.h>

char *guard_pages_allocate(size_t size)
{
    char *pages = rn_heap_allocate(size + 1, rn_page_size());
    return pages != NULL ? memset(pages, 0, size) : NULL;
}

void guard_pages_free(char *pages, size_t size)
{
    (void)size;
    rn_heap_free(pages);
}
