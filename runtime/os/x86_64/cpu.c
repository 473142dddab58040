/* What an x86-64 processor says of itself. */
#include "runtime/os/cpu.h"

#include <xmmintrin.h>

unsigned rn_cpu_features(void)
{
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    bool has_vnni = __builtin_cpu_supports("avx512vnni");

    return (has_avx2 ? RN_CPU_AVX2 : 0) | (has_avx512 ? RN_CPU_AVX512 : 0) |
           (has_vnni ? RN_CPU_BYTE_DOT : 0);
}

void rn_cpu_relax(void)
{
    _mm_pause();
}
