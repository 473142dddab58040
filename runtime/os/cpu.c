/* The names of instruction sets. */
#include "runtime/os/cpu.h"

const char *rn_isa_name(rn_isa isa)
{
    static const char *const names[] = {
        [RN_ISA_BEST] = "best",     [RN_ISA_SCALAR] = "scalar", [RN_ISA_AVX2] = "avx2",
        [RN_ISA_AVX512] = "avx512", [RN_ISA_NEON] = "neon",     [RN_ISA_SIMD128] = "simd128",
    };
    return (size_t)isa < sizeof names / sizeof *names ? names[isa] : "unknown";
}
