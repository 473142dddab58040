/* Waiting on an address, which Windows has had since version 8. */
#include "runtime/os/wait.h"

#include "runtime/os/windows/system.h"

void rn_wait_while(atomic_uint *word, unsigned value)
{
    WaitOnAddress((void *)word, &value, sizeof value, INFINITE);
}

void rn_wake_one(atomic_uint *word)
{
    WakeByAddressSingle((void *)word);
}
