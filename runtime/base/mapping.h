/* Files in memory: mapped, or read into pages of the process's own. */
#ifndef RN_BASE_MAPPING_H
#define RN_BASE_MAPPING_H

#include "runtime/base/allocator.h"
#include "runtime/os/file.h"

#include <stddef.h>

/* An empty file has NULL bytes. */
typedef struct rn_mapping {
    const unsigned char *bytes;
    size_t size;
} rn_mapping;

/* Fails, with a message that leaves naming the file to the caller, on all but regular files. */
RN_MUST_CHECK rn_status rn_mapping_open(const char *path, rn_mapping *mapping, rn_file_info *info);

/*
 * The same for a copy that may be written to, and that nothing done to the file can change. It
 * charges `payer` its size, which closing does not refund. A file that changes meanwhile is an
 * error.
 */
RN_MUST_CHECK rn_status rn_mapping_read(const char *path, const rn_allocator *payer,
                                        rn_mapping *mapping, rn_file_info *info);

/* The same for bytes that are in memory already. There must be some. */
RN_MUST_CHECK rn_status rn_mapping_copy(rn_mapping original, const rn_allocator *payer,
                                        rn_mapping *mapping);

void rn_mapping_close(rn_mapping *mapping);

/* The pages that lie wholly within a part of a mapping. */
rn_mapping rn_mapping_whole_pages(rn_mapping part);

/*
 * Gives back the memory of a mapping, or of some of its whole pages. A mapped file is read again
 * when they are next touched, whereas a copy's become zeros.
 */
void rn_mapping_evict(rn_mapping pages);

#endif
