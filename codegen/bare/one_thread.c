/* Stands in for the workers and the clock. A compiled model has one thread, which nothing stops. */
#include "runtime/base/part.h"

bool rn_workers_are_interrupted(const rn_workers *workers)
{
    (void)workers;
    return false;
}

rn_status rn_workers_status(const rn_workers *workers)
{
    (void)workers;
    return RN_OK;
}

rn_workers *rn_workers_alone(const rn_workers *workers)
{
    (void)workers;
    return NULL;
}

int rn_workers_count(const rn_workers *workers)
{
    (void)workers;
    return 1;
}

void rn_workers_run(rn_workers *workers, size_t count, rn_task_fn *task, void *context)
{
    (void)workers;
    for (size_t i = 0; i < count; i++) {
        task(context, i, 0);
    }
}

void rn_workers_for(rn_workers *workers, size_t count, size_t grain, rn_range_fn *range,
                    void *context)
{
    (void)workers;
    (void)grain;
    if (count > 0) {
        range(context, 0, count, 0);
    }
}

void rn_workers_accept_part(rn_workers *workers, bool accepts)
{
    (void)workers;
    (void)accepts;
}

rn_part rn_workers_part(const rn_workers *workers)
{
    (void)workers;
    return (rn_part){0, RN_ALL_PARTS};
}

int64_t rn_clock_ns(void)
{
    return 0;
}

rn_status rn_interrupt_fail(const rn_interrupt *interrupt)
{
    (void)interrupt;
    return RN_CANCELLED;
}
