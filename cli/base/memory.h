/* Memory for the command's own bookkeeping. Running out ends the process, so none returns NULL. */
#ifndef CLI_BASE_MEMORY_H
#define CLI_BASE_MEMORY_H

#include "loaders/data/failure.h"

#include <stddef.h>

/* Passes on what an allocating call returned. */
void *must_exist(void *memory) __attribute__((returns_nonnull));

/* Zeroed. The count may be 0. */
void *allocate_array(size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for one more element, in an array that only this function has sized. */
void *grow_array(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* A new string, which the caller frees. */
char *format_string(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

#endif
