/* For a processor that may have no instructions for float16. */
#include "runtime/os/halves.h"

size_t rn_half_widen(void *floats, const void *halves, size_t count)
{
    (void)floats, (void)halves, (void)count;
    return 0;
}

size_t rn_half_narrow(void *halves, const void *floats, size_t count)
{
    (void)halves, (void)floats, (void)count;
    return 0;
}
