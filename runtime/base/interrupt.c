/* Setting a time limit, and reporting a call that was stopped. */
#include "runtime/base/interrupt.h"

#include <math.h>

rn_status rn_time_limit_from_seconds(double seconds, int64_t *limit_ns)
{
    const double nanoseconds_per_second = 1e9;
    const double longest = 1e9; /* thirty years, which a deadline's 64 bits still hold */

    if (!(seconds >= 0)) {
        return RN_FAIL(RN_BAD_INPUT,
                       "a time limit of %g seconds: give a positive number, or 0 for none",
                       seconds);
    }
    *limit_ns = (int64_t)ceil(fmin(seconds, longest) * nanoseconds_per_second);
    return RN_OK;
}

rn_status rn_interrupt_fail(const rn_interrupt *interrupt)
{
    bool is_late = interrupt->deadline_ns != 0 && rn_clock_ns() >= interrupt->deadline_ns;
    return RN_FAIL(RN_CANCELLED, "the run %s",
                   is_late ? "reached its time limit" : "was cancelled");
}
