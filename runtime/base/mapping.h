/* Files mapped into memory, read-only. */
#ifndef RN_BASE_MAPPING_H
#define RN_BASE_MAPPING_H

#include "runtime/base/status.h"

#include <stddef.h>

/* An empty file has NULL bytes. */
typedef struct rn_mapping {
    const unsigned char *bytes;
    size_t size;
} rn_mapping;

/* Fails, with a message that leaves naming the file to the caller, on all but regular files. */
RN_MUST_CHECK rn_status rn_mapping_open(const char *path, rn_mapping *mapping);

void rn_mapping_close(rn_mapping *mapping);

/*
 * Gives back the memory behind whatever part of a range lies in `mapping`. The bytes stay readable:
 * touching them reads the file again.
 */
void rn_mapping_evict(const rn_mapping *mapping, const void *bytes, size_t size);

#endif
