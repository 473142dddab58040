/*
 * A file that is written beside its target, and then takes that one's place and permissions in one
 * step. A pipe or a device is written as it is. A failure sets errno.
 */
#ifndef LOADERS_DATA_OS_DRAFT_H
#define LOADERS_DATA_OS_DRAFT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct file_draft file_draft;

/* A NULL path is standard output. */
file_draft *draft_open(const char *path);
bool draft_write(file_draft *draft, const char *bytes, size_t size);

/* Puts it in its target's place. After this, a draft can only be removed and closed. */
bool draft_commit(file_draft *draft);

/* Removes the file of a draft that has not taken its place. A signal handler may call it. */
void draft_remove(const file_draft *draft);

/* Frees it. */
void draft_close(file_draft *draft);

/* Whether the permissions would allow a draft for `path`. */
bool draft_is_allowed(const char *path);

/* The same text for all names of a target, which need not exist, for the caller to free; or NULL.
 */
char *draft_target_name(const char *path);

#endif
