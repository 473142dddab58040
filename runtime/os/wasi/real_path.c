/*
 * WASI's C library has no realpath, since a module cannot see above the folders that it was given.
 * So a path is resolved by its text, and one that leads through a link is refused.
 */
#include "runtime/os/path.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* `path` has no slash at its end, so the root is empty. */
static bool enter(char path[RN_PATH_CAPACITY], const char *part, size_t length)
{
    if (length == 1 && part[0] == '.') {
        return true;
    }
    if (length == 2 && strncmp(part, "..", length) == 0) {
        char *slash = strrchr(path, '/');
        *(slash != NULL ? slash : path) = '\0';
        return true;
    }

    size_t end = strlen(path);
    if (end + 1 + length >= RN_PATH_CAPACITY) {
        errno = ENAMETOOLONG;
        return false;
    }

    path[end] = '/';
    memcpy(path + end + 1, part, length);
    path[end + 1 + length] = '\0';

    struct stat status;
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode)) {
        errno = ELOOP;
        return false;
    }
    return true;
}

static bool follow(char path[RN_PATH_CAPACITY], const char *parts)
{
    for (parts += strspn(parts, "/"); *parts != '\0'; parts += strspn(parts, "/")) {
        size_t length = strcspn(parts, "/");
        if (!enter(path, parts, length)) {
            return false;
        }
        parts += length;
    }
    return true;
}

bool rn_path_resolve(const char *path, char real_path[RN_PATH_CAPACITY])
{
    char start[RN_PATH_CAPACITY] = "";
    if (path[0] != '/' && getcwd(start, sizeof start) == NULL) {
        return false;
    }

    real_path[0] = '\0';
    if (!follow(real_path, start) || !follow(real_path, path)) {
        return false;
    }
    if (real_path[0] == '\0') {
        memcpy(real_path, "/", sizeof "/");
    }

    struct stat status;
    return stat(real_path, &status) == 0;
}
