/* Writes a draft beside a file and renames it, which is atomic. */
#include "loaders/data/os/draft.h"

#include "loaders/data/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACCESS_LIST "system.posix_acl_access"

enum {
    MAX_LINKS = 40, /* as in the kernel */
    NEW_FILE_MODE = 0666,
    PRIVATE_MODE = 0600,
};

/* Where a path leads. */
typedef struct {
    char folder[PATH_MAX];
    char path[2 * PATH_MAX];
    bool exists;
    struct stat status;

    /* Renaming would put a plain file in place of a device, or part a descriptor from its file. */
    bool is_in_place;
} save_target;

struct file_draft {
    save_target target;
    char path[2 * PATH_MAX]; /* of the file beside the target */
    int descriptor;
};

static bool is_in_proc(const char *folder)
{
    struct statfs system;
    return statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* Resolves all but the last part of `path`. */
static bool locate(const char *path, save_target *target)
{
    const char *name = basename(path);
    char folder[sizeof target->path];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    TRY(realpath(folder, target->folder));

    snprintf(target->path, sizeof target->path, "%s/%s", target->folder, name);
    target->exists = lstat(target->path, &target->status) == 0;
    return target->exists || errno == ENOENT;
}

/* realpath will not do: the file at the end of a link may not exist yet. */
static bool find_target(const char *path, save_target *target)
{
    TRY(locate(path, target));

    for (int links = 0; target->exists && S_ISLNK(target->status.st_mode); links++) {
        if (is_in_proc(target->folder)) {
            break;
        }

        char link[PATH_MAX] = "";
        errno = ELOOP;
        TRY(links < MAX_LINKS && readlink(target->path, link, sizeof link - 1) >= 0);

        char next[sizeof target->path];
        snprintf(next, sizeof next, "%s/%s", link[0] == '/' ? "" : target->folder, link);
        TRY(locate(next, target));
    }

    target->is_in_place = target->exists && !S_ISREG(target->status.st_mode);
    errno = EISDIR;
    return !target->exists || !S_ISDIR(target->status.st_mode);
}

char *draft_target_name(const char *path)
{
    save_target target;
    return find_target(path, &target) ? strdup(target.path) : NULL;
}

static bool may_write(const save_target *target)
{
    return (!target->exists || access(target->path, W_OK) == 0) &&
           (target->is_in_place || access(target->folder, W_OK) == 0);
}

bool draft_is_allowed(const char *path)
{
    save_target target;
    return find_target(path, &target) && may_write(&target);
}

/* Closes the descriptor, which is when some file systems report a failure. */
static bool finish(int descriptor, bool ok)
{
    int cause = errno;
    bool is_closed = close(descriptor) == 0;
    errno = ok ? errno : cause;
    return ok && is_closed;
}

/* The draft may have inherited a list from its folder that the old file does not have. */
static bool copy_access_list(const save_target *old, int draft)
{
    static char list[XATTR_SIZE_MAX];
    ssize_t size = getxattr(old->path, ACCESS_LIST, list, sizeof list);
    if (size < 0) {
        fremovexattr(draft, ACCESS_LIST);
        return true;
    }
    return fsetxattr(draft, ACCESS_LIST, list, (size_t)size, 0) == 0;
}

static bool copy_permissions(const save_target *old, int draft)
{
    const struct stat *status = &old->status;
    mode_t mode = status->st_mode & ACCESSPERMS;

    /* Only root can give a file away. What one group was allowed must not pass to another. */
    bool has_group = fchown(draft, status->st_uid, status->st_gid) == 0 ||
                     fchown(draft, (uid_t)-1, status->st_gid) == 0;
    if (!has_group) {
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    }

    /* A file system without permissions, such as FAT, refuses to set them. */
    return copy_access_list(old, draft) &&
           (fchmod(draft, mode) == 0 || errno == EPERM || errno == ENOTSUP);
}

static bool open_beside(file_draft *draft)
{
    const save_target *target = &draft->target;
    mode_t mode = target->exists ? PRIVATE_MODE : NEW_FILE_MODE;

    for (unsigned attempt = 0; draft->descriptor < 0; attempt++) {
        snprintf(draft->path, sizeof draft->path, "%s/.runnel-%ld-%u", target->folder,
                 (long)getpid(), attempt);
        draft->descriptor = open(draft->path, O_WRONLY | O_CREAT | O_EXCL, mode);
        TRY(draft->descriptor >= 0 || errno == EEXIST);
    }
    return true;
}

static bool open_descriptor(const char *path, file_draft *draft)
{
    if (!path) {
        draft->target.is_in_place = true;
        draft->descriptor = dup(STDOUT_FILENO);
        return draft->descriptor >= 0;
    }

    TRY(find_target(path, &draft->target) && may_write(&draft->target));
    if (!draft->target.is_in_place) {
        return open_beside(draft);
    }
    draft->descriptor = open(draft->target.path, O_WRONLY | O_APPEND);
    return draft->descriptor >= 0;
}

bool draft_commit(file_draft *draft)
{
    int descriptor = draft->descriptor;
    draft->descriptor = -1;

    const save_target *target = &draft->target;
    if (target->is_in_place) {
        return finish(descriptor, true);
    }

    /* Without the sync, a power cut could leave neither the old contents nor the new. */
    bool ok = !target->exists || (copy_permissions(target, descriptor) && fsync(descriptor) == 0);
    return finish(descriptor, ok) && rename(draft->path, target->path) == 0;
}

file_draft *draft_open(const char *path)
{
    file_draft *draft = calloc(1, sizeof *draft);
    if (!draft) {
        return NULL;
    }

    draft->descriptor = -1;
    if (!open_descriptor(path, draft)) {
        free(draft);
        return NULL;
    }
    return draft;
}

bool draft_write(file_draft *draft, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(draft->descriptor, bytes + done, size - done);
        TRY(count >= 0);
        done += (size_t)count;
    }
    return true;
}

void draft_remove(const file_draft *draft)
{
    if (!draft->target.is_in_place) {
        unlink(draft->path);
    }
}

void draft_close(file_draft *draft)
{
    if (draft->descriptor >= 0) {
        close(draft->descriptor);
    }
    free(draft);
}
