/* macOS has no affinity masks: every thread may run on every processor. */
#include "runtime/os/affinity.h"

#include <unistd.h>

int rn_affinity_count(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (int)count : 1;
}

void rn_affinity_run_on_one(void (*run)(void *argument), void *argument)
{
    run(argument);
}
