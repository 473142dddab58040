/* The dynamic linker, and the file names of ELF libraries. */
#include "runtime/os/library.h"

#include "runtime/os/pages.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

void *rn_library_open(const char *name, int major_version)
{
    char file_name[NAME_MAX + 1];
    snprintf(file_name, sizeof file_name, "lib%s.so.%d", name, major_version);
    return dlopen(file_name, RTLD_NOW | RTLD_LOCAL);
}

/*
 * Touches what was loaded from the file that holds a function. dl_iterate_phdr would be shorter,
 * but a child that is forked during it can never take its lock.
 */
static void touch_file_of(uintptr_t function)
{
    /* A program that links the engine statically may be huge, and most of it is not the engine's.
     */
    const size_t largest_segment = (size_t)16 << 20;

    void *address = NULL;
    memcpy(&address, &function, sizeof address);

    Dl_info found;
    if (dladdr(address, &found) == 0) {
        return;
    }

    const char *base = found.dli_fbase;
    const ElfW(Ehdr) *header = found.dli_fbase;
    const ElfW(Phdr) *segments = (const void *)(base + header->e_phoff);
    const ElfW(Phdr) *first = NULL;

    for (const ElfW(Phdr) *each = segments; each < segments + header->e_phnum; each++) {
        if (each->p_type == PT_LOAD) {
            first = first != NULL ? first : each;
            bool is_wanted = (each->p_flags & PF_R) != 0 && each->p_filesz <= largest_segment;
            rn_pages_touch(base + (each->p_vaddr - first->p_vaddr), is_wanted ? each->p_filesz : 0);
        }
    }
}

void rn_library_touch_code(void)
{
    touch_file_of((uintptr_t)rn_library_touch_code);
    touch_file_of((uintptr_t)memmove);
    touch_file_of((uintptr_t)expf);
}
