/* The file names and the layout of Mach-O libraries. */
#include "runtime/os/library.h"

#include "runtime/os/pages.h"

#include <dlfcn.h>
#include <limits.h>
#include <mach-o/loader.h>
#include <stdio.h>
#include <string.h>

void *rn_library_open(const char *name, int major_version)
{
    char file_name[NAME_MAX + 1];
    snprintf(file_name, sizeof file_name, "lib%s.%d.dylib", name, major_version);
    return dlopen(file_name, RTLD_NOW | RTLD_LOCAL);
}

/* The C library lies in a cache that all processes share, and so is mostly in memory already. */
void rn_library_touch_code(void)
{
    /* A program that links the engine statically may be huge, and mostly not the engine. */
    static const size_t largest_segment = (size_t)16 << 20;

    Dl_info found;
    if (dladdr(&largest_segment, &found) == 0) {
        return;
    }

    /* The segment that holds the code and the constants starts with the file's header. */
    const struct mach_header_64 *header = found.dli_fbase;
    const char *next = (const char *)(header + 1);
    for (uint32_t i = 0; i < header->ncmds; i++) {
        const struct segment_command_64 *command = (const void *)next;
        if (command->cmd == LC_SEGMENT_64 && strcmp(command->segname, SEG_TEXT) == 0 &&
            command->filesize <= largest_segment) {
            rn_pages_touch(header, command->filesize);
        }
        next += command->cmdsize;
    }
}
