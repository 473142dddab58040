/* Reaching into a library that was loaded with dlopen. */
#ifndef RN_OS_LIBRARY_H
#define RN_OS_LIBRARY_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* Sets the function pointer at `function`. C has no cast to one from a data pointer. */
static inline bool rn_find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

#endif
