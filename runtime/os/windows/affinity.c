/* The affinity mask, which covers one group of up to 64 processors. */
#include "runtime/os/affinity.h"

#include "runtime/os/windows/system.h"

int rn_affinity_count(void)
{
    DWORD_PTR allowed = 0;
    DWORD_PTR present = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);

    /* A process that spans groups has no mask. */
    int count = allowed != 0 ? __builtin_popcountll(allowed)
                             : (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return count > 1 ? count : 1;
}

void rn_affinity_run_on_one(void (*run)(void *argument), void *argument)
{
    DWORD_PTR current = (DWORD_PTR)1 << GetCurrentProcessorNumber();
    DWORD_PTR allowed = SetThreadAffinityMask(GetCurrentThread(), current);

    run(argument);
    if (allowed != 0) {
        SetThreadAffinityMask(GetCurrentThread(), allowed);
    }
}
