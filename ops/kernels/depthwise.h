/* The inner loop of depthwise convolution. Each output takes its taps in order, then its bias. */
#ifndef RN_KERNELS_DEPTHWISE_H
#define RN_KERNELS_DEPTHWISE_H

#include "ops/kernels/activation.h"
#include "ops/kernels/pack.h"

typedef struct rn_depthwise_tap {
    const float *input; /* of the first position */
    size_t row;         /* in the weights' panels */
} rn_depthwise_tap;

/* Evenly spaced outputs, at which the same taps lie within the input. Steps count floats. */
typedef struct rn_depthwise_run {
    const rn_weights *weights;
    const float *bias;        /* may be NULL */
    rn_activation activation; /* a light one */
    bool resumes;             /* the outputs hold the sums of earlier taps; not for `slide` */

    const rn_depthwise_tap *taps;
    size_t tap_count;
    size_t positions;
    size_t input_step;
    float *output;
    size_t output_step;
} rn_depthwise_run;

/* A whole line of outputs. Each tap of the run is an input line's start, with its first row. */
typedef struct rn_depthwise_line {
    size_t width; /* of the kernel, whose taps read one input after another */
    size_t stride;
    size_t spacing; /* of the inputs, in floats */
    int64_t start;  /* the first output's first input, which may lie in the padding */
    int64_t size;   /* of an input line */
} rn_depthwise_line;

/* The kernels of these sizes can slide. */
static inline bool rn_depthwise_can_slide(int64_t width, int64_t stride, int64_t dilation)
{
    return stride == 1 ? width == 3 || width == 5 || width == 7
                       : stride == 2 && dilation == 1 && (width == 3 || width == 5);
}

struct rn_depthwise_kernels {
    void (*convolve)(const rn_depthwise_run *run);

    /* Gives the same bits, but loads an input once for all the outputs of the line that read it. */
    void (*slide)(const rn_depthwise_run *run, const rn_depthwise_line *line);
};

#endif
