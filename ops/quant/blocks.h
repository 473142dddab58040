/* MatMulNBits, and BlockMatMul, to which it is lowered so that an epilogue can fuse into it. */
#ifndef RN_QUANT_BLOCKS_H
#define RN_QUANT_BLOCKS_H

#include "ops/kernels/block_gemm.h"
#include "ops/linalg/fused.h"
#include "runtime/optimize/rewrite.h"

/* The inputs of MatMulNBits. */
enum {
    RN_NBITS_INPUT,
    RN_NBITS_LEVELS,
    RN_NBITS_SCALES,
    RN_NBITS_ZERO_POINTS,
    RN_NBITS_GROUP_INDICES,
    RN_NBITS_BIAS,
};

/* Those of BlockMatMul, after a float product's. Zero points are floats, or packed like levels. */
enum {
    RN_BLOCKS_SCALES = RN_PRODUCT_INPUT_COUNT,
    RN_BLOCKS_ZERO_POINTS,
};

/* The level of accuracy at which a file lets the input be rounded to bytes. */
enum {
    RN_BYTE_ACCURACY = 4
};

/* The params of both. */
typedef struct {
    int64_t K;
    int64_t N;
    int64_t bits;
    int64_t block_size;
    int64_t accuracy_level;
    int64_t weight_prepacked;
    rn_fused fused;
} rn_blocks_params;

RN_MUST_CHECK rn_status rn_blocks_check_params(const rn_blocks_params *params);

/* Emits a BlockMatMul of what would be the inputs of a MatMulNBits. */
rn_value *rn_blocks_emit(rn_rewrite *rewrite, const rn_blocks_params *params,
                         rn_value *const *operands);

/* Whether the kernels take blocks of this size. */
static inline bool rn_block_size_is_valid(int64_t size)
{
    return size >= RN_SMALLEST_BLOCK && size <= RN_LARGEST_BLOCK && (size & (size - 1)) == 0;
}

/* Of numbers of 2, 4 or 8 bits that fill each byte from its low end, the one at `index`. */
static inline unsigned rn_packed_level(const uint8_t *bytes, size_t bits, size_t index)
{
    return bytes[index * bits / CHAR_BIT] >> index * bits % CHAR_BIT & ((1U << bits) - 1);
}

#endif
