/* Starting and joining threads. A system that has none refuses to start them. */
#ifndef RN_OS_THREAD_H
#define RN_OS_THREAD_H

#include <stdbool.h>
#include <stdint.h>

/* Set `run` and `argument`. It must stay where it is until the thread has been joined. */
typedef struct {
    void (*run)(void *argument);
    void *argument;
    uintptr_t handle; /* the system's */
} rn_thread;

/* False if the system refuses. The thread takes no signal but those of its own crash. */
bool rn_thread_start(rn_thread *thread);

/* Waits for it to end. Only the process that started a thread may join it. */
void rn_thread_join(const rn_thread *thread);

/* Lets another thread have the calling thread's processor, if one is waiting for it. */
void rn_thread_yield(void);

#endif
