/* MXCSR and the x87's control word. <fenv.h> cannot flush denormals, and is far slower. */
#include "runtime/os/float_mode.h"

#include <xmmintrin.h>

/*
 * A mode is MXCSR without its status flags, under the x87's control word. The latter governs long
 * doubles, and the C library reads it to round the numbers that it prints and parses.
 */
enum {
    X87_SHIFT = 16,
    X87_STANDARD = 0x037F,
    X87_TRAP_MASKS = 0x3F,
    MXCSR_STANDARD = 0x1F80,
    MXCSR_FLAGS = 0x3F,

    STANDARD_MODE = X87_STANDARD << X87_SHIFT | MXCSR_STANDARD,
    FLUSH_DENORMALS = 1U << 15 | 1U << 6, /* FTZ and DAZ */
};

rn_float_mode rn_float_mode_get(void)
{
    uint16_t x87 = 0;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (rn_float_mode)x87 << X87_SHIFT | (uint16_t)(_mm_getcsr() & ~(unsigned)MXCSR_FLAGS);
}

static void change_mode(rn_float_mode from, rn_float_mode to)
{
    _mm_setcsr((_mm_getcsr() & MXCSR_FLAGS) | (uint16_t)to);

    uint16_t x87 = (uint16_t)(to >> X87_SHIFT);
    if (x87 == from >> X87_SHIFT) {
        return;
    }

    /* The x87 would trap at its next instruction for a flag that was raised while it was masked. */
    if ((x87 & X87_TRAP_MASKS) != X87_TRAP_MASKS) {
        __asm__ volatile("fnclex");
    }
    __asm__ volatile("fldcw %0" : : "m"(x87));
}

static rn_float_mode exchange_mode(rn_float_mode mode)
{
    rn_float_mode before = rn_float_mode_get();
    if (before != mode) {
        change_mode(before, mode);
    }
    return before;
}

void rn_float_mode_set(rn_float_mode mode)
{
    exchange_mode(mode);
}

rn_float_mode rn_float_mode_enter(rn_float_rules rules)
{
    return exchange_mode(STANDARD_MODE | (rules == RN_FLOAT_FLUSHING ? FLUSH_DENORMALS : 0));
}
