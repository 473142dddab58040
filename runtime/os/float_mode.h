/*
 * The calling thread's floating-point controls: rounding, the treatment of denormals, and traps.
 *
 * Results must not depend on the host's controls. So every entry into the engine that computes
 * sets the standard mode, and puts back the host's before it returns:
 *
 *     rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
 *     ...
 *     rn_float_mode_leave(hosts_mode);
 *
 * Such pairs nest. Workers take the mode of the thread that gives them a job. No call here
 * makes a system call, or writes a register that already holds what is wanted.
 */
#ifndef RN_OS_FLOAT_MODE_H
#define RN_OS_FLOAT_MODE_H

#include <stdint.h>

/* Both round to nearest and trap on nothing. */
typedef enum rn_float_rules {
    RN_FLOAT_STANDARD,
    RN_FLOAT_FLUSHING, /* denormal operands and results are taken as zero */
} rn_float_rules;

typedef uint64_t rn_float_mode;

rn_float_mode rn_float_mode_get(void);
void rn_float_mode_set(rn_float_mode mode);

/* Returns the mode that was in force, for rn_float_mode_leave. */
rn_float_mode rn_float_mode_enter(rn_float_rules rules);

static inline void rn_float_mode_leave(rn_float_mode outer)
{
    rn_float_mode_set(outer);
}

#endif
