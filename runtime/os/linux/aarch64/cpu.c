/* AArch64's features as the kernel lists them. */
#include "runtime/os/cpu.h"

#include <sys/auxv.h>

unsigned rn_cpu_features(void)
{
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? RN_CPU_BYTE_DOT : 0;
}
