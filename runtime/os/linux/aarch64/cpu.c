/* AArch64's features as the kernel lists them. */
#include "runtime/os/cpu.h"

#include <sys/auxv.h>

/* HWCAP2_I8MM, which headers from before Linux 5.6 lack. */
enum {
    HAS_I8MM = 1 << 13
};

unsigned rn_cpu_features(void)
{
    return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? RN_CPU_BYTE_DOT : 0) |
           (getauxval(AT_HWCAP2) & HAS_I8MM ? RN_CPU_I8MM : 0);
}
