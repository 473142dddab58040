/* Stopping a call that is under way: from another thread, or when it has had its time. */
#ifndef RN_BASE_INTERRUPT_H
#define RN_BASE_INTERRUPT_H

#include "runtime/base/status.h"
#include "runtime/os/clock.h"

#include <stdatomic.h>

/* All zeros never stops anything. Any thread may set `is_cancelled`; the rest is the caller's. */
typedef struct {
    atomic_bool is_cancelled;
    int64_t time_limit_ns; /* 0 for none */
    bool is_held;          /* work that others share must be finished */

    /* The call that is under way. Once it has left out any work, it has stopped for good. */
    int64_t deadline_ns;
    atomic_bool has_stopped;
} rn_interrupt;

/* Checks a caller's limit, and gives it in nanoseconds. */
RN_MUST_CHECK rn_status rn_time_limit_from_seconds(double seconds, int64_t *limit_ns);

static inline void rn_interrupt_begin_call(rn_interrupt *interrupt)
{
    int64_t limit = interrupt->time_limit_ns;
    interrupt->deadline_ns = limit > 0 ? rn_clock_ns() + limit : 0;
    atomic_store_explicit(&interrupt->has_stopped, false, memory_order_relaxed);
}

/* Whether to leave out the rest of the call's work. Each of its threads may ask. */
static inline bool rn_interrupt_is_due(rn_interrupt *interrupt)
{
    bool is_due = atomic_load_explicit(&interrupt->is_cancelled, memory_order_relaxed) ||
                  (interrupt->deadline_ns != 0 && rn_clock_ns() >= interrupt->deadline_ns);
    if (is_due && !interrupt->is_held) {
        atomic_store_explicit(&interrupt->has_stopped, true, memory_order_relaxed);
    }
    return atomic_load_explicit(&interrupt->has_stopped, memory_order_relaxed);
}

/* Fails with RN_CANCELLED, and says which of the two it was. */
rn_status rn_interrupt_fail(const rn_interrupt *interrupt);

RN_MUST_CHECK static inline rn_status rn_interrupt_check(rn_interrupt *interrupt)
{
    return rn_interrupt_is_due(interrupt) ? rn_interrupt_fail(interrupt) : RN_OK;
}

#endif
