/* What a module may use: one thread, and all that 32 bits can address. */
#include "runtime/os/quota.h"

#include <stdint.h>

int rn_cpu_count(void)
{
    return 1;
}

size_t rn_memory_size(void)
{
    return SIZE_MAX;
}

bool rn_address_space_is_limited(void)
{
    return true;
}
