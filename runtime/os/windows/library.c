/* The loader, and the file names of DLLs. */
#include "runtime/os/library.h"

#include "runtime/os/pages.h"
#include "runtime/os/windows/system.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char error[MAX_PATH];

/*
 * It must lie beside the program, in System32, or in a folder that the host has added. Neither the
 * working folder nor PATH is searched, since anyone may have left a DLL there.
 */
void *rn_library_open(const char *name, int major_version)
{
    char version[sizeof "-2147483648" + 1];
    snprintf(version, sizeof version, "-%d", major_version);

    /* Each toolchain names DLLs in its own way. */
    const char *const forms[][2] = {{"lib", version}, {"", version}, {"lib", ""}, {"", ""}};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        char file_name[MAX_PATH];
        snprintf(file_name, sizeof file_name, "%s%s%s.dll", forms[i][0], name, forms[i][1]);

        HMODULE library = LoadLibraryExA(file_name, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
        if (library != NULL) {
            return library;
        }
    }

    snprintf(error, sizeof error, "put %s%s.dll, and the DLLs that it needs, beside the program",
             name, version);
    return NULL;
}

bool rn_library_find(void *library, const char *name, void *function)
{
    FARPROC address = GetProcAddress(library, name);
    memcpy(function, &address, sizeof address);
    if (address == NULL) {
        snprintf(error, sizeof error, "the DLL has no function %s", name);
    }
    return address != NULL;
}

const char *rn_library_error(void)
{
    return error[0] != '\0' ? error : NULL;
}

static void touch_module(HMODULE module)
{
    /* A program that links the engine statically may be huge, and most of it is not the engine's.
     */
    const size_t largest_section = (size_t)16 << 20;

    const char *base = (const char *)module;
    const IMAGE_NT_HEADERS *headers =
        (const void *)(base + ((const IMAGE_DOS_HEADER *)module)->e_lfanew);
    const IMAGE_SECTION_HEADER *sections = IMAGE_FIRST_SECTION(headers);

    for (size_t i = 0; i < headers->FileHeader.NumberOfSections; i++) {
        DWORD traits = sections[i].Characteristics;
        size_t size = sections[i].Misc.VirtualSize;
        bool is_wanted = (traits & IMAGE_SCN_MEM_READ) && !(traits & IMAGE_SCN_MEM_DISCARDABLE);
        if (is_wanted && size <= largest_section) {
            rn_pages_touch(base + sections[i].VirtualAddress, size);
        }
    }
}

void rn_library_touch_code(void)
{
    static const wchar_t within_engine;
    const DWORD by_address =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;

    HMODULE module = NULL;
    if (GetModuleHandleExW(by_address, &within_engine, &module)) {
        touch_module(module);
    }

    module = GetModuleHandleW(L"ucrtbase.dll");
    if (module != NULL) {
        touch_module(module);
    }
}
