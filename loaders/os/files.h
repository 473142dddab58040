/* Finding and opening files, for the libraries above the engine. Paths are UTF-8. */
#ifndef RN_LOADERS_OS_FILES_H
#define RN_LOADERS_OS_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* rn_open_to_read takes this on every system. */
#define RN_STANDARD_INPUT "/dev/stdin"

/* A binary stream, which the programs that the host starts do not inherit. NULL sets errno. */
FILE *rn_open_to_read(const char *path);

/* 0 for what has none, such as a pipe. */
uint64_t rn_opened_size(FILE *file);

typedef enum {
    PATH_TO_NOTHING, /* errno says why */
    PATH_TO_FILE,
    PATH_TO_FOLDER,
    PATH_TO_OTHER, /* such as a pipe or a device */
} path_target;

/* What it leads to, through any links. */
path_target rn_path_target(const char *path);

/* Whether its folder has that name, even as a broken link. */
bool rn_path_is_listed(const char *path);

/* Whether it means the same from every folder of a drive. */
bool rn_path_has_root(const char *path);

/* What follows its folder: all of it if it names none, and "" if it ends with a separator. */
const char *rn_path_last_part(const char *path);

/*
 * Calls `visit` with each name in a folder, "." and ".." too, in no order. It returns false, with
 * errno set, if the folder cannot be read or as soon as `visit` does.
 */
bool rn_folder_visit(const char *path, bool (*visit)(void *context, const char *name),
                     void *context);

#endif
