/* Memory from the system: aligned blocks of the heap, whole pages, and advice about their use. */
#ifndef RN_OS_PAGES_H
#define RN_OS_PAGES_H

#include <stddef.h>

/* `alignment` is a power of two, and no less than a pointer's size. NULL on failure. */
void *rn_heap_allocate(size_t size, size_t alignment);
void rn_heap_free(void *memory);

size_t rn_page_size(void);

/* Writable pages that lie outside the heap. `size` is above 0. NULL on failure. */
void *rn_pages_allocate(size_t size);

/* Frees all that one call of rn_pages_allocate or rn_file_map gave. */
void rn_pages_free(void *pages, size_t size);

typedef enum {
    RN_PAGES_HUGE,     /* back them with huge pages */
    RN_PAGES_SMALL,    /* stop doing so */
    RN_PAGES_POPULATE, /* they are about to be written */
    RN_PAGES_EVICT,    /* take their memory back: a file's are read again, and others are lost */
} rn_page_advice;

/* `pages` lies on a page's boundary. A system may ignore any advice. */
void rn_pages_advise(void *pages, size_t size, rn_page_advice advice);

/* Reads from each page that these bytes lie in, so that later reads take no fault. */
void rn_pages_touch(const void *bytes, size_t size);

#endif
