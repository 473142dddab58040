/* A lock holds the id of its holder's process. Another process's id is that of a holder who is
 * gone. */
#include "runtime/base/lock.h"

#include "runtime/os/process.h"
#include "runtime/os/wait.h"

void rn_lock_take(rn_lock *lock)
{
    unsigned own = rn_process_id();
    while (atomic_exchange(&lock->process, own) == own) {
        rn_wait_while(&lock->process, own);
    }
}

void rn_lock_give_back(rn_lock *lock)
{
    atomic_store(&lock->process, 0);
    rn_wake_one(&lock->process);
}
