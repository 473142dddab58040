/*
 * Worker threads that several models share. A model that is given no pool has one of its own.
 *
 * A caller always works on its own run, and the workers that are free help it. So runs that overlap
 * never wait for each other, and results do not depend on who helps. The threads start when a load,
 * session, stream or scope first needs them, and end when none is left that does.
 */
#ifndef RUNNEL_THREAD_POOL_H
#define RUNNEL_THREAD_POOL_H

#include "runnel/status.h"

typedef struct rn_thread_pool rn_thread_pool;

/*
 * `threads` is the most that one run works on, up to 256. It includes the caller's thread, so the
 * pool starts one fewer. 0 is as many as the affinity mask and the cgroup's quota allow. Give the
 * pool to models with rn_options_set_thread_pool. Any number of threads may do that at once.
 */
RN_API RN_MUST_CHECK rn_status rn_thread_pool_create(int threads, rn_thread_pool **pool);

/* The pool lives on until the options, builders, models and scopes that have it are freed too. NULL
 * is allowed. */
RN_API void rn_thread_pool_free(rn_thread_pool *pool);

#endif
