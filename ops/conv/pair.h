/* ConvPair: two channels-last Convs in a row, with constant float32 weights and no residuals. */
#ifndef RN_CONV_PAIR_H
#define RN_CONV_PAIR_H

#include "ops/conv/conv.h"

/* Its inputs are the first's input, weights and bias, and then the second's weights and bias. */
typedef struct {
    rn_conv_params convs[2];
} rn_conv_pair_params;

#endif
