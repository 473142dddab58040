/* Advice about pages. macOS has no words for huge pages, nor for filling pages in. */
#include "runtime/os/pages.h"

#include <sys/mman.h>

/* Its MADV_DONTNEED would keep the contents, and so the memory. */
void rn_pages_advise(void *pages, size_t size, rn_page_advice advice)
{
    if (advice == RN_PAGES_EVICT) {
        madvise(pages, size, MADV_FREE);
    }
}
