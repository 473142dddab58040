/* How much of the machine this process may use. */
#ifndef RN_OS_QUOTA_H
#define RN_OS_QUOTA_H

#include <stdbool.h>
#include <stddef.h>

/* How many threads can run at once, given the affinity mask and the cgroup's quota. At least 1. */
int rn_cpu_count(void);

/* The machine's memory in bytes, or the cgroup's limit if that is less. */
size_t rn_memory_size(void);

/* Whether a mapping can be refused while there is memory to spare, as under `ulimit -v`. */
bool rn_address_space_is_limited(void);

#endif
