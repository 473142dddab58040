/* A module has one thread in one process, on a machine of which it learns nothing. */
#include "runtime/os/affinity.h"
#include "runtime/os/process.h"
#include "runtime/os/thread.h"
#include "runtime/os/wait.h"

int rn_affinity_count(void)
{
    return 1;
}

void rn_affinity_run_on_one(void (*run)(void *argument), void *argument)
{
    run(argument);
}

unsigned rn_process_id(void)
{
    return 1;
}

bool rn_process_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    (void)before;
    (void)in_parent;
    (void)in_child;
    return true;
}

bool rn_thread_start(rn_thread *thread)
{
    (void)thread;
    return false;
}

void rn_thread_join(const rn_thread *thread)
{
    (void)thread;
}

void rn_thread_yield(void)
{
}

void rn_wait_while(atomic_uint *word, unsigned value)
{
    (void)word;
    (void)value;
}

void rn_wake_one(atomic_uint *word)
{
    (void)word;
}
