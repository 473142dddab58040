/* POSIX files and folders. */
#include "loaders/os/files.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

FILE *rn_open_to_read(const char *path)
{
    return fopen(path, "rbe");
}

uint64_t rn_opened_size(FILE *file)
{
    struct stat facts;
    return fstat(fileno(file), &facts) == 0 ? (uint64_t)facts.st_size : 0;
}

path_target rn_path_target(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0) {
        return PATH_TO_NOTHING;
    }
    if (S_ISDIR(facts.st_mode)) {
        return PATH_TO_FOLDER;
    }
    return S_ISREG(facts.st_mode) ? PATH_TO_FILE : PATH_TO_OTHER;
}

bool rn_path_is_listed(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) == 0;
}

bool rn_path_has_root(const char *path)
{
    return path[0] == '/';
}

const char *rn_path_last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

bool rn_folder_visit(const char *path, bool (*visit)(void *context, const char *name),
                     void *context)
{
    DIR *folder = opendir(path);
    if (folder == NULL) {
        return false;
    }

    /* Only errno tells a failure from the end. */
    const struct dirent *entry = NULL;
    do {
        errno = 0;
        entry = readdir(folder);
    } while (entry != NULL && visit(context, entry->d_name));

    int cause = errno;
    closedir(folder);
    errno = cause;
    return entry == NULL && cause == 0;
}
