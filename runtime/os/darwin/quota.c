/* A process may use the whole machine. */
#include "runtime/os/quota.h"

#include "runtime/os/affinity.h"
#include "runtime/os/darwin/setting.h"

/* Threads take like shares of a job, so one on an efficiency core would hold the others up. */
int rn_cpu_count(void)
{
    int fastest = (int)rn_darwin_setting("hw.perflevel0.logicalcpu");
    return fastest > 0 ? fastest : rn_affinity_count();
}

size_t rn_memory_size(void)
{
    size_t size = rn_darwin_setting("hw.memsize");
    return size > 0 ? size : SIZE_MAX;
}

bool rn_address_space_is_limited(void)
{
    return false;
}
