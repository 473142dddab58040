/* Paths in UTF-16, and errors as errno. */
#include "runtime/os/windows/system.h"

#include <errno.h>
#include <wchar.h>

#define DEVICE_PREFIX L"\\\\.\\"
#define LONG_PREFIX L"\\\\?\\"
#define LONG_SHARE_PREFIX LONG_PREFIX L"UNC"

/* A folder's path must leave room for a name of eight and three letters. */
enum {
    LONGEST_PLAIN_PATH = MAX_PATH - 13
};

static int errno_for(DWORD error)
{
    switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_NETWORK_ACCESS_DENIED:
    case ERROR_PRIVILEGE_NOT_HELD:
        return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
    case ERROR_PIPE_BUSY:
        return EBUSY;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
        return ENOMEM;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
        return EPIPE;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return ENAMETOOLONG;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_TOO_MANY_OPEN_FILES:
        return EMFILE;
    case ERROR_NO_UNICODE_TRANSLATION:
        return EILSEQ;
    default:
        return EIO;
    }
}

bool rn_windows_fail(void)
{
    errno = errno_for(GetLastError());
    return false;
}

static bool starts_with(const rn_wide_path *path, const wchar_t *start)
{
    return wcsncmp(path->text, start, wcslen(start)) == 0;
}

bool rn_windows_is_device(const rn_wide_path *path)
{
    return starts_with(path, DEVICE_PREFIX);
}

/* A host may not have declared that it takes long paths. In this form, every program has them. */
static void mark_as_long(rn_wide_path *path)
{
    bool is_share = starts_with(path, L"\\\\");
    const wchar_t *prefix = is_share ? LONG_SHARE_PREFIX : LONG_PREFIX;
    const wchar_t *kept = is_share ? path->text + 1 : path->text;

    wmemmove(path->text + wcslen(prefix), kept, wcslen(kept) + 1);
    wmemcpy(path->text, prefix, wcslen(prefix));
}

bool rn_windows_widen(const char *path, rn_wide_path *wide)
{
    wchar_t given[RN_PATH_CAPACITY];
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given, RN_PATH_CAPACITY) ==
        0) {
        return rn_windows_fail();
    }

    DWORD room = RN_PATH_CAPACITY - (DWORD)wcslen(LONG_SHARE_PREFIX);
    DWORD length = GetFullPathNameW(given, room, wide->text, NULL);
    if (length == 0 || length >= room) {
        errno = length == 0 ? ENOENT : ENAMETOOLONG;
        return false;
    }

    if (length > LONGEST_PLAIN_PATH && !starts_with(wide, LONG_PREFIX) &&
        !rn_windows_is_device(wide)) {
        mark_as_long(wide);
    }
    return true;
}

HANDLE rn_windows_open(const char *path, DWORD access)
{
    rn_wide_path wide;
    if (!rn_windows_widen(path, &wide)) {
        return INVALID_HANDLE_VALUE;
    }

    /* The flag is what lets a folder be opened. */
    DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    HANDLE file = CreateFileW(wide.text, access | FILE_READ_ATTRIBUTES, sharing, NULL,
                              OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (file == INVALID_HANDLE_VALUE) {
        rn_windows_fail();
    }
    return file;
}
