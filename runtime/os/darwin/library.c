/* The file names and the layout of Mach-O libraries. */
#include "runtime/os/library.h"

#include "runtime/os/pages.h"

#include <dlfcn.h>
#include <limits.h>
#include <mach-o/getsect.h>
#include <stdio.h>

void *rn_library_open(const char *name, int major_version)
{
    char file_name[NAME_MAX + 1];
    snprintf(file_name, sizeof file_name, "lib%s.%d.dylib", name, major_version);
    return dlopen(file_name, RTLD_NOW | RTLD_LOCAL);
}

/* The C library lies in a cache that all processes share, and so is in memory already. */
void rn_library_touch_code(void)
{
    /* A program that links the engine statically may be huge, and mostly not the engine. */
    static const size_t largest_segment = (size_t)16 << 20;
    static const char *const segments[] = {"__TEXT", "__DATA_CONST"};

    Dl_info found;
    if (dladdr(segments, &found) == 0) {
        return;
    }

    for (size_t i = 0; i < sizeof segments / sizeof *segments; i++) {
        unsigned long size = 0;
        const uint8_t *bytes = getsegmentdata(found.dli_fbase, segments[i], &size);
        if (bytes != NULL && size <= largest_segment) {
            rn_pages_touch(bytes, size);
        }
    }
}
