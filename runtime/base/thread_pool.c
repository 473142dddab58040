/* Counts what a pool has lent, and starts and ends workers to match. */
#include "runtime/base/thread_pool.h"

#include "runtime/base/integer.h"
#include "runtime/os/quota.h"

#include <stdlib.h>

/* A crew and its loans. After a fork, inherited loans keep the parent's account alive. */
typedef struct rn_crew_account {
    rn_crew *crew;
    int demand; /* the workers of all loans together */
} rn_crew_account;

rn_status rn_check_thread_count(int threads)
{
    if (threads < 0 || threads > RN_MAX_THREADS) {
        return RN_FAIL(RN_BAD_INPUT, "%d threads: give 1 to %d, or 0 for one per processor",
                       threads, RN_MAX_THREADS);
    }
    return RN_OK;
}

static int processor_count(void)
{
    return (int)rn_clamp(rn_cpu_count(), 1, RN_MAX_THREADS);
}

rn_status rn_thread_pool_create(int threads, rn_thread_pool **pool)
{
    *pool = NULL;
    RN_TRY(rn_check_thread_count(threads));

    *pool = calloc(1, sizeof **pool);
    if (*pool == NULL) {
        rn_note_shortage(sizeof **pool, 0);
        return RN_FAIL_MEMORY();
    }

    (*pool)->threads = threads > 0 ? threads : processor_count();
    atomic_init(&(*pool)->references, 1);
    return RN_OK;
}

rn_thread_pool *rn_thread_pool_retain(rn_thread_pool *pool)
{
    if (pool != NULL) {
        atomic_fetch_add_explicit(&pool->references, 1, memory_order_relaxed);
    }
    return pool;
}

void rn_thread_pool_free(rn_thread_pool *pool)
{
    if (pool != NULL && atomic_fetch_sub(&pool->references, 1) == 1) {
        free(pool);
    }
}

static rn_status open_account(rn_thread_pool *pool)
{
    rn_crew_account *account = rn_allocate(&pool->allocator, sizeof *account);
    rn_crew *crew = account != NULL ? rn_crew_create(&pool->allocator) : NULL;
    if (crew == NULL) {
        rn_release(&pool->allocator, account);
        return RN_FAIL_MEMORY();
    }

    /* A child that is forked meanwhile must not find half of an account. */
    *account = (rn_crew_account){.crew = crew};
    pool->account = account;
    return RN_OK;
}

static void close_if_unused(rn_thread_pool *pool, rn_crew_account *account)
{
    if (account->demand > 0) {
        return;
    }

    if (pool->account == account) {
        pool->account = NULL;
    }
    rn_release(&pool->allocator, account->crew);
    rn_release(&pool->allocator, account);
}

static int threads_to_lend(const rn_thread_pool *pool, int threads)
{
    if (pool->threads > 0) {
        return threads > 0 ? RN_MIN(threads, pool->threads) : pool->threads;
    }
    return threads > 0 ? threads : processor_count();
}

/*
 * Every loan gets workers to itself, up to the pool's size or else the number of processors. Past
 * that, loans share them. A single loan may still ask for more threads than there are processors.
 */
static int crew_size_for(const rn_thread_pool *pool, int demand, int new_workers)
{
    if (demand == 0) {
        return new_workers;
    }

    int most = threads_to_lend(pool, 0) - 1;
    return RN_MAX(new_workers, RN_MIN(demand + new_workers, most));
}

static rn_status lend_workers(rn_thread_pool *pool, int workers, rn_crew_loan *loan)
{
    rn_crew_account *account = pool->account;
    if (account == NULL || rn_crew_is_inherited(account->crew)) {
        RN_TRY(open_account(pool));
        account = pool->account;
    }

    rn_crew_grow(account->crew, crew_size_for(pool, account->demand, workers));

    int granted = rn_crew_size(account->crew);
    granted = RN_MIN(granted, workers);
    if (granted > 0) {
        account->demand += granted;
        *loan = (rn_crew_loan){granted + 1, account->crew, pool, account};
    }

    close_if_unused(pool, account);
    return RN_OK;
}

rn_status rn_thread_pool_lend(rn_thread_pool *pool, int threads, rn_crew_loan *loan)
{
    *loan = (rn_crew_loan){.threads = 1};
    RN_TRY(rn_check_thread_count(threads));

    int workers = threads_to_lend(pool, threads) - 1;
    if (workers == 0) {
        return RN_OK;
    }

    rn_lock_take(&pool->lock);
    rn_status status = lend_workers(pool, workers, loan);
    rn_lock_give_back(&pool->lock);
    return status;
}

void rn_crew_loan_end(const rn_crew_loan *loan)
{
    if (loan->crew == NULL) {
        return;
    }

    rn_lock_take(&loan->pool->lock);
    loan->account->demand -= loan->threads - 1;
    if (!rn_crew_is_inherited(loan->crew)) {
        rn_crew_shrink(loan->crew, loan->account->demand);
    }
    close_if_unused(loan->pool, loan->account);
    rn_lock_give_back(&loan->pool->lock);
}
