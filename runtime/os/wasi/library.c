/* A module cannot load libraries, and its code lies outside its memory. */
#include "runtime/os/library.h"

#include <stddef.h>

void *rn_library_open(const char *name, int major_version)
{
    (void)name;
    (void)major_version;
    return NULL;
}

bool rn_library_find(void *library, const char *name, void *function)
{
    (void)library;
    (void)name;
    (void)function;
    return false;
}

const char *rn_library_error(void)
{
    return "WebAssembly has no shared libraries";
}

void rn_library_touch_code(void)
{
}
