/* Process ids and fork handlers. */
#include "runtime/os/process.h"

#include <pthread.h>
#include <unistd.h>

unsigned rn_process_id(void)
{
    return (unsigned)getpid();
}

bool rn_process_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    return pthread_atfork(before, in_parent, in_child) == 0;
}
