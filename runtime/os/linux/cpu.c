/* The processor's features as the kernel lists them. */
#include "runtime/os/cpu.h"

#include <sys/auxv.h>

unsigned rn_cpu_features_from_system(void)
{
#if defined(__aarch64__)
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? RN_CPU_BYTE_DOT : 0;
#else
    return 0;
#endif
}
