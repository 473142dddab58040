/* The processors on which the calling thread may run. */
#ifndef RN_OS_AFFINITY_H
#define RN_OS_AFFINITY_H

/* How many there are. At least 1. */
int rn_affinity_count(void);

/* Calls `run` with the thread confined to one processor, or as it is where that cannot be done. */
void rn_affinity_run_on_one(void (*run)(void *argument), void *argument);

#endif
