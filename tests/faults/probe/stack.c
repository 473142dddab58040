/* Takes a tour on a small stack, which workers get too. */
#include "tests/faults/probe/faults.h"

#include <pthread.h>

enum {
    STACK_SIZE = 256 * 1024,
    GUARD_SIZE = 16 * 1024 * 1024, /* no frame can reach past it */
};

static void *take_tour(void *subject)
{
    tour trip = {.subject = subject, .threads = 2};
    tour_take(&trip, tour_loading);
    tour_take(&trip, tour_using);
    if (trip.subject->has_card) {
        tour_take(&trip, tour_making);
    }
    tour_close(&trip);
    return NULL;
}

size_t use_a_small_stack(const fault_case *subject)
{
    pthread_attr_t attributes;
    pthread_t thread;

    bool ran = pthread_attr_init(&attributes) == 0 &&
               pthread_attr_setstacksize(&attributes, STACK_SIZE) == 0 &&
               pthread_attr_setguardsize(&attributes, GUARD_SIZE) == 0 &&
               pthread_setattr_default_np(&attributes) == 0 &&
               pthread_create(&thread, NULL, take_tour, (void *)subject) == 0 &&
               pthread_join(thread, NULL) == 0;

    pthread_attr_destroy(&attributes);
    return ran;
}
