/* IntegerConv and IntegerMatMul, which rules make of products of bytes with constant weights. */
#ifndef RN_QUANT_INTEGER_H
#define RN_QUANT_INTEGER_H

#include "ops/conv/conv.h"
#include "ops/kernels/integer_gemm.h"

/*
 * Their inputs, after those of a float product. All are optional, and all but the first may have
 * one number for each output channel. Without a factor, the result is the sums in int32.
 */
enum {
    RN_INTEGER_INPUT_ZERO_POINT = RN_PRODUCT_INPUT_COUNT,
    RN_INTEGER_WEIGHT_ZERO_POINT,
    RN_INTEGER_FACTOR,
    RN_INTEGER_BIAS,
    RN_INTEGER_INPUT_COUNT,
};

/* IntegerMatMul's weights are one matrix, and of `conv` it has only what is fused. */
typedef struct {
    rn_conv_params conv;
    bool transposes_weights;
    bool prefers_winograd; /* it gives the same bits, and is used if the weights allow */
    rn_epilogue_quantization quantization;
} rn_integer_params;

#endif
