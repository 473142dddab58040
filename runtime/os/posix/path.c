/* POSIX paths. */
#include "runtime/os/path.h"

#include <libgen.h>
#include <stdio.h>
#include <string.h>

bool rn_path_resolve_parent(const char *path, char real_path[RN_PATH_CAPACITY])
{
    char copy[RN_PATH_CAPACITY];
    snprintf(copy, sizeof copy, "%s", path);
    return rn_path_resolve(dirname(copy), real_path);
}

bool rn_path_is_absolute_or_climbs(const char *path)
{
    for (const char *part = path; *part != '\0'; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        if (length == 2 && strncmp(part, "..", length) == 0) {
            return true;
        }
        part += length;
    }
    return path[0] == '/';
}

bool rn_path_is_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}
