/* Refuses to start threads, for the library and for what it loads. */
#include "runtime/os/library.h"
#include "tests/faults/probe/faults.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

enum {
    THREADS = 4,
    MOST_GRANTED = 3 * THREADS, /* enough to reach the workers of a load, a session and a stream */
};

static _Thread_local size_t granted = SIZE_MAX;
static size_t refused;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument)
{
    __typeof__(pthread_create) *create = NULL;
    if (granted == 0 || !rn_library_find(RTLD_NEXT, "pthread_create", &create)) {
        refused++;
        return EAGAIN;
    }

    granted--;
    return create(thread, attributes, start, argument);
}

size_t refuse_threads(const fault_case *subject)
{
    /* This comes first, so that OpenBLAS too is loaded when no thread can start. */
    refused = 0;
    granted = 0;
    uint64_t without_workers = tour_whole(subject, THREADS);

    const tour trip = {.subject = subject};
    tour_compare(&trip, without_workers, tour_whole(subject, 1));

    for (size_t count = 1; count <= MOST_GRANTED; count++) {
        granted = count;
        tour_compare(&trip, tour_whole(subject, THREADS), without_workers);
    }

    /* The same with a pool of the host's, which outlives each model. */
    rn_thread_pool *pool = tour_create_pool(THREADS);
    for (size_t count = 0; count < THREADS; count++) {
        granted = count;
        tour sharer = {.subject = subject, .pool = pool};
        tour_take(&sharer, tour_loading);
        tour_compare(&trip, tour_take(&sharer, tour_using), without_workers);
        tour_close(&sharer);
    }
    rn_thread_pool_free(pool);

    granted = SIZE_MAX;
    return refused;
}
