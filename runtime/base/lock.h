/*
 * A lock that a forked child can take even if a thread of its parent held it. So what it guards
 * must be sound at every moment: a holder builds something aside, and publishes it in one store.
 * It makes system calls, and so does not suit hot paths.
 */
#ifndef RN_BASE_LOCK_H
#define RN_BASE_LOCK_H

#include <stdatomic.h>

/* All zeros is a free one, and it needs no freeing. */
typedef struct rn_lock {
    atomic_uint process; /* that of the holder */
} rn_lock;

void rn_lock_take(rn_lock *lock);
void rn_lock_give_back(rn_lock *lock);

#endif
