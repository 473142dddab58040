/* Windows paths. A real one is written as C:/folder/file or //server/share/file. */
#include "runtime/os/path.h"

#include "runtime/os/windows/system.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#define SEPARATORS "/\\"

/* The system answers with \\?\C:\folder or \\?\UNC\server\share. */
static const wchar_t *plain_form(wchar_t *path)
{
    const wchar_t *share = L"\\\\?\\UNC\\";
    if (wcsncmp(path, share, wcslen(share)) != 0) {
        return path + wcslen(L"\\\\?\\");
    }

    wchar_t *start = path + wcslen(share) - 2;
    *start = L'\\';
    return start;
}

static bool read_real_path(HANDLE file, char real_path[RN_PATH_CAPACITY])
{
    rn_wide_path wide;
    DWORD length = GetFinalPathNameByHandleW(file, wide.text, RN_PATH_CAPACITY, 0);
    if (length >= RN_PATH_CAPACITY) {
        errno = ENAMETOOLONG;
        return false;
    }
    if (length == 0 || WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, plain_form(wide.text), -1,
                                           real_path, RN_PATH_CAPACITY, NULL, NULL) == 0) {
        return rn_windows_fail();
    }

    for (char *next = real_path; (next = strchr(next, '\\')) != NULL;) {
        *next = '/';
    }
    return true;
}

bool rn_path_resolve(const char *path, char real_path[RN_PATH_CAPACITY])
{
    HANDLE file = rn_windows_open(path, 0);
    if (file == INVALID_HANDLE_VALUE) {
        return false;
    }

    bool is_found = read_real_path(file, real_path);
    CloseHandle(file);
    return is_found;
}

/* Windows takes ".." from the text of a path, before it follows any link. */
bool rn_path_resolve_parent(const char *path, char real_path[RN_PATH_CAPACITY])
{
    char parent[RN_PATH_CAPACITY + sizeof "/.."];
    snprintf(parent, sizeof parent, "%s/..", path);
    return rn_path_resolve(parent, real_path);
}

/* A colon names a drive, or a stream within a file. */
bool rn_path_is_absolute_or_climbs(const char *path)
{
    for (const char *part = path; *part != '\0'; part += strspn(part, SEPARATORS)) {
        size_t length = strcspn(part, SEPARATORS);
        if (length == 2 && strncmp(part, "..", length) == 0) {
            return true;
        }
        part += length;
    }
    return strspn(path, SEPARATORS) > 0 || strchr(path, ':') != NULL;
}

/* Real paths have the case that is on the disk. Only that of a root ends with a slash. */
bool rn_path_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    length -= folder[length - 1] == '/';
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}
