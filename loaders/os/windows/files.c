/* Windows files and folders, by their names in UTF-16. */
#include "loaders/os/files.h"

#include "runtime/os/file.h"
#include "runtime/os/windows/system.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <string.h>

static HANDLE copy_standard_input(void)
{
    HANDLE self = GetCurrentProcess();
    HANDLE copy = INVALID_HANDLE_VALUE;
    if (!DuplicateHandle(self, GetStdHandle(STD_INPUT_HANDLE), self, &copy, 0, FALSE,
                         DUPLICATE_SAME_ACCESS)) {
        rn_windows_fail();
        return INVALID_HANDLE_VALUE;
    }
    return copy;
}

static rn_file_info describe(HANDLE handle)
{
    rn_file_info info = {.kind = RN_FILE_OTHER};
    rn_file_describe((rn_file){(intptr_t)handle}, &info);
    return info;
}

/* Takes over the handle, whether or not it succeeds. */
static FILE *make_stream(HANDLE handle)
{
    bool is_folder = describe(handle).kind == RN_FILE_FOLDER;
    int descriptor = is_folder ? -1 : _open_osfhandle((intptr_t)handle, _O_RDONLY | _O_NOINHERIT);
    if (descriptor < 0) {
        CloseHandle(handle);
        errno = is_folder ? EISDIR : EMFILE;
        return NULL;
    }

    FILE *file = _fdopen(descriptor, "rb");
    if (file == NULL) {
        _close(descriptor);
    }
    return file;
}

FILE *rn_open_to_read(const char *path)
{
    HANDLE handle = strcmp(path, RN_STANDARD_INPUT) == 0 ? copy_standard_input()
                                                         : rn_windows_open(path, GENERIC_READ);
    return handle != INVALID_HANDLE_VALUE ? make_stream(handle) : NULL;
}

uint64_t rn_opened_size(FILE *file)
{
    return describe(rn_windows_handle(_get_osfhandle(_fileno(file)))).size;
}

path_target rn_path_target(const char *path)
{
    rn_wide_path wide;
    if (rn_windows_widen(path, &wide) && rn_windows_is_device(&wide)) {
        return PATH_TO_OTHER;
    }

    HANDLE handle = rn_windows_open(path, 0);
    if (handle == INVALID_HANDLE_VALUE) {
        return PATH_TO_NOTHING;
    }

    rn_file_kind kind = describe(handle).kind;
    CloseHandle(handle);
    if (kind == RN_FILE_FOLDER) {
        return PATH_TO_FOLDER;
    }
    return kind == RN_FILE_REGULAR ? PATH_TO_FILE : PATH_TO_OTHER;
}

bool rn_path_is_listed(const char *path)
{
    rn_wide_path wide;
    return rn_windows_widen(path, &wide) &&
           GetFileAttributesW(wide.text) != INVALID_FILE_ATTRIBUTES;
}

static bool has_drive(const char *path)
{
    return path[0] != '\0' && path[1] == ':';
}

bool rn_path_has_root(const char *path)
{
    return path[0] == '/' || path[0] == '\\' || has_drive(path);
}

const char *rn_path_last_part(const char *path)
{
    const char *part = has_drive(path) ? path + strlen("C:") : path;
    for (const char *separator = NULL; (separator = strpbrk(part, "/\\")) != NULL;) {
        part = separator + 1;
    }
    return part;
}

/* INVALID_HANDLE_VALUE sets errno. */
static HANDLE start_search(const char *folder, WIN32_FIND_DATAW *entry)
{
    path_target target = rn_path_target(folder);
    if (target != PATH_TO_FOLDER) {
        errno = target == PATH_TO_NOTHING ? errno : ENOTDIR;
        return INVALID_HANDLE_VALUE;
    }

    char pattern[RN_PATH_CAPACITY + sizeof "/*"];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    rn_wide_path wide;
    if (!rn_windows_widen(pattern, &wide)) {
        return INVALID_HANDLE_VALUE;
    }

    HANDLE search = FindFirstFileW(wide.text, entry);
    if (search == INVALID_HANDLE_VALUE) {
        rn_windows_fail();
    }
    return search;
}

bool rn_folder_visit(const char *path, bool (*visit)(void *context, const char *name),
                     void *context)
{
    WIN32_FIND_DATAW entry;
    HANDLE search = start_search(path, &entry);
    if (search == INVALID_HANDLE_VALUE) {
        return false;
    }

    bool ok = true;
    do {
        /* A unit of UTF-16 takes up to three bytes. */
        char name[3 * MAX_PATH];
        WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, name, sizeof name, NULL, NULL);
        ok = visit(context, name);
    } while (ok && FindNextFileW(search, &entry));

    ok = ok && (GetLastError() == ERROR_NO_MORE_FILES || rn_windows_fail());
    FindClose(search);
    return ok;
}
