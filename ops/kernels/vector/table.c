/* Gathers one instruction set's kernel families into its table. */
#include "ops/kernels/simd/simd.h"
#include "runtime/os/cpu.h"

/* A table needs whatever the compiler was allowed to use for it. */
enum {
    NEEDS = 0
#ifdef __AVX2__
            | RN_CPU_AVX2
#endif
#ifdef __AVX512F__
            | RN_CPU_AVX512
#endif
#if defined(__AVX512VNNI__) || defined(__ARM_FEATURE_DOTPROD)
            | RN_CPU_BYTE_DOT
#endif
#ifdef __ARM_FEATURE_MATMUL_INT8
            | RN_CPU_I8MM
#endif
#if defined(__arm__) && defined(__ARM_NEON)
            | RN_CPU_ARMV7_NEON
#endif
};

#define QUOTE_NOW(word) #word
#define QUOTE(word) QUOTE_NOW(word)

/* A build with few operators leaves out the families that none of them calls. */
#define POINT_AT_FAMILY(name) .name = RN_HAS_##name ? &RN_IN_TABLE(rn_##name##_kernels) : NULL,

const rn_kernels RN_IN_TABLE(rn_kernels) = {.name = QUOTE(RN_TABLE),
                                            .isa = VEC_ISA,
                                            .needs = NEEDS,
                                            .lanes = VEC_LANES,
                                            RN_KERNEL_FAMILIES(POINT_AT_FAMILY)};
