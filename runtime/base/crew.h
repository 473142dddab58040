/*
 * The running threads of a thread pool, and how callers hand work to them.
 *
 * A caller offers an errand to a worker that is idle, and later withdraws it. It waits only for a
 * worker that has begun its errand. So a caller is never held up by another's work, by a worker
 * that has no processor, or by one that a fork left behind. An idle worker spins briefly, then
 * sleeps.
 */
#ifndef RN_BASE_CREW_H
#define RN_BASE_CREW_H

#include "runtime/base/allocator.h"

enum {
    RN_MAX_THREADS = 256 /* a caller and its workers */
};

typedef struct rn_crew rn_crew;

/* Set `run`. An errand is offered to one worker at a time. */
typedef struct rn_errand {
    void (*run)(struct rn_errand *errand);
    struct rn_worker *worker; /* while it is offered */
} rn_errand;

/* It has no workers yet. NULL if there is no memory. Shrink it to none, then rn_release it. */
rn_crew *rn_crew_create(const rn_allocator *allocator);

/* Whether it came through a fork. Its workers are then gone, and it must not be resized. */
bool rn_crew_is_inherited(const rn_crew *crew);

/*
 * One thread at a time may resize a crew, while others offer errands. Growing stops at a thread
 * that the system refuses, and shrinking at a worker that is busy.
 */
void rn_crew_grow(rn_crew *crew, int size);
void rn_crew_shrink(rn_crew *crew, int size);

int rn_crew_size(const rn_crew *crew);

/* `index` is below a size that the crew has had. False if that worker is busy or has ended. */
bool rn_crew_offer(rn_crew *crew, int index, rn_errand *errand);

/* Takes back an offer, or waits for the errand to end if it has begun. */
void rn_errand_withdraw(rn_errand *errand);

#endif
