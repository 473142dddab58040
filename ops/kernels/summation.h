/*
 * How float32 kernels add up many terms.
 *
 * One running sum drifts: its error grows with the number of terms, and at 2^24 ones it stops
 * growing at all. So terms are summed in blocks, each from zero, and the blocks' sums are added in
 * order. The blocks depend only on the number of terms, never on tiles, threads or chunks.
 */
#ifndef RN_KERNELS_SUMMATION_H
#define RN_KERNELS_SUMMATION_H

#include "runtime/base/integer.h"

enum {
    /* Up to this many terms make one block. It also suits the caches as the depth of a product. */
    RN_SUM_BLOCK = 768,

    /* Blocks are whole cache lines of floats. */
    RN_SUM_BLOCK_UNIT = 16,
};

/*
 * The terms in each block but the last, which may have fewer. Blocks grow with the square root of a
 * very long sum, so that the sum of the blocks is no longer than a block is.
 */
static inline size_t rn_sum_block_length(size_t terms)
{
    if (terms <= RN_SUM_BLOCK) {
        return RN_SUM_BLOCK;
    }

    size_t longest = RN_SUM_BLOCK;
    while (terms / longest > longest) {
        longest *= 2;
    }

    size_t blocks = rn_size_pieces(terms, longest);
    return rn_size_round_up(rn_size_pieces(terms, blocks), RN_SUM_BLOCK_UNIT);
}

#endif
