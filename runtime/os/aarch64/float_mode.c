/* A mode is FPCR. <fenv.h> cannot flush denormals. */
#include "runtime/os/float_mode.h"

enum {
    STANDARD_MODE = 0,
    FLUSH_DENORMALS = 1U << 24, /* FZ */
};

rn_float_mode rn_float_mode_get(void)
{
    rn_float_mode mode = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

void rn_float_mode_set(rn_float_mode mode)
{
    if (rn_float_mode_get() != mode) {
        __asm__ volatile("msr fpcr, %0" : : "r"(mode));
    }
}

rn_float_mode rn_float_mode_enter(rn_float_rules rules)
{
    rn_float_mode outer = rn_float_mode_get();
    rn_float_mode_set(rules == RN_FLOAT_FLUSHING ? FLUSH_DENORMALS : STANDARD_MODE);
    return outer;
}
