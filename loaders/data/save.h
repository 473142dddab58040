/* Saving a file, whole or not at all. The path "-" is standard output. Messages name the path. */
#ifndef LOADERS_DATA_SAVE_H
#define LOADERS_DATA_SAVE_H

#include "loaders/data/file.h"

/*
 * A file that is replaced passes on its permissions, and its owner where the system allows that.
 * Symbolic links are followed. Pipes, devices and open descriptors are written as they are.
 */
bool save_bytes(const char *path, byte_buffer contents);

/* The same in pieces. The draft borrows `path`, and is NULL on failure. */
typedef struct save_draft save_draft;

bool save_begin(const char *path, save_draft **draft);
bool save_write(save_draft *draft, const char *bytes, size_t size);

/* Frees the draft. Unless it is whole, this keeps the old file and the message, and gives false. */
bool save_end(save_draft *draft, bool is_whole);

/* Removes the draft's file, for a process that is about to end. A signal handler may call it. */
void save_discard(const save_draft *draft);

/* Whether the permissions would allow that, for asking before the work is done. */
bool save_check_access(const char *path);

/* Whether the bytes would go to standard output, under any of its names. */
bool save_is_standard_output(const char *path);

/* The one name of what `path` leads to, which need not exist, for the caller to free; or NULL. */
char *save_real_path(const char *path);

#endif
