/*
 * The thread pool. The caller works beside the workers, which spin briefly after a job and then
 * sleep. One thread gives a pool jobs at a time, and a task never gives one to its own pool.
 *
 * NULL is a valid pool everywhere: it runs each job on the caller, with no lock or system call.
 */
#ifndef RN_BASE_POOL_H
#define RN_BASE_POOL_H

#include "runtime/base/allocator.h"

enum {
    RN_MAX_THREADS = 256
};

typedef struct rn_pool rn_pool;

/* `thread` is below rn_pool_size, and no two tasks run under the same one at once. */
typedef void rn_task_fn(void *context, size_t task, int thread);
typedef void rn_range_fn(void *context, size_t begin, size_t end, int thread);

/* Whether a caller's thread count is in range. 0 stands for rn_cpu_count. */
RN_MUST_CHECK rn_status rn_pool_check_threads(int threads);

/* One thread gives the NULL pool. Workers that the system refuses to start are done without. */
RN_MUST_CHECK rn_status rn_pool_create(const rn_allocator *allocator, int threads, rn_pool **pool);

void rn_pool_free(rn_pool *pool);

/* The number of threads, the caller included. */
int rn_pool_size(const rn_pool *pool);

/*
 * Runs tasks 0 to count - 1 and waits for them. Each thread starts on a contiguous share, so that
 * jobs that split alike find their data in the same core's cache, and then helps the others.
 */
void rn_pool_run(rn_pool *pool, size_t count, rn_task_fn *task, void *context);

/*
 * Covers 0 to `count` with ranges that begin on multiples of `grain`, the least work that is worth
 * handing to a thread. The cuts vary with the pool's size, so results must not depend on them.
 */
void rn_pool_for(rn_pool *pool, size_t count, size_t grain, rn_range_fn *range, void *context);

#endif
