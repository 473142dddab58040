/* Refuses to start threads, for the library and for what it loads. */
#include "runtime/os/library.h"
#include "tests/faults/probe/faults.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

enum {
    THREADS = 4,
    MOST_GRANTED = 3 * THREADS, /* enough to reach the pools of a load, a session and a stream */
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

    granted = SIZE_MAX;
    return refused;
}
