/*
 * Has many threads use fresh models at once, so that they meet where those build their variants and
 * lend their workers. Then their runs are cancelled from another thread.
 */
#include "tests/faults/probe/faults.h"

#include <pthread.h>
#include <sched.h>

enum {
    CALLERS = 8,
    MOST_THREADS = 3,
    QUANTA = 3,
    QUANTUM_STEP = 160,
};

typedef struct {
    tour trip;
    pthread_t thread;
    pthread_barrier_t *barrier;
    uint64_t first_digest;
} caller;

static rn_status try_all(tour *trip)
{
    rn_status status = RN_OK;
    for (const tour_step *step = tour_using; step->name != NULL && status == RN_OK; step++) {
        status = tour_try(trip, step);
    }
    return status;
}

static void *call(void *argument)
{
    caller *self = argument;

    pthread_barrier_wait(self->barrier);
    self->first_digest = tour_take(&self->trip, tour_using);
    pthread_barrier_wait(self->barrier);

    rn_status status = RN_OK;
    while (status == RN_OK) {
        status = try_all(&self->trip);
    }
    if (status != RN_CANCELLED) {
        give_up("%s: %s", self->trip.subject->folder, rn_last_error());
    }

    rn_session_set_cancelled(self->trip.session, false);
    tour_take(&self->trip, tour_using);
    return NULL;
}

/* The callers take the owners' models in turn. */
static void share(tour *owners, int owner_count)
{
    const fault_case *subject = owners->subject;
    for (int i = 0; i < owner_count; i++) {
        tour_take(&owners[i], tour_loading);
    }

    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, CALLERS + 1);

    caller callers[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        callers[i] = (caller){
            .trip = {.subject = subject,
                     .threads = 1 + i / 2 % MOST_THREADS,
                     .quantum = i % QUANTA * QUANTUM_STEP,
                     .model = owners[i % owner_count].model},
            .barrier = &barrier,
        };
        if (pthread_create(&callers[i].thread, NULL, call, &callers[i]) != 0) {
            give_up("cannot start a thread");
        }
    }

    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < CALLERS; i++) {
        sched_yield();
        rn_session_set_cancelled(callers[i].trip.session, true);
    }

    uint64_t expected = tour_whole(subject, 1);
    for (int i = 0; i < CALLERS; i++) {
        pthread_join(callers[i].thread, NULL);
        tour_compare(owners, callers[i].first_digest, expected);
        tour_compare(owners, callers[i].trip.digest, expected);
        tour_close(&callers[i].trip);
    }

    pthread_barrier_destroy(&barrier);
    for (int i = 0; i < owner_count; i++) {
        tour_close(&owners[i]);
    }
}

size_t share_among_threads(const fault_case *subject)
{
    share(&(tour){.subject = subject, .threads = 2}, 1);
    return CALLERS;
}

size_t share_a_pool(const fault_case *subject)
{
    rn_thread_pool *pool = tour_create_pool(MOST_THREADS);
    tour owners[] = {{.subject = subject, .pool = pool}, {.subject = subject, .pool = pool}};
    share(owners, 2);
    rn_thread_pool_free(pool);
    return CALLERS;
}
