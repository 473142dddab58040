/* A futex that holds a process's number. Another process's is that of a holder who is gone. */
#include "runtime/base/lock.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

void rn_lock_take(rn_lock *lock)
{
    int own = getpid();
    while (atomic_exchange(&lock->process, own) == own) {
        syscall(SYS_futex, &lock->process, FUTEX_WAIT_PRIVATE, own, NULL, NULL, 0);
    }
}

void rn_lock_give_back(rn_lock *lock)
{
    atomic_store(&lock->process, 0);
    syscall(SYS_futex, &lock->process, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}
