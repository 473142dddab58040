/* The C library's search. */
#include "runtime/os/bytes.h"

#include <string.h>

const char *rn_bytes_find(const char *bytes, size_t size, const char *part, size_t part_size)
{
    return memmem(bytes, size, part, part_size);
}
