/*
 * Shortcuts, which lead to an entry without a model's files being read.
 *
 * One is named by the *identity* of the model's file, or by the bytes of a model in memory. It
 * holds the entry's key, and the location and identity of each file of external data. An identity
 * is a file's device, number, size and dates. It stands for the contents only if those dates were
 * safely past when the file was read, since a write within the same tick would not change them.
 */
#ifndef RN_CACHE_SHORTCUT_H
#define RN_CACHE_SHORTCUT_H

#include "compiler/cache/cache.h"

/* The paths of a model's files, its own first. */
typedef struct {
    const char **paths;
    size_t count;
} rn_file_list;

/* Both take the start of the key, as rn_key_start gives it. */

/* Completes the key, and lists the files in `arena`. Fails if there is no valid shortcut. */
RN_MUST_CHECK rn_status rn_shortcut_follow(rn_cache_request *request, rn_digest *key,
                                           rn_arena *arena, rn_file_list *files);

/* Writes one to `key` for the files that a source has read, if it can. */
void rn_shortcut_leave(const rn_cache_request *request, rn_digest start, const rn_source *source,
                       rn_digest key);

#endif
