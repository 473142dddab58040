/* The params of the pools that read bytes. A maximum is a byte too, and an average is a float. */
#ifndef RN_QUANT_POOL_H
#define RN_QUANT_POOL_H

#include "ops/conv/pool.h"
#include "ops/kernels/quantization.h"

typedef struct {
    rn_window window;
    rn_pooling_kind kind;
    rn_quantization quantization; /* of the input */
} rn_quantized_pool_params;

#endif
