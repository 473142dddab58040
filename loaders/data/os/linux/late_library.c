/* The dynamic linker. Binding lazily spares the time of the many functions that are never called.
 */
#include "loaders/data/os/late_library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

void *late_open(const char *name, int major_version)
{
    char file_name[NAME_MAX + 1];
    snprintf(file_name, sizeof file_name, "lib%s.so.%d", name, major_version);
    return dlopen(file_name, RTLD_LAZY | RTLD_LOCAL);
}
