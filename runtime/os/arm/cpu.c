/* Waiting on ARMv7. Only the system can tell this processor's features. */
#include "runtime/os/cpu.h"

void rn_cpu_relax(void)
{
    __asm__ volatile("yield");
}
