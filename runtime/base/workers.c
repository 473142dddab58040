/*
 * The thread pool.
 *
 * The caller never waits for a worker that has not joined the job: it does that worker's share
 * itself. So a job finishes promptly when threads share a core, and after a fork, when the workers
 * are gone. Sleeping is on a futex, so there is no lock that a fork could leave held.
 */
#include "runtime/base/workers.h"

#include "runtime/base/integer.h"
#include "runtime/os/cpu.h"
#include "runtime/os/float_mode.h"
#include "runtime/os/quota.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SPIN_NS = 200 * 1000,
    SPINS_PER_YIELD = 256,
    RANGES_PER_THREAD = 4,
    MOST_GRAINS_PER_RANGE = 256, /* so that an interrupt is seen soon */
    GATE_OPEN = 1 << 30,
};

/* One thread's place in the pool, alone on its cache line. */
typedef struct {
    alignas(RN_ALIGNMENT) atomic_size_t next_task;
    size_t end_task;
    rn_workers *pool;
    pthread_t thread;
} pool_seat;

struct rn_workers {
    rn_allocator allocator;
    pid_t owner;
    int size;
    rn_workers *alone; /* itself, if it has no workers */
    rn_interrupt *interrupt;

    rn_task_fn *task;
    void *context;
    rn_float_mode float_mode;

    atomic_uint job_number;
    atomic_uint gate; /* GATE_OPEN while workers may join, plus how many are inside */
    atomic_int sleepers;
    atomic_bool stopping;

    pool_seat seats[]; /* the first is the caller's */
};

bool rn_workers_are_interrupted(const rn_workers *pool)
{
    return pool != NULL && pool->interrupt != NULL && rn_interrupt_is_due(pool->interrupt);
}

rn_status rn_workers_status(const rn_workers *pool)
{
    const rn_interrupt *interrupt = pool != NULL ? pool->interrupt : NULL;
    bool has_stopped =
        interrupt != NULL && atomic_load_explicit(&interrupt->has_stopped, memory_order_relaxed);
    return has_stopped ? rn_interrupt_fail(interrupt) : RN_OK;
}

static void work(rn_workers *pool, int thread)
{
    for (int i = 0; i < pool->size; i++) {
        pool_seat *seat = &pool->seats[(thread + i) % pool->size];

        for (;;) {
            size_t task = atomic_fetch_add_explicit(&seat->next_task, 1, memory_order_relaxed);
            if (task >= seat->end_task || rn_workers_are_interrupted(pool)) {
                break;
            }
            pool->task(pool->context, task, thread);
        }
    }
}

static bool enter_gate(rn_workers *pool)
{
    unsigned gate = atomic_load(&pool->gate);
    while ((gate & GATE_OPEN) != 0) {
        if (atomic_compare_exchange_weak(&pool->gate, &gate, gate + 1)) {
            return true;
        }
    }
    return false;
}

/* Spins a short while for `word` to be `value`, or to stop being it; returns whether it did. */
static bool spin_until(const atomic_uint *word, unsigned value, bool equal)
{
    for (int i = 0; i < SPINS_PER_YIELD; i++) {
        if ((atomic_load(word) == value) == equal) {
            return true;
        }
        rn_cpu_relax();
    }

    /* The thread that we wait for may need this very core. */
    sched_yield();
    return false;
}

static void wait_for_job(rn_workers *pool, unsigned last_job)
{
    int64_t deadline = rn_clock_ns() + SPIN_NS;

    while (!spin_until(&pool->job_number, last_job, false)) {
        if (rn_clock_ns() >= deadline) {
            atomic_fetch_add(&pool->sleepers, 1);
            syscall(SYS_futex, &pool->job_number, FUTEX_WAIT_PRIVATE, last_job, NULL, NULL, 0);
            atomic_fetch_sub(&pool->sleepers, 1);
        }
    }
}

static void announce_job(rn_workers *pool)
{
    atomic_fetch_add(&pool->job_number, 1);
    if (atomic_load(&pool->sleepers) > 0) {
        syscall(SYS_futex, &pool->job_number, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    }
}

static void *worker_main(void *argument)
{
    pool_seat *seat = argument;
    rn_workers *pool = seat->pool;

    for (unsigned last_job = 0;;) {
        wait_for_job(pool, last_job);
        last_job = atomic_load(&pool->job_number);
        if (atomic_load(&pool->stopping)) {
            return NULL;
        }

        if (enter_gate(pool)) {
            /* Results must not depend on which thread computes them. */
            rn_float_mode_set(pool->float_mode);
            work(pool, (int)(seat - pool->seats));
            atomic_fetch_sub(&pool->gate, 1);
        }
    }
}

/*
 * Workers block signals, which leaves the host's handlers to the host's own threads. But a crash
 * signals the thread that caused it, and if that blocks it, the process dies with no handler run.
 */
static void start_workers(rn_workers *pool, int threads)
{
    static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGABRT};

    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < RN_COUNT_OF(crash_signals); i++) {
        sigdelset(&blocked, crash_signals[i]);
    }

    sigset_t callers_mask;
    pthread_sigmask(SIG_SETMASK, &blocked, &callers_mask);

    for (pool->size = 1; pool->size < threads; pool->size++) {
        pool_seat *seat = &pool->seats[pool->size];
        seat->pool = pool;
        if (pthread_create(&seat->thread, NULL, worker_main, seat) != 0) {
            break;
        }
    }

    pthread_sigmask(SIG_SETMASK, &callers_mask, NULL);
}

