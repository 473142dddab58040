/* Channels-last pooling of bytes, for rn_pooling_walk. */
#ifndef RN_KERNELS_BYTE_POOLING_H
#define RN_KERNELS_BYTE_POOLING_H

#include "ops/kernels/pooling.h"
#include "ops/kernels/quantization.h"

/*
 * A maximum is a byte, the lowest one for a window with no input, and needs only the type of the
 * levels. An average is a float: the levels are summed exactly, and dequantized afterwards.
 */
typedef struct rn_byte_pooling {
    rn_pooling pooling;
    rn_quantization quantization;
    const uint8_t *input;
    void *output;
} rn_byte_pooling;

struct rn_byte_pooling_kernels {
    /* Each is an rn_pooling_fn on an rn_byte_pooling. */
    rn_pooling_fn *maximize;
    rn_pooling_fn *average;
};

#endif
