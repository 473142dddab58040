/*
 * A thread pool lends its crew to callers, and keeps the crew as large as they need. Any thread may
 * call these functions. The first loan in a forked child starts a new crew.
 */
#ifndef RN_BASE_THREAD_POOL_H
#define RN_BASE_THREAD_POOL_H

#include "runnel/thread_pool.h"
#include "runtime/base/crew.h"
#include "runtime/base/lock.h"

/*
 * A model or a scope holds its own pool by value: set `allocator`, and zero the rest. Such a pool
 * has no fixed size, and needs no freeing once its loans have ended.
 */
struct rn_thread_pool {
    rn_allocator allocator;
    int threads;           /* of a pool that the host made, or else 0 */
    atomic_int references; /* likewise */

    rn_lock lock;
    _Atomic(struct rn_crew_account *) account; /* NULL while nothing is lent */
};

typedef struct {
    int threads;   /* the borrower's own included */
    rn_crew *crew; /* NULL for one thread */

    rn_thread_pool *pool;
    struct rn_crew_account *account;
} rn_crew_loan;

/* Whether a caller's thread count is in range. 0 stands for the pool's default. */
RN_MUST_CHECK rn_status rn_check_thread_count(int threads);

/* Adds a reference to a pool that the host made, for rn_thread_pool_free to drop. NULL is allowed.
 */
rn_thread_pool *rn_thread_pool_retain(rn_thread_pool *pool);

/*
 * The loan has fewer threads than were asked for if the pool is smaller, or the system refuses to
 * start them. Asking for one thread takes no lock and makes no system call.
 */
RN_MUST_CHECK rn_status rn_thread_pool_lend(rn_thread_pool *pool, int threads, rn_crew_loan *loan);

/* The borrower must have withdrawn its errands. */
void rn_crew_loan_end(const rn_crew_loan *loan);

#endif
