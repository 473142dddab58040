/* Gathers one instruction set's kernel families into its table. */
#include "ops/kernels/simd/simd.h"

#define POINT_AT_FAMILY(name) .name = &RN_IN_TABLE(rn_##name##_kernels),

const rn_kernels RN_IN_TABLE(rn_kernels) = {
    .isa = VEC_ISA, .lanes = VEC_LANES, RN_KERNEL_FAMILIES(POINT_AT_FAMILY)};
