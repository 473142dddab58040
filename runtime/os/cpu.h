/* What the processor offers. */
#ifndef RN_OS_CPU_H
#define RN_OS_CPU_H

#include "runnel/options.h"

typedef enum rn_cpu_feature {
    RN_CPU_AVX2 = 1 << 0,     /* with FMA */
    RN_CPU_AVX512 = 1 << 1,   /* F, BW, DQ and VL */
    RN_CPU_BYTE_DOT = 1 << 2, /* AVX-512's VNNI, or NEON's dot products */
    RN_CPU_I8MM = 1 << 3,     /* AArch64's products of matrices of bytes */
    RN_CPU_ARMV7_NEON = 1 << 4,
} rn_cpu_feature;

/* The flags of what both the processor and the operating system support. */
unsigned rn_cpu_features(void);

/* "scalar", "avx2" and so on. */
const char *rn_isa_name(rn_isa isa);

/* Tells the processor that this is a wait loop. */
void rn_cpu_relax(void);

#endif
