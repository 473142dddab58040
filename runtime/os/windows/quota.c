/* The limits of the process's job, which is how a container sets them. */
#include "runtime/os/quota.h"

#include "runtime/os/affinity.h"
#include "runtime/os/windows/system.h"

/* A rate is in these parts of all the machine's processors. */
enum {
    WHOLE_RATE = 10000
};

int rn_cpu_count(void)
{
    const DWORD capped = JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP;
    int count = rn_affinity_count();

    JOBOBJECT_CPU_RATE_CONTROL_INFORMATION job = {0};
    QueryInformationJobObject(NULL, JobObjectCpuRateControlInformation, &job, sizeof job, NULL);
    if ((job.ControlFlags & capped) != capped || job.CpuRate == 0) {
        return count;
    }

    DWORD share = job.CpuRate * GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    int quota = (int)((share + WHOLE_RATE - 1) / WHOLE_RATE);
    return quota < count ? quota : count;
}

static size_t within(size_t size, bool is_limited, size_t limit)
{
    return is_limited && limit < size ? limit : size;
}

size_t rn_memory_size(void)
{
    MEMORYSTATUSEX machine = {.dwLength = sizeof machine};
    GlobalMemoryStatusEx(&machine);

    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job = {0};
    QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL);
    DWORD limits = job.BasicLimitInformation.LimitFlags;

    size_t size = (size_t)machine.ullTotalPhys;
    size = within(size, limits & JOB_OBJECT_LIMIT_JOB_MEMORY, job.JobMemoryLimit);
    return within(size, limits & JOB_OBJECT_LIMIT_PROCESS_MEMORY, job.ProcessMemoryLimit);
}

/* Windows never overcommits. */
bool rn_address_space_is_limited(void)
{
    return true;
}
