/*
 * Two convolutions in a row, a band of the first spatial axis at a time, so that what passes
 * between them stays in the L2 cache. The bits are those of running one after the other.
 */
#ifndef RN_KERNELS_CONV_PAIR_H
#define RN_KERNELS_CONV_PAIR_H

#include "ops/kernels/conv.h"

enum {
    /* What lies between the two gains nothing by bands unless it is larger than this. */
    RN_PAIR_LEAST_BYTES = 256 * 1024
};

/* Neither is transposed, nor has a residual. The first's output and the second's input are NULL. */
typedef struct rn_conv_pair {
    rn_conv_shape shapes[2];
    rn_window_problem problems[2];

    /* Not needed for the size of the scratch. */
    const rn_packed_conv *convs[2];
    rn_epilogue epilogues[2];
} rn_conv_pair;

size_t rn_conv_pair_scratch_size(const rn_conv_pair *pair, int threads);

/* `scratch` is aligned to RN_ALIGNMENT. */
void rn_conv_pair_run(const rn_conv_pair *pair, rn_workers *workers, void *scratch);

#endif
