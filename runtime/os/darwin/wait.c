/* The kernel's waits on an address, which its own C++ library uses for std::atomic::wait. */
#include "runtime/os/wait.h"

#include <stdint.h>

/* No header declares these, and os_sync_wait_on_address, which wraps them, needs macOS 14.4. */
int ulock_wait(uint32_t operation, void *address, uint64_t value,
               uint32_t microseconds) __asm__("___ulock_wait");
int ulock_wake(uint32_t operation, void *address, uint64_t value) __asm__("___ulock_wake");

enum {
    COMPARE_AND_WAIT = 1,
    NO_TIME_LIMIT = 0,
};

void rn_wait_while(atomic_uint *word, unsigned value)
{
    ulock_wait(COMPARE_AND_WAIT, word, value, NO_TIME_LIMIT);
}

void rn_wake_one(atomic_uint *word)
{
    ulock_wake(COMPARE_AND_WAIT, word, 0);
}
