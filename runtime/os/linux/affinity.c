/* The affinity mask. */
#include "runtime/os/affinity.h"

#include <sched.h>
#include <stdbool.h>
#include <unistd.h>

int rn_affinity_count(void)
{
    cpu_set_t allowed;
    bool has_mask = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    long count = has_mask ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (int)count : 1;
}

void rn_affinity_run_on_one(void (*run)(void *argument), void *argument)
{
    cpu_set_t allowed;
    cpu_set_t current;
    CPU_ZERO(&current);
    CPU_SET((size_t)sched_getcpu(), &current);

    bool is_confined = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                       sched_setaffinity(0, sizeof current, &current) == 0;
    run(argument);
    if (is_confined) {
        sched_setaffinity(0, sizeof allowed, &allowed);
    }
}
