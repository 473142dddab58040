/* The files of a cache's folder, each of which is named by a digest and written only once. */
#ifndef RN_CACHE_FOLDER_H
#define RN_CACHE_FOLDER_H

#include "runtime/base/digest.h"
#include "runtime/base/mapping.h"
#include "runtime/os/draft.h"

typedef struct {
    const char *folder;
    rn_digest name;
    const char *suffix;
} rn_cache_file;

/* Fails unless the file is there and has at least `least_size` bytes, which is above 0. */
RN_MUST_CHECK rn_status rn_cache_file_map(rn_cache_file file, size_t least_size,
                                          rn_mapping *mapping, rn_file_info *info);

/* Fills a draft. RN_IO_ERROR leaves its cause in errno, and needs no message. */
typedef rn_status rn_cache_writer(const rn_file_draft *draft, void *user);

RN_MUST_CHECK rn_status rn_cache_file_write(rn_cache_file file, int64_t modified_ns,
                                            rn_cache_writer *writer, void *user);

#endif
