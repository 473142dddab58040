/*
 * Shares a job among a caller and the workers of a pool.
 *
 * A job has one seat for each of the caller's threads, and each seat has a share of the tasks. The
 * caller takes the first seat, and offers the others to idle workers. Whoever finishes a share goes
 * on to the others' shares, so the job ends even if no worker comes.
 */
#include "runtime/base/workers.h"

#include "runtime/base/integer.h"
#include "runtime/base/part.h"
#include "runtime/os/float_mode.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

enum {
    RANGES_PER_THREAD = 4,
    MOST_GRAINS_PER_RANGE = 256, /* so that an interrupt is seen soon */
};

/* One cache line holds all that a worker needs to begin, so the job is repeated in each seat. */
typedef struct {
    alignas(RN_ALIGNMENT) rn_errand errand;
    rn_workers *workers;

    rn_task_fn *task;
    void *context;
    rn_float_mode float_mode;

    atomic_size_t next_task;
    size_t end_task;
} seat;

struct rn_workers {
    rn_allocator allocator;
    rn_crew_loan loan;
    rn_workers *alone; /* itself, if it has one thread */
    rn_interrupt *interrupt;

    rn_part offer; /* empty when there is none */
    bool has_accepted;
    bool are_resting;

    /* The first worker that helped last time. Asking in the same order keeps shares on their cores.
     */
    int first_worker;

    seat seats[];
};

/* How far the caller has got in filling the seats of one job. */
typedef struct {
    int filled_seats;
    int next_worker;
} recruitment;

bool rn_workers_are_interrupted(const rn_workers *workers)
{
    return workers != NULL && workers->interrupt != NULL && rn_interrupt_is_due(workers->interrupt);
}

rn_status rn_workers_status(const rn_workers *workers)
{
    const rn_interrupt *interrupt = workers != NULL ? workers->interrupt : NULL;
    bool has_stopped =
        interrupt != NULL && atomic_load_explicit(&interrupt->has_stopped, memory_order_relaxed);
    return has_stopped ? rn_interrupt_fail(interrupt) : RN_OK;
}

/* Runs one more task of a seat's share on behalf of `thread`, or returns false. */
static bool run_next_task(const rn_workers *workers, seat *share, int thread)
{
    size_t task = atomic_fetch_add_explicit(&share->next_task, 1, memory_order_relaxed);
    if (task >= share->end_task || rn_workers_are_interrupted(workers)) {
        return false;
    }

    share->task(share->context, task, thread);
    return true;
}

static void work_in_seat(rn_errand *errand)
{
    seat *own = (seat *)errand;
    rn_workers *workers = own->workers;
    int thread = (int)(own - workers->seats);
    int threads = workers->loan.threads;

    /* Results must not depend on which thread computes them. */
    rn_float_mode_set(own->float_mode);

    for (int i = 0; i < threads; i++) {
        while (run_next_task(workers, &workers->seats[(thread + i) % threads], thread)) {
        }
    }
}

/* Offers the empty seats to one worker after another, until `patience` of them have been busy. */
static void recruit(rn_workers *workers, recruitment *progress, int patience)
{
    rn_crew *crew = workers->loan.crew;

    while (progress->filled_seats < workers->loan.threads && patience > 0) {
        int index = progress->next_worker < rn_crew_size(crew) ? progress->next_worker : 0;
        progress->next_worker = index + 1;

        if (!rn_crew_offer(crew, index, &workers->seats[progress->filled_seats].errand)) {
            patience--;
            continue;
        }

        /* A needless store would take this cache line from the workers, who read it. */
        if (progress->filled_seats == 1 && workers->first_worker != index) {
            workers->first_worker = index;
        }
        progress->filled_seats++;
    }
}

static void work_as_caller(rn_workers *workers)
{
    recruitment progress = {.filled_seats = 1, .next_worker = workers->first_worker};
    recruit(workers, &progress, rn_crew_size(workers->loan.crew));

    /* Workers that were helping other callers may come free meanwhile. */
    for (int i = 0; i < workers->loan.threads; i++) {
        while (run_next_task(workers, &workers->seats[i], 0)) {
            recruit(workers, &progress, 1);
        }
    }

    for (int i = 1; i < progress.filled_seats; i++) {
        rn_errand_withdraw(&workers->seats[i].errand);
    }
}

