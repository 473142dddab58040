/* The folder is $RUNNEL_OPENCL_CACHE, or else runnel/opencl in the user's folder for caches. */
#include "devices/opencl/driver/os/cache_folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool name_folder(char folder[RN_PATH_CAPACITY])
{
    const char *chosen = secure_getenv("RUNNEL_OPENCL_CACHE");
    const char *caches = secure_getenv("XDG_CACHE_HOME");
    const char *home = secure_getenv("HOME");

    int length = 0;
    if (chosen != NULL) {
        length = snprintf(folder, RN_PATH_CAPACITY, "%s", chosen);
    } else if (caches != NULL && caches[0] == '/') {
        length = snprintf(folder, RN_PATH_CAPACITY, "%s/runnel/opencl", caches);
    } else if (home != NULL && home[0] == '/') {
        length = snprintf(folder, RN_PATH_CAPACITY, "%s/.cache/runnel/opencl", home);
    }
    return length > 0 && length < RN_PATH_CAPACITY;
}

static void make_folders(char *path)
{
    for (char *end = strchr(path + 1, '/'); end != NULL; end = strchr(end + 1, '/')) {
        *end = '\0';
        mkdir(path, S_IRWXU);
        *end = '/';
    }
    mkdir(path, S_IRWXU);
}

bool ocl_find_cache_folder(char folder[RN_PATH_CAPACITY])
{
    if (!name_folder(folder)) {
        return false;
    }

    struct stat info;
    make_folders(folder);
    return stat(folder, &info) == 0 && S_ISDIR(info.st_mode) && info.st_uid == geteuid() &&
           (info.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

static bool write_all(int file, const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t written = write(file, bytes, size);
        if (written <= 0) {
            return false;
        }
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

void ocl_replace_file(const char *path, const void *bytes, size_t size)
{
    char draft[RN_PATH_CAPACITY + sizeof ".XXXXXX"];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);

    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) {
        return;
    }

    bool is_written = write_all(file, bytes, size);
    if (close(file) != 0 || !is_written || rename(draft, path) != 0) {
        unlink(draft);
    }
}
