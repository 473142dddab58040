/* Memory between two pages that fault when they are touched. Each system has its own source. */
#ifndef TESTS_SUPPORT_GUARD_PAGES_H
#define TESTS_SUPPORT_GUARD_PAGES_H

#include <stddef.h>

/* `size` is a multiple of rn_page_size, and may be 0. NULL on failure. */
char *guard_pages_allocate(size_t size);
void guard_pages_free(char *pages, size_t size);

#endif
