/* A mode is the controls in FPSCR. They govern the scalar unit alone, since NEON's are fixed. */
#include "runtime/os/float_mode.h"

enum {
    CONTROLS = 0x07F79F00, /* the other bits are status flags */
    STANDARD_MODE = 0,
    FLUSH_DENORMALS = 1U << 24, /* FZ */
};

static uint32_t read_register(void)
{
    uint32_t bits = 0;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(bits));
    return bits;
}

rn_float_mode rn_float_mode_get(void)
{
    return read_register() & CONTROLS;
}

void rn_float_mode_set(rn_float_mode mode)
{
    uint32_t before = read_register();
    uint32_t after = (before & ~(uint32_t)CONTROLS) | (uint32_t)mode;
    if (after != before) {
        __asm__ volatile("vmsr fpscr, %0" : : "r"(after));
    }
}

rn_float_mode rn_float_mode_enter(rn_float_rules rules)
{
    rn_float_mode outer = rn_float_mode_get();
    rn_float_mode_set(rules == RN_FLOAT_FLUSHING ? FLUSH_DENORMALS : STANDARD_MODE);
    return outer;
}
