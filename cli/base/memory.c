/* Allocates memory, or ends the process. */
#include "cli/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void *must_exist(void *memory)
{
    if (!memory) {
        fputs("runnel: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate_array(size_t count, size_t size)
{
    return must_exist(calloc(count > 0 ? count : 1, size));
}

void *grow_array(void *array, size_t count, size_t size)
{
    /* Capacities are powers of two, so the count tells when the array is full. */
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? must_exist(reallocarray(array, count > 0 ? 2 * count : 1, size)) : array;
}

char *format_string(const char *format, ...)
{
    char *string = NULL;

    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);

    return must_exist(length < 0 ? NULL : string);
}
