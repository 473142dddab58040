/* The performance counter. */
#include "runtime/os/clock.h"

#include "runtime/os/windows/system.h"

enum {
    NS_PER_MS = 1000 * 1000,
    NS_PER_SECOND = 1000 * NS_PER_MS,
};

int64_t rn_clock_ns(void)
{
    LARGE_INTEGER counter;
    LARGE_INTEGER frequency;
    QueryPerformanceCounter(&counter);
    QueryPerformanceFrequency(&frequency);

    /* In one product, the ticks of a quarter of an hour would overflow. */
    int64_t ticks = counter.QuadPart;
    int64_t rate = frequency.QuadPart;
    return ticks / rate * NS_PER_SECOND + ticks % rate * NS_PER_SECOND / rate;
}

void rn_sleep_ns(int64_t duration)
{
    Sleep((DWORD)((duration + NS_PER_MS - 1) / NS_PER_MS));
}
