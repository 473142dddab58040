/* Mapping files. */
#include "runtime/os/file.h"

#include <sys/mman.h>

const void *rn_file_map(rn_file file, size_t size)
{
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, (int)file.handle, 0);
    return bytes != MAP_FAILED ? bytes : NULL;
}
