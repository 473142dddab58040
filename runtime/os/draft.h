/*
 * Files that appear whole or not at all. One is written as a draft, which only its owner may read,
 * and then takes its name in one step. A call that returns false sets errno.
 */
#ifndef RN_OS_DRAFT_H
#define RN_OS_DRAFT_H

#include "runtime/os/file.h"
#include "runtime/os/path.h"

typedef struct {
    rn_file file;
    char path[RN_PATH_CAPACITY];
} rn_file_draft;

/*
 * Starts one in a folder that holds only drafts, and that is made with its parents if need be.
 * Removes the drafts there whose writers have died.
 */
bool rn_file_draft_open(const char *folder, rn_file_draft *draft);

bool rn_file_draft_write(const rn_file_draft *draft, const void *bytes, size_t size);

/* Dates it, flushes it to the disk and puts it in the place of `path`. It ends even on failure. */
bool rn_file_draft_commit(const rn_file_draft *draft, const char *path, int64_t modified_ns);

/* Ends it without a trace. */
void rn_file_draft_abandon(const rn_file_draft *draft);

#endif
