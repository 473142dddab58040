/*
 * Paths of files, in UTF-8. Every system takes '/' between their parts. A real path is absolute and
 * free of links, and only such paths can be compared.
 */
#ifndef RN_OS_PATH_H
#define RN_OS_PATH_H

#include <stdbool.h>

enum {
    RN_PATH_CAPACITY = 4096
};

/* These write the real path of a file, and of the folder that holds it. False sets errno. */
bool rn_path_resolve(const char *path, char real_path[RN_PATH_CAPACITY]);
bool rn_path_resolve_parent(const char *path, char real_path[RN_PATH_CAPACITY]);

/* Whether a path starts from a root, or has ".." as one of its parts. */
bool rn_path_is_absolute_or_climbs(const char *path);

/* Whether `path` is `folder` or lies below it. Both are real. */
bool rn_path_is_within(const char *path, const char *folder);

#endif
