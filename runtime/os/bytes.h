/* What ISO C lacks for arrays of bytes. */
#ifndef RN_OS_BYTES_H
#define RN_OS_BYTES_H

#include <stddef.h>

/* Where `part` first occurs in `bytes`, or NULL. It takes time in proportion to their sizes' sum.
 */
const char *rn_bytes_find(const char *bytes, size_t size, const char *part, size_t part_size);

#endif
