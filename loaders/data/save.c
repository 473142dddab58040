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

struct save_draft {
    const char *name; /* as the caller gave it */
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

static bool open_beside(save_draft *draft)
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

static bool open_draft(save_draft *draft)
{
    if (save_is_standard_output(draft->name)) {
        draft->target.is_in_place = true;
        draft->descriptor = fflush(stdout) == 0 ? dup(STDOUT_FILENO) : -1;
        return draft->descriptor >= 0;
    }

    TRY(find_target(draft->name, &draft->target) && may_write(&draft->target));
    if (!draft->target.is_in_place) {
        return open_beside(draft);
    }
    draft->descriptor = open(draft->target.path, O_WRONLY | O_APPEND);
    return draft->descriptor >= 0;
}

static bool close_draft(const save_draft *draft)
{
    const save_target *target = &draft->target;
    if (target->is_in_place) {
        return finish(draft->descriptor, true);
    }

    /* Without the sync, a power cut could leave neither the old contents nor the new. */
    bool ok = !target->exists ||
              (copy_permissions(target, draft->descriptor) && fsync(draft->descriptor) == 0);
    return finish(draft->descriptor, ok) && rename(draft->path, target->path) == 0;
}

/* The rest sets a message. */
static bool fail_to_write(const char *path)
{
    return FAIL("cannot write %s: %s", path, strerror(errno));
}

bool save_begin(const char *path, save_draft **draft)
{
    *draft = NULL;
    save_draft *made = calloc(1, sizeof *made);
    TRY(made || FAIL_MEMORY());
    made->name = path;
    made->descriptor = -1;

    if (!open_draft(made)) {
        fail_to_write(path);
        free(made);
        return false;
    }
    *draft = made;
    return true;
}

bool save_write(save_draft *draft, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(draft->descriptor, bytes + done, size - done);
        TRY(count >= 0 || fail_to_write(draft->name));
        done += (size_t)count;
    }
    return true;
}

void save_discard(const save_draft *draft)
{
    if (!draft->target.is_in_place) {
        unlink(draft->path);
    }
}

bool save_end(save_draft *draft, bool is_whole)
{
    if (!is_whole) {
        close(draft->descriptor);
    }

    bool ok = is_whole && (close_draft(draft) || fail_to_write(draft->name));
    if (!ok) {
        save_discard(draft);
    }
    free(draft);
    return ok;
}

bool save_bytes(const char *path, byte_buffer contents)
{
    save_draft *draft = NULL;
    return save_begin(path, &draft) &&
           save_end(draft, save_write(draft, contents.data, contents.size));
}
