/*
 * Writes a draft beside a file and moves it over that. ReplaceFile will not do: it takes several
 * steps, and can fail with the old file gone.
 */
#include "loaders/data/os/draft.h"

#include "loaders/data/failure.h"
#include "loaders/os/files.h"
#include "runtime/os/windows/system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where a path leads. A device has only the last two. */
typedef struct {
    char folder[RN_PATH_CAPACITY];
    char path[2 * RN_PATH_CAPACITY];
    rn_wide_path wide;
    path_target kind;
} save_target;

struct file_draft {
    save_target target;
    rn_wide_path path; /* of the file beside the target */
    HANDLE handle;
};

/* A name that is listed but leads nowhere is a broken link, or a file that may not be looked at. */
static bool locate_new(const char *path, save_target *target)
{
    TRY(errno == ENOENT && !rn_path_is_listed(path) &&
        rn_path_resolve_parent(path, target->folder));

    const char *name = rn_path_last_part(path);
    errno = EINVAL;
    TRY(*name != '\0' && !strpbrk(name, "<>:\"|?*"));

    snprintf(target->path, sizeof target->path, "%s/%s", target->folder, name);
    return true;
}

static bool find_target(const char *path, save_target *target)
{
    target->kind = rn_path_target(path);
    switch (target->kind) {
    case PATH_TO_NOTHING:
        return locate_new(path, target) && rn_windows_widen(target->path, &target->wide);
    case PATH_TO_FILE:
        return rn_path_resolve(path, target->path) &&
               rn_path_resolve_parent(target->path, target->folder) &&
               rn_windows_widen(target->path, &target->wide);
    case PATH_TO_OTHER:
        return rn_windows_widen(path, &target->wide);
    default:
        errno = EISDIR;
        return false;
    }
}

/* Names that differ only in case are one name. */
char *draft_target_name(const char *path)
{
    save_target target;
    if (!find_target(path, &target)) {
        return NULL;
    }

    wchar_t *wide = target.wide.text;
    LCMapStringEx(LOCALE_NAME_INVARIANT, LCMAP_UPPERCASE, wide, -1, wide, RN_PATH_CAPACITY, NULL,
                  NULL, 0);

    char name[3 * RN_PATH_CAPACITY];
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, name, sizeof name, NULL, NULL);
    return strdup(name);
}

static bool can_open(const char *path, DWORD access)
{
    HANDLE handle = rn_windows_open(path, access);
    return handle != INVALID_HANDLE_VALUE && CloseHandle(handle);
}

static bool may_write(const save_target *target)
{
    return target->kind == PATH_TO_OTHER ||
           ((target->kind == PATH_TO_NOTHING || can_open(target->path, GENERIC_WRITE | DELETE)) &&
            can_open(target->folder, FILE_ADD_FILE));
}

bool draft_is_allowed(const char *path)
{
    save_target target;
    return find_target(path, &target) && may_write(&target);
}

/* Leaves NULL for a new file, and where the file system has no permissions, as FAT has none. */
static bool read_permissions(const save_target *target, void **permissions)
{
    DWORD size = 0;
    if (target->kind == PATH_TO_FILE) {
        GetFileSecurityW(target->wide.text, DACL_SECURITY_INFORMATION, NULL, 0, &size);
    }
    if (size == 0) {
        return true;
    }

    *permissions = malloc(size);
    return *permissions && (GetFileSecurityW(target->wide.text, DACL_SECURITY_INFORMATION,
                                             *permissions, size, &size) ||
                            rn_windows_fail());
}

/* Sharing the right to delete lets draft_remove work while the file is open. */
static bool create_beside(file_draft *draft, void *permissions)
{
    SECURITY_ATTRIBUTES security = {.nLength = sizeof security,
                                    .lpSecurityDescriptor = permissions};

    for (unsigned attempt = 0; draft->handle == INVALID_HANDLE_VALUE; attempt++) {
        char path[sizeof draft->target.path];
        snprintf(path, sizeof path, "%s/.runnel-%lu-%u", draft->target.folder,
                 GetCurrentProcessId(), attempt);
        TRY(rn_windows_widen(path, &draft->path));

        draft->handle = CreateFileW(draft->path.text, GENERIC_WRITE, FILE_SHARE_DELETE, &security,
                                    CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL);
        TRY(draft->handle != INVALID_HANDLE_VALUE || GetLastError() == ERROR_FILE_EXISTS ||
            rn_windows_fail());
    }
    return true;
}

static bool open_handle(const char *path, file_draft *draft)
{
    if (!path) {
        HANDLE self = GetCurrentProcess();
        draft->target.kind = PATH_TO_OTHER;
        return DuplicateHandle(self, GetStdHandle(STD_OUTPUT_HANDLE), self, &draft->handle, 0,
                               FALSE, DUPLICATE_SAME_ACCESS) ||
               rn_windows_fail();
    }

    TRY(find_target(path, &draft->target) && may_write(&draft->target));
    if (draft->target.kind == PATH_TO_OTHER) {
        draft->handle = rn_windows_open(path, GENERIC_WRITE);
        return draft->handle != INVALID_HANDLE_VALUE;
    }

    void *permissions = NULL;
    bool ok = read_permissions(&draft->target, &permissions) && create_beside(draft, permissions);
    free(permissions);
    return ok;
}

file_draft *draft_open(const char *path)
{
    file_draft *draft = calloc(1, sizeof *draft);
    if (!draft) {
        return NULL;
    }

    draft->handle = INVALID_HANDLE_VALUE;
    if (!open_handle(path, draft)) {
        free(draft);
        return NULL;
    }
    return draft;
}

bool draft_write(file_draft *draft, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        DWORD count = 0;
        DWORD wanted = rn_windows_transfer_size(size - done);
        TRY(WriteFile(draft->handle, bytes + done, wanted, &count, NULL) || rn_windows_fail());
        done += count;
    }
    return true;
}

bool draft_commit(file_draft *draft)
{
    const save_target *target = &draft->target;
    if (target->kind == PATH_TO_OTHER) {
        return true;
    }

    /* Without the flush, a power cut could leave neither the old contents nor the new. */
    TRY(target->kind == PATH_TO_NOTHING || FlushFileBuffers(draft->handle) || rn_windows_fail());

    HANDLE handle = draft->handle;
    draft->handle = INVALID_HANDLE_VALUE;
    return (CloseHandle(handle) &&
            MoveFileExW(draft->path.text, target->wide.text, MOVEFILE_REPLACE_EXISTING)) ||
           rn_windows_fail();
}

void draft_remove(const file_draft *draft)
{
    if (draft->target.kind != PATH_TO_OTHER) {
        DeleteFileW(draft->path.text);
    }
}

void draft_close(file_draft *draft)
{
    if (draft->handle != INVALID_HANDLE_VALUE) {
        CloseHandle(draft->handle);
    }
    free(draft);
}
