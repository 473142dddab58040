/* What every compiled model keeps at the start of its caller's state. */
#ifndef RN_DRIVERS_INSTANCE_H
#define RN_DRIVERS_INSTANCE_H

#include "codegen/bare/pool.h"

typedef struct {
    rn_pool state;   /* for what lasts from call to call; first, so that an allocator finds both */
    rn_pool scratch; /* for what does not */
} rn_pools;

/* The caller's memory need not be aligned. */
static inline void *rn_instance_in(void *state)
{
    return (char *)state + (-(uintptr_t)state & (RN_ALIGNMENT - 1));
}

/* Closes the pools, so that a call which needs more than `init` reserved fails at once. */
static inline void rn_pools_close(rn_pools *pools)
{
    *pools = (rn_pools){0};
}

#endif
