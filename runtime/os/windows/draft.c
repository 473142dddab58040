/* Drafts. A writer shares its own with nobody, so only those of dead writers can be deleted. */
#include "runtime/os/draft.h"

#include "runtime/os/windows/system.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define PREFIX "runnel-draft-"

/* `path` names a file in the last of them. Making that file shows whether this has worked. */
static void make_folders(char *path)
{
    for (char *end = strpbrk(path + 1, "/\\"); end != NULL; end = strpbrk(end + 1, "/\\")) {
        char separator = *end;
        rn_wide_path wide;

        *end = '\0';
        if (rn_windows_widen(path, &wide)) {
            CreateDirectoryW(wide.text, NULL);
        }
        *end = separator;
    }
}

static void remove_file(const char *path)
{
    rn_wide_path wide;
    if (rn_windows_widen(path, &wide)) {
        DeleteFileW(wide.text);
    }
}

static void remove_abandoned(const char *folder)
{
    char path[RN_PATH_CAPACITY + MAX_PATH];
    snprintf(path, sizeof path, "%s/" PREFIX "*", folder);

    rn_wide_path pattern;
    WIN32_FIND_DATAW entry;
    HANDLE search = rn_windows_widen(path, &pattern) ? FindFirstFileW(pattern.text, &entry)
                                                     : INVALID_HANDLE_VALUE;
    if (search == INVALID_HANDLE_VALUE) {
        return;
    }

    do {
        snprintf(path, sizeof path, "%s/%ls", folder, entry.cFileName);
        remove_file(path);
    } while (FindNextFileW(search, &entry));
    FindClose(search);
}

static bool choose_name(const char *folder, rn_file_draft *draft)
{
    static atomic_uint count;
    int length = snprintf(draft->path, sizeof draft->path, "%s/" PREFIX "%lx-%x-%llx", folder,
                          GetCurrentProcessId(), atomic_fetch_add(&count, 1),
                          (unsigned long long)rn_file_time_now());
    errno = ENAMETOOLONG;
    return (size_t)length < sizeof draft->path;
}

bool rn_file_draft_open(const char *folder, rn_file_draft *draft)
{
    rn_wide_path wide;
    if (!choose_name(folder, draft) || !rn_windows_widen(draft->path, &wide)) {
        return false;
    }
    make_folders(draft->path);
    remove_abandoned(folder);

    HANDLE file = CreateFileW(wide.text, GENERIC_WRITE, 0, NULL, CREATE_NEW, 0, NULL);
    draft->file.handle = (intptr_t)file;
    return file != INVALID_HANDLE_VALUE || rn_windows_fail();
}

bool rn_file_draft_write(const rn_file_draft *draft, const void *bytes, size_t size)
{
    DWORD count = 0;
    for (size_t done = 0; done < size; done += count) {
        if (!WriteFile(rn_windows_handle(draft->file.handle), (const char *)bytes + done,
                       rn_windows_transfer_size(size - done), &count, NULL)) {
            return rn_windows_fail();
        }
    }
    return true;
}

static bool move_file(const char *from, const char *to)
{
    rn_wide_path wide_from;
    rn_wide_path wide_to;
    return rn_windows_widen(from, &wide_from) && rn_windows_widen(to, &wide_to) &&
           (MoveFileExW(wide_from.text, wide_to.text, MOVEFILE_REPLACE_EXISTING) ||
            rn_windows_fail());
}

bool rn_file_draft_commit(const rn_file_draft *draft, const char *path, int64_t modified_ns)
{
    HANDLE file = rn_windows_handle(draft->file.handle);
    ULARGE_INTEGER ticks = {.QuadPart = (ULONGLONG)rn_windows_ticks(modified_ns)};
    FILETIME time = {ticks.LowPart, ticks.HighPart};

    bool is_whole =
        (FlushFileBuffers(file) && SetFileTime(file, NULL, NULL, &time)) || rn_windows_fail();
    CloseHandle(file);
    if (is_whole && move_file(draft->path, path)) {
        return true;
    }

    int cause = errno;
    remove_file(draft->path);
    errno = cause;
    return false;
}

void rn_file_draft_abandon(const rn_file_draft *draft)
{
    int cause = errno;
    rn_file_close(draft->file);
    remove_file(draft->path);
    errno = cause;
}
