/* Futexes. */
#include "runtime/os/wait.h"

#include <sys/syscall.h>
#include <unistd.h>

/* <linux/futex.h> has these, but a toolchain for musl may lack the kernel's headers. */
enum {
    FUTEX_WAIT_PRIVATE = 128,
    FUTEX_WAKE_PRIVATE = 129,
};

void rn_wait_while(atomic_uint *word, unsigned value)
{
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

void rn_wake_one(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}