rn_status rn_workers_check_threads(int threads)
{
    if (threads < 0 || threads > RN_MAX_THREADS) {
        return RN_FAIL(RN_BAD_INPUT, "%d threads: give 1 to %d, or 0 for one per processor",
                       threads, RN_MAX_THREADS);
    }
    return RN_OK;
}

rn_status rn_workers_create(const rn_allocator *allocator, int threads, rn_workers **pool)
{
    *pool = NULL;
    RN_TRY(rn_workers_check_threads(threads));
    if (threads == 0) {
        threads = (int)rn_clamp(rn_cpu_count(), 1, RN_MAX_THREADS);
    }

    size_t size = sizeof(rn_workers) + (size_t)threads * sizeof(pool_seat);
    rn_workers *created = rn_allocate(allocator, size);
    if (created == NULL) {
        return RN_FAIL_MEMORY();
    }

    memset(created, 0, size);
    created->allocator = *allocator;
    created->owner = getpid();
    created->size = 1;
    created->alone = created;

    if (threads > 1) {
        if (rn_workers_create(allocator, 1, &created->alone) != RN_OK) {
            rn_release(allocator, created);
            return RN_FAIL_MEMORY();
        }
        start_workers(created, threads);
    }

    *pool = created;
    return RN_OK;
}

void rn_workers_free(rn_workers *pool)
{
    if (pool == NULL) {
        return;
    }

    /* A forked child has no workers to wait for. */
    if (pool->owner == getpid()) {
        atomic_store(&pool->stopping, true);
        announce_job(pool);
        for (int i = 1; i < pool->size; i++) {
            pthread_join(pool->seats[i].thread, NULL);
        }
    }

    rn_allocator allocator = pool->allocator;
    if (pool->alone != pool) {
        rn_release(&allocator, pool->alone);
    }
    rn_release(&allocator, pool);
}

void rn_workers_set_interrupt(rn_workers *pool, rn_interrupt *interrupt)
{
    pool->interrupt = interrupt;
    pool->alone->interrupt = interrupt;
}

rn_workers *rn_workers_alone(const rn_workers *pool)
{
    return pool != NULL ? pool->alone : NULL;
}

int rn_workers_count(const rn_workers *pool)
{
    return pool != NULL ? pool->size : 1;
}

void rn_workers_run(rn_workers *pool, size_t count, rn_task_fn *task, void *context)
{
    if (rn_workers_count(pool) == 1 || count <= 1) {
        for (size_t i = 0; i < count && !rn_workers_are_interrupted(pool); i++) {
            task(context, i, 0);
        }
        return;
    }

    pool->task = task;
    pool->context = context;
    pool->float_mode = rn_float_mode_get();

    size_t begin = 0;
    for (int i = 0; i < pool->size; i++) {
        pool_seat *seat = &pool->seats[i];
        atomic_store_explicit(&seat->next_task, begin, memory_order_relaxed);
        begin += rn_size_pieces(count - begin, (size_t)(pool->size - i));
        seat->end_task = begin;
    }

    atomic_store(&pool->gate, GATE_OPEN);
    announce_job(pool);
    work(pool, 0);

    /* Every task is taken. Those still running belong to workers inside the gate. */
    atomic_fetch_sub(&pool->gate, GATE_OPEN);
    while (!spin_until(&pool->gate, 0, true)) {
    }
}

typedef struct {
    rn_range_fn *range;
    void *context;
    size_t count;
    size_t step;
} range_job;

static void run_range(void *context, size_t task, int thread)
{
    const range_job *job = context;
    size_t begin = task * job->step;
    job->range(job->context, begin, RN_MIN(begin + job->step, job->count), thread);
}

void rn_workers_for(rn_workers *pool, size_t count, size_t grain, rn_range_fn *range, void *context)
{
    if (count == 0 || rn_workers_are_interrupted(pool)) {
        return;
    }

    grain = RN_MAX(grain, 1);
    if (pool == NULL || count / 2 < grain) {
        range(context, 0, count, 0);
        return;
    }

    size_t ranges = pool->size > 1 ? (size_t)pool->size * RANGES_PER_THREAD : 1;
    size_t grains = rn_size_pieces(rn_size_pieces(count, ranges), grain);
    range_job job = {range, context, count, RN_MIN(grains, MOST_GRAINS_PER_RANGE) * grain};
    rn_workers_run(pool, rn_size_pieces(count, job.step), run_range, &job);
}
