/* What the processor offers, and how much of it this process may use. */
#ifndef RN_BASE_CPU_H
#define RN_BASE_CPU_H

#include "runnel/options.h"

#include <stdbool.h>
#include <stdint.h>

/* Whether the processor and the operating system can run an instruction set. */
bool rn_cpu_supports(rn_isa isa);

/* "scalar", "avx2" and so on. */
const char *rn_isa_name(rn_isa isa);

/* How many threads can run at once, given the affinity mask and the cgroup's quota. At least 1. */
int rn_cpu_count(void);

/* Tells the processor that this is a wait loop. */
void rn_cpu_relax(void);

/* The calling thread's floating-point controls: rounding, and the treatment of denormals. */
typedef uint64_t rn_float_mode;

rn_float_mode rn_float_mode_get(void);
void rn_float_mode_set(rn_float_mode mode);

/* `mode`, but with denormal operands and results taken as zero. */
rn_float_mode rn_float_mode_flushing(rn_float_mode mode);

/* Nanoseconds on a clock that never goes back. */
int64_t rn_clock_ns(void);

#endif
