/* Telling the time, and letting it pass. */
#ifndef RN_OS_CLOCK_H
#define RN_OS_CLOCK_H

#include <stdint.h>

/* Nanoseconds on a clock that never goes back. */
int64_t rn_clock_ns(void);

/* It may return early. */
void rn_sleep_ns(int64_t duration);

#endif
