/* The inner loop of depthwise convolution. Each output starts from its bias and takes its taps in
 * order. */
#ifndef RN_KERNELS_DEPTHWISE_H
#define RN_KERNELS_DEPTHWISE_H

#include "ops/kernels/pack.h"

typedef struct rn_depthwise_tap {
    const float *input; /* of the first position */
    size_t row;         /* in the weights' panels */
} rn_depthwise_tap;

/* Evenly spaced output positions, at which the same taps lie within the input. Steps count floats.
 */
typedef struct rn_depthwise_run {
    const rn_weights *weights;
    const float *bias; /* may be NULL */
    bool clamps;
    float low;
    float high;

    const rn_depthwise_tap *taps;
    size_t tap_count;
    size_t positions;
    size_t input_step;
    float *output;
    size_t output_step;
} rn_depthwise_run;

struct rn_depthwise_kernels {
    void (*convolve)(const rn_depthwise_run *run);
};

#endif
