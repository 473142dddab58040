/* Writes a draft beside a file and renames it, which is atomic. Helpers fail with errno set. */
#include "loaders/data/save.h"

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

char *save_real_path(const char *path)
{
    save_target target;
    return find_target(path, &target) ? strdup(target.path) : NULL;
}

bool save_is_standard_output(const char *path)
{
    struct stat named;
    struct stat output;
    return strcmp(path, FILE_STANDARD_STREAM) == 0 ||
           (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
            named.st_dev == output.st_dev && named.st_ino == output.st_ino);
}

static bool may_write(const save_target *target)
{
    return (!target->exists || access(target->path, W_OK) == 0) &&
           (target->is_in_place || access(target->folder, W_OK) == 0);
}

bool save_check_access(const char *path)
{
    save_target target;
    return save_is_standard_output(path) || (find_target(path, &target) && may_write(&target)) ||
           FAIL("cannot write %s: %s", path, strerror(errno));
}

static bool write_all(int descriptor, byte_buffer contents)
{
    for (size_t done = 0; done < contents.size;) {
        ssize_t count = write(descriptor, contents.data + done, contents.size - done);
        TRY(count >= 0);
        done += (size_t)count;
    }
    return true;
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

static bool replace(const save_target *target, byte_buffer contents)
{
    char path[sizeof target->path];
    int draft = -1;
    for (unsigned attempt = 0; draft < 0; attempt++) {
        snprintf(path, sizeof path, "%s/.runnel-%ld-%u", target->folder, (long)getpid(), attempt);
        draft =
            open(path, O_WRONLY | O_CREAT | O_EXCL, target->exists ? PRIVATE_MODE : NEW_FILE_MODE);
        TRY(draft >= 0 || errno == EEXIST);
    }

    /* Without the sync, a power cut could leave neither the old contents nor the new. */
    bool ok = write_all(draft, contents) &&
              (!target->exists || (copy_permissions(target, draft) && fsync(draft) == 0));
    if (finish(draft, ok) && rename(path, target->path) == 0) {
        return true;
    }

    int cause = errno;
    unlink(path);
    errno = cause;
    return false;
}

static bool write_to(const char *path, byte_buffer contents)
{
    if (save_is_standard_output(path)) {
        return fflush(stdout) == 0 && write_all(STDOUT_FILENO, contents);
    }

    save_target target;
    TRY(find_target(path, &target) && may_write(&target));
    if (!target.is_in_place) {
        return replace(&target, contents);
    }

    int descriptor = open(target.path, O_WRONLY | O_APPEND);
    return descriptor >= 0 && finish(descriptor, write_all(descriptor, contents));
}

bool save_bytes(const char *path, byte_buffer contents)
{
    return write_to(path, contents) || FAIL("cannot write %s: %s", path, strerror(errno));
}
