/* The dynamic linker, and the file names of ELF libraries. */
#include "runtime/os/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

void *rn_library_open(const char *name, int major_version)
{
    char file_name[NAME_MAX + 1];
    snprintf(file_name, sizeof file_name, "lib%s.so.%d", name, major_version);
    return dlopen(file_name, RTLD_NOW | RTLD_LOCAL);
}

bool rn_library_find(void *library, const char *name, void *function)
{
    /* C has no cast from a data pointer to a function pointer. */
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

const char *rn_library_error(void)
{
    return dlerror();
}
