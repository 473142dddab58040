/* What the processor offers. */
#include "runtime/os/cpu.h"

#if defined(__x86_64__)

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

#elif defined(__aarch64__)

unsigned rn_cpu_features(void)
{
    return rn_cpu_features_from_system();
}

void rn_cpu_relax(void)
{
    __asm__ volatile("yield");
}

#else
#error "Runnel is written for x86-64 and AArch64"
#endif

const char *rn_isa_name(rn_isa isa)
{
    static const char *const names[] = {
        [RN_ISA_BEST] = "best",     [RN_ISA_SCALAR] = "scalar", [RN_ISA_AVX2] = "avx2",
        [RN_ISA_AVX512] = "avx512", [RN_ISA_NEON] = "neon",     [RN_ISA_SIMD128] = "simd128",
    };
    return (size_t)isa < sizeof names / sizeof *names ? names[isa] : "unknown";
}
