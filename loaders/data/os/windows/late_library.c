/* DLLs are found as the engine finds them. */
#include "loaders/data/os/late_library.h"

void *late_open(const char *name, int major_version)
{
    return rn_library_open(name, major_version);
}
