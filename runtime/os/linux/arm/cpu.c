/* ARMv7's features as the kernel lists them. */
#include "runtime/os/cpu.h"

#include <sys/auxv.h>

unsigned rn_cpu_features(void)
{
    return getauxval(AT_HWCAP) & HWCAP_ARM_NEON ? RN_CPU_ARMV7_NEON : 0;
}
