/* Naming, mapping and writing the files of a cache. */
#include "compiler/cache/folder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static bool find_path(rn_cache_file file, char path[RN_PATH_CAPACITY])
{
    int length = snprintf(path, RN_PATH_CAPACITY, "%s/%016" PRIx64 "%016" PRIx64 ".%s", file.folder,
                          file.name.high, file.name.low, file.suffix);
    errno = ENAMETOOLONG;
    return length < RN_PATH_CAPACITY;
}

rn_status rn_cache_file_map(rn_cache_file file, size_t least_size, rn_mapping *mapping,
                            rn_file_info *info)
{
    char path[RN_PATH_CAPACITY];
    if (!find_path(file, path)) {
        return RN_FAIL(RN_IO_ERROR, "%s", strerror(errno));
    }

    RN_TRY(rn_mapping_open(path, mapping, info));
    if (mapping->size < least_size) {
        rn_mapping_close(mapping);
        return RN_FAIL(RN_IO_ERROR, "it is cut short");
    }
    return RN_OK;
}

static rn_status write_file(rn_cache_file file, int64_t modified_ns, rn_cache_writer *writer,
                            void *user)
{
    /* Drafts have a folder to themselves, so that finding abandoned ones does not list entries. */
    char drafts[RN_PATH_CAPACITY];
    snprintf(drafts, sizeof drafts, "%s/drafts", file.folder);

    char path[RN_PATH_CAPACITY];
    rn_file_draft draft;
    if (!find_path(file, path) || !rn_file_draft_open(drafts, &draft)) {
        return RN_IO_ERROR;
    }

    rn_status status = writer(&draft, user);
    if (status != RN_OK) {
        rn_file_draft_abandon(&draft);
        return status;
    }
    return rn_file_draft_commit(&draft, path, modified_ns) ? RN_OK : RN_IO_ERROR;
}

rn_status rn_cache_file_write(rn_cache_file file, int64_t modified_ns, rn_cache_writer *writer,
                              void *user)
{
    rn_status status = write_file(file, modified_ns, writer, user);
    if (status == RN_IO_ERROR) {
        return RN_FAIL(status, "cannot write to %s: %s", file.folder, strerror(errno));
    }
    return status;
}