/* NULL if there is no memory. */
static rn_workers *allocate_workers(const rn_allocator *allocator, const rn_crew_loan *loan)
{
    size_t size = sizeof(rn_workers) + (size_t)loan->threads * sizeof(seat);
    rn_workers *workers = rn_allocate(allocator, size);
    if (workers == NULL) {
        return NULL;
    }

    memset(workers, 0, size);
    workers->allocator = *allocator;
    workers->loan = *loan;
    workers->alone = workers;
    for (int i = 0; i < loan->threads; i++) {
        workers->seats[i].errand.run = work_in_seat;
        workers->seats[i].workers = workers;
    }
    return workers;
}

rn_status rn_workers_create(const rn_allocator *allocator, rn_thread_pool *pool, int threads,
                            rn_workers **workers)
{
    *workers = NULL;
    rn_crew_loan loan;
    RN_TRY(rn_thread_pool_lend(pool, threads, &loan));

    rn_workers *created = allocate_workers(allocator, &loan);
    if (created != NULL && loan.threads > 1) {
        created->alone = allocate_workers(allocator, &(rn_crew_loan){.threads = 1});
    }

    if (created == NULL || created->alone == NULL) {
        rn_release(allocator, created);
        rn_crew_loan_end(&loan);
        return RN_FAIL_MEMORY();
    }

    *workers = created;
    return RN_OK;
}

void rn_workers_free(rn_workers *workers)
{
    if (workers == NULL) {
        return;
    }

    rn_crew_loan_end(&workers->loan);

    rn_allocator allocator = workers->allocator;
    if (workers->alone != workers) {
        rn_release(&allocator, workers->alone);
    }
    rn_release(&allocator, workers);
}

void rn_workers_set_interrupt(rn_workers *workers, rn_interrupt *interrupt)
{
    workers->interrupt = interrupt;
    workers->alone->interrupt = interrupt;
}

void rn_workers_set_resting(rn_workers *workers, bool rests)
{
    workers->are_resting = rests;
}

void rn_workers_offer_part(rn_workers *workers, rn_part part)
{
    workers->offer = part;
    workers->alone->offer = part;
}

bool rn_workers_withdraw_part(rn_workers *workers)
{
    bool has_accepted = workers->has_accepted;
    rn_workers_accept_part(workers, false);
    rn_workers_offer_part(workers, (rn_part){0});
    return has_accepted;
}

void rn_workers_accept_part(rn_workers *workers, bool accepts)
{
    if (workers != NULL && workers->offer.end > 0) {
        workers->has_accepted = accepts;
        workers->alone->has_accepted = accepts;
    }
}

rn_part rn_workers_part(const rn_workers *workers)
{
    return workers != NULL && workers->has_accepted ? workers->offer : (rn_part){0, RN_ALL_PARTS};
}

rn_workers *rn_workers_alone(const rn_workers *workers)
{
    return workers != NULL ? workers->alone : NULL;
}

int rn_workers_count(const rn_workers *workers)
{
    return workers != NULL ? workers->loan.threads : 1;
}

void rn_workers_run(rn_workers *workers, size_t count, rn_task_fn *task, void *context)
{
    if (rn_workers_count(workers) == 1 || count <= 1 || workers->are_resting) {
        for (size_t i = 0; i < count && !rn_workers_are_interrupted(workers); i++) {
            task(context, i, 0);
        }
        return;
    }

    rn_float_mode float_mode = rn_float_mode_get();
    int threads = workers->loan.threads;

    size_t begin = 0;
    for (int i = 0; i < threads; i++) {
        seat *share = &workers->seats[i];
        share->task = task;
        share->context = context;
        share->float_mode = float_mode;

        atomic_store_explicit(&share->next_task, begin, memory_order_relaxed);
        begin += rn_size_pieces(count - begin, (size_t)(threads - i));
        share->end_task = begin;
    }

    work_as_caller(workers);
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

void rn_workers_for(rn_workers *workers, size_t count, size_t grain, rn_range_fn *range,
                    void *context)
{
    if (count == 0 || rn_workers_are_interrupted(workers)) {
        return;
    }

    grain = RN_MAX(grain, 1);
    if (workers == NULL || count / 2 < grain) {
        range(context, 0, count, 0);
        return;
    }

    size_t threads = (size_t)workers->loan.threads;
    size_t ranges = threads > 1 ? threads * RANGES_PER_THREAD : 1;
    size_t grains = rn_size_pieces(rn_size_pieces(count, ranges), grain);
    range_job job = {range, context, count, RN_MIN(grains, MOST_GRAINS_PER_RANGE) * grain};
    rn_workers_run(workers, rn_size_pieces(count, job.step), run_range, &job);
}
