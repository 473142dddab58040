/* Windows has no forks. */
#include "runtime/os/process.h"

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
