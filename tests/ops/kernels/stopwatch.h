/* Times statements, and prints the times of all tables side by side. */
#ifndef TESTS_OPS_KERNELS_STOPWATCH_H
#define TESTS_OPS_KERNELS_STOPWATCH_H

#include "tests/support/kernels.h"

typedef struct {
    double *best; /* nanoseconds for one repetition */
    int64_t end;
    int64_t lap_start;
    size_t lap_length;
    size_t repetitions_left;
} stopwatch;

/* Repeats the statement that follows. `name` is a lasting string, and `work` its operations. */
#define TIMED(kernels, name, work) \
    for (stopwatch watch = stopwatch_start(kernels, name, work); stopwatch_goes_on(&watch);)

stopwatch stopwatch_start(const rn_kernels *kernels, const char *name, size_t work);
bool stopwatch_goes_on(stopwatch *watch);

/* Until this is called, each statement runs once. Then only those whose names hold `filter` run. */
void stopwatch_measure(const char *filter);

void stopwatch_print(void);

#endif
