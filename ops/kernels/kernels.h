/*
 * The kernel tables: one per instruction set, constant, and safe to use from any thread.
 *
 * A family of kernels is a header here that defines `struct rn_NAME_kernels`, a source file in
 * vector/ that defines `RN_KERNELS(NAME) = {...};`, and a line in the list below. Callers write
 * `kernels->NAME->function(...)`.
 */
#ifndef RN_KERNELS_KERNELS_H
#define RN_KERNELS_KERNELS_H

#include "runnel/options.h"
#include "runtime/base/status.h"

#include <stddef.h>

/* clang-format off */
#define RN_KERNEL_FAMILIES(FAMILY) \
    FAMILY(activation) \
    FAMILY(attention_rows) \
    FAMILY(attention_tiles) \
    FAMILY(block_gemm) \
    FAMILY(byte_pooling) \
    FAMILY(depthwise) \
    FAMILY(elementwise) \
    FAMILY(epilogue) \
    FAMILY(fold) \
    FAMILY(gates) \
    FAMILY(gemm) \
    FAMILY(integer_gemm) \
    FAMILY(integer_winograd) \
    FAMILY(linear_attention) \
    FAMILY(matrix_vector) \
    FAMILY(quantization) \
    FAMILY(narrow_gemm) \
    FAMILY(norm) \
    FAMILY(pack) \
    FAMILY(planes) \
    FAMILY(pooling) \
    FAMILY(quad_gemm) \
    FAMILY(small_gemm) \
    FAMILY(transpose) \
    FAMILY(winograd) \
    /* clang-format on */

#define RN_KERNEL_MEMBER(name) const struct rn_##name##_kernels *name;

typedef struct rn_kernels {
    const char *name;
    rn_isa isa;
    unsigned needs; /* the rn_cpu_feature flags that a processor must have */
    size_t lanes;   /* floats in a vector */
    RN_KERNEL_FAMILIES(RN_KERNEL_MEMBER)
} rn_kernels;

/* The tables that this processor can run, the fastest first, and then NULL. */
const rn_kernels *rn_kernels_at(size_t index);

/*
 * RN_ISA_BEST gives the best table that this processor can run. Any other choice fails with
 * RN_UNSUPPORTED if the processor lacks it.
 */
RN_MUST_CHECK rn_status rn_kernels_select(rn_isa isa, const struct rn_kernels **kernels);

#endif
