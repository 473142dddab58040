/* The functions of a library that is loaded on first use. */
#ifndef LOADERS_DATA_LATE_LIBRARY_H
#define LOADERS_DATA_LATE_LIBRARY_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* For a struct that has a pointer under each function's name. */
#define LATE_DECLARE(name) __typeof__(name) *(name);

/* Sets the pointer at `function`. C has no cast to a function pointer from a data pointer. */
static inline bool late_find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

#endif
