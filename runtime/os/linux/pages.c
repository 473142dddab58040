/* Advice about pages, for which each system has words of its own. */
#include "runtime/os/pages.h"

#include <sys/mman.h>

/* The wheel is built with headers from before Linux 5.14, and runs on later kernels too. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

void rn_pages_advise(void *pages, size_t size, rn_page_advice advice)
{
    static const int codes[] = {
        [RN_PAGES_HUGE] = MADV_HUGEPAGE,
        [RN_PAGES_SMALL] = MADV_NOHUGEPAGE,
        [RN_PAGES_POPULATE] = MADV_POPULATE_WRITE,
        [RN_PAGES_EVICT] = MADV_DONTNEED,
    };
    madvise(pages, size, codes[advice]);
}
