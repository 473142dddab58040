/*
 * The thread pool. The caller works beside the workers, which spin briefly after a job and then
 * sleep. One thread gives a pool jobs at a time, and a task never gives one to its own pool.
 *
 * A pool of one thread runs each job on the caller, with no lock or system call. So does NULL.
 *
 * Once a pool's interrupt is due, it begins no further task of any job, and leaves their results
 * uninitialized. So outside of tasks, read no count or index that a task was to write without first
 * asking rn_workers_are_interrupted.
 */
#ifndef RN_BASE_WORKERS_H
#define RN_BASE_WORKERS_H

#include "runtime/base/allocator.h"
#include "runtime/base/interrupt.h"

enum {
    RN_MAX_THREADS = 256
};

typedef struct rn_workers rn_workers;

/* `thread` is below rn_workers_count, and no two tasks run under the same one at once. */
typedef void rn_task_fn(void *context, size_t task, int thread);
typedef void rn_range_fn(void *context, size_t begin, size_t end, int thread);

/* Whether a caller's thread count is in range. 0 stands for rn_cpu_count. */
RN_MUST_CHECK rn_status rn_workers_check_threads(int threads);

/* Workers that the system refuses to start are done without. */
RN_MUST_CHECK rn_status rn_workers_create(const rn_allocator *allocator, int threads,
                                          rn_workers **pool);

void rn_workers_free(rn_workers *pool);

/* `interrupt` is borrowed. */
void rn_workers_set_interrupt(rn_workers *pool, rn_interrupt *interrupt);

/* Whether to give up. A task asks now and then if it can take far longer than reading its data. */
bool rn_workers_are_interrupted(const rn_workers *pool);

/* Fails if the pool or a task has given up. */
RN_MUST_CHECK rn_status rn_workers_status(const rn_workers *pool);

/* The same, once it has asked whether to. */
RN_MUST_CHECK static inline rn_status rn_workers_check(const rn_workers *pool)
{
    return rn_workers_are_interrupted(pool) ? rn_workers_status(pool) : RN_OK;
}

/* A pool of one thread with the same interrupt, to which any number of tasks may give jobs. */
rn_workers *rn_workers_alone(const rn_workers *pool);

/* The number of threads, the caller included. */
int rn_workers_count(const rn_workers *pool);

/*
 * Runs tasks 0 to count - 1 and waits for them. Each thread starts on a contiguous share, so that
 * jobs that split alike find their data in the same core's cache, and then helps the others.
 */
void rn_workers_run(rn_workers *pool, size_t count, rn_task_fn *task, void *context);

/*
 * Covers 0 to `count` with ranges that begin on multiples of `grain`, the least work that is worth
 * handing to a thread. The cuts vary with the pool's size, so results must not depend on them.
 */
void rn_workers_for(rn_workers *pool, size_t count, size_t grain, rn_range_fn *range,
                    void *context);

#endif
