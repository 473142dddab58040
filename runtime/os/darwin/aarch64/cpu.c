/* AArch64's features as the kernel lists them. */
#include "runtime/os/cpu.h"

#include "runtime/os/darwin/setting.h"

/* Every Mac with this processor has dot products, though macOS 11 has no setting that says so. */
unsigned rn_cpu_features(void)
{
    return RN_CPU_BYTE_DOT |
           (rn_darwin_setting("hw.optional.arm.FEAT_I8MM") != 0 ? RN_CPU_I8MM : 0);
}
