/* Drafts. A writer holds a lock on its own, which the system lifts when the writer dies. */
#include "runtime/os/draft.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "runnel-draft-"

enum {
    NS_PER_SECOND = 1000 * 1000 * 1000,
    LARGEST_WRITE = 1 << 30,
};

/* `path` names a file in the last of them. */
static bool make_folders(char *path)
{
    bool is_there = true;
    for (char *end = strchr(path + 1, '/'); end != NULL; end = strchr(end + 1, '/')) {
        int earlier_cause = errno;
        bool has_parent = is_there;

        *end = '\0';
        is_there = mkdir(path, S_IRWXU) == 0 || errno == EEXIST;
        *end = '/';
        errno = has_parent ? errno : earlier_cause;
    }
    return is_there;
}

static void remove_if_abandoned(int folder, const char *name)
{
    int file = openat(folder, name, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) {
        return;
    }

    if (flock(file, LOCK_EX | LOCK_NB) == 0) {
        unlinkat(folder, name, 0);
    }
    close(file);
}

static void remove_abandoned(const char *path)
{
    DIR *folder = opendir(path);
    if (folder == NULL) {
        return;
    }

    for (const struct dirent *entry = NULL; (entry = readdir(folder)) != NULL;) {
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) == 0) {
            remove_if_abandoned(dirfd(folder), entry->d_name);
        }
    }
    closedir(folder);
}

static bool write_pattern(const char *folder, rn_file_draft *draft)
{
    int length = snprintf(draft->path, sizeof draft->path, "%s/" PREFIX "XXXXXX", folder);
    errno = ENAMETOOLONG;
    return (size_t)length < sizeof draft->path;
}

/* Until it is locked, another writer takes it for abandoned. Without locks, none ever does. */
static bool is_lost(int file)
{
    struct stat status;
    if (flock(file, LOCK_EX | LOCK_NB) != 0) {
        return errno == EWOULDBLOCK;
    }
    return fstat(file, &status) == 0 && status.st_nlink == 0;
}

bool rn_file_draft_open(const char *folder, rn_file_draft *draft)
{
    if (!write_pattern(folder, draft) || !make_folders(draft->path)) {
        return false;
    }
    remove_abandoned(folder);

    int file = mkostemp(draft->path, O_CLOEXEC);
    while (file >= 0 && is_lost(file)) {
        close(file);
        write_pattern(folder, draft);
        file = mkostemp(draft->path, O_CLOEXEC);
    }

    draft->file.handle = file;
    return file >= 0;
}

/* Writing past the process's limit would end it with SIGXFSZ. */
static bool may_grow(int file, size_t size)
{
    struct rlimit limit;
    uint64_t end = (uint64_t)lseek(file, 0, SEEK_CUR) + size;
    bool fits = getrlimit(RLIMIT_FSIZE, &limit) != 0 || end <= limit.rlim_cur;
    errno = EFBIG;
    return fits;
}

bool rn_file_draft_write(const rn_file_draft *draft, const void *bytes, size_t size)
{
    int file = (int)draft->file.handle;
    if (!may_grow(file, size)) {
        return false;
    }

    for (size_t done = 0; done < size;) {
        size_t wanted = size - done < LARGEST_WRITE ? size - done : LARGEST_WRITE;
        ssize_t count = write(file, (const char *)bytes + done, wanted);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

bool rn_file_draft_commit(const rn_file_draft *draft, const char *path, int64_t modified_ns)
{
    int file = (int)draft->file.handle;
    const struct timespec times[] = {
        {.tv_nsec = UTIME_OMIT},
        {.tv_sec = modified_ns / NS_PER_SECOND, .tv_nsec = modified_ns % NS_PER_SECOND},
    };

    if (futimens(file, times) != 0 || fsync(file) != 0 || rename(draft->path, path) != 0) {
        rn_file_draft_abandon(draft);
        return false;
    }
    close(file);
    return true;
}

void rn_file_draft_abandon(const rn_file_draft *draft)
{
    int cause = errno;
    unlink(draft->path);
    close((int)draft->file.handle);
    errno = cause;
}
