/* The monotonic clock. */
#include "runtime/os/clock.h"

#include <time.h>

enum {
    NS_PER_SECOND = 1000 * 1000 * 1000
};

int64_t rn_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void rn_sleep_ns(int64_t duration)
{
    struct timespec span = {.tv_sec = duration / NS_PER_SECOND,
                            .tv_nsec = duration % NS_PER_SECOND};
    nanosleep(&span, NULL);
}
