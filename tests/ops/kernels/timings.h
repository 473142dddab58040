/* A typical call of every kernel, to be timed. */
#ifndef TESTS_OPS_KERNELS_TIMINGS_H
#define TESTS_OPS_KERNELS_TIMINGS_H

#include "ops/kernels/kernels.h"

/* Makes each call under the stopwatch, on one thread. */
void time_kernels(const rn_kernels *kernels);

/* The part of that for quantized kernels. */
void time_quantized_kernels(const rn_kernels *kernels);

#endif
