/*
 * The threads that one caller works on: its own, and those that it borrows from a thread pool. One
 * thread gives them jobs at a time, and a task never gives a job to the workers that run it.
 *
 * With one thread, each job runs on the caller, with no lock or system call. So it does with NULL.
 *
 * Once their interrupt is due, workers begin no further task of any job, and leave the results
 * uninitialized. So outside of tasks, read no count or index that a task was to write without first
 * asking rn_workers_are_interrupted.
 */
#ifndef RN_BASE_WORKERS_H
#define RN_BASE_WORKERS_H

#include "runtime/base/allocator.h"
#include "runtime/base/interrupt.h"
#include "runtime/base/thread_pool.h"

typedef struct rn_workers rn_workers;

/* `thread` is below rn_workers_count, and no two tasks run under the same one at once. */
typedef void rn_task_fn(void *context, size_t task, int thread);
typedef void rn_range_fn(void *context, size_t begin, size_t end, int thread);

/* `pool` must outlive them. They may have fewer threads than `threads`: see rn_thread_pool_lend. */
RN_MUST_CHECK rn_status rn_workers_create(const rn_allocator *allocator, rn_thread_pool *pool,
                                          int threads, rn_workers **workers);

void rn_workers_free(rn_workers *workers);

/* `interrupt` is borrowed. */
void rn_workers_set_interrupt(rn_workers *workers, rn_interrupt *interrupt);

/* While they rest, the caller runs every task itself. */
void rn_workers_set_resting(rn_workers *workers, bool rests);

/* Whether to give up. A task asks now and then if it can take far longer than reading its data. */
bool rn_workers_are_interrupted(const rn_workers *workers);

/* Fails if the workers or a task have given up. */
RN_MUST_CHECK rn_status rn_workers_status(const rn_workers *workers);

/* The same, once it has asked whether to. */
RN_MUST_CHECK static inline rn_status rn_workers_check(const rn_workers *workers)
{
    return rn_workers_are_interrupted(workers) ? rn_workers_status(workers) : RN_OK;
}

/* The same with one thread and the same interrupt. Any number of tasks may give jobs to that. */
rn_workers *rn_workers_alone(const rn_workers *workers);

/* The number of threads, the caller included. It never changes, whoever is free to help. */
int rn_workers_count(const rn_workers *workers);

/*
 * Runs tasks 0 to count - 1 and waits for them. Each thread starts on a contiguous share, so that
 * jobs that split alike find their data in the same core's cache, and then helps the others.
 */
void rn_workers_run(rn_workers *workers, size_t count, rn_task_fn *task, void *context);

/*
 * Covers 0 to `count` with ranges that begin on multiples of `grain`, the least work that is worth
 * handing to a thread. The cuts vary with the thread count, so results must not depend on them.
 */
void rn_workers_for(rn_workers *workers, size_t count, size_t grain, rn_range_fn *range,
                    void *context);

#endif
