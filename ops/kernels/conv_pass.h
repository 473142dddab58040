/*
 * The inside of packed convolution weights.
 *
 * A convolution is one product, whose rows are the output positions. A transposed one is several:
 * the outputs whose padded positions leave the same remainder by the stride, their phase, read the
 * same taps, and so form an ordinary convolution of stride 1.
 */
#ifndef RN_KERNELS_CONV_PASS_H
#define RN_KERNELS_CONV_PASS_H

#include "ops/kernels/conv.h"

typedef struct rn_conv_pass {
    rn_weights weights;
    rn_taps taps; /* a phase may have none */

    /* The rest is for transposed convolution. */
    int64_t phase[RN_MAX_WINDOW_RANK];
    int64_t last_tap[RN_MAX_WINDOW_RANK]; /* of the whole kernel; it reads the earliest input */
    int64_t reach[RN_MAX_WINDOW_RANK];    /* how far that input lies before position / stride */
    int64_t phases;                       /* along the last axis, that share one row */
} rn_conv_pass;

/* What lies outside the input: one segment of bytes that are all the same. */
typedef struct {
    const float *segment;
    uint8_t byte;
} rn_conv_padding;

/* Which kernel the weights of a convolution that is not depthwise are packed for. */
typedef enum {
    RN_CONV_BY_TILES, /* gemm.h */
    RN_CONV_BY_DOTS,  /* narrow_gemm.h */
    RN_CONV_BY_QUADS, /* quad_gemm.h */
} rn_conv_kernel;

struct rn_packed_conv {
    const rn_kernels *kernels;
    rn_conv_shape shape;
    rn_conv_padding padding;
    rn_conv_kernel kernel;
    bool skips_padding; /* no weight would make NaN of it */
    size_t pass_count;
    rn_conv_pass passes[];
};

/*
 * With few channels a tap is too short a segment, so the taps along the last axis, which adjoin
 * in memory, make one. The price is a copy of each segment that crosses the border.
 */
static inline bool rn_conv_merges_taps(const rn_conv_shape *shape)
{
    const size_t few_channels = 32;
    int last = shape->taps.rank - 1;
    return shape->groups == 1 && shape->in_channels <= few_channels &&
           shape->taps.dilations[last] == 1 && shape->taps.kernel[last] > 1;
}

/* In floats, for all the groups. */
static inline size_t rn_conv_segment_length(const rn_conv_shape *shape)
{
    size_t merged =
        rn_conv_merges_taps(shape) ? (size_t)shape->taps.kernel[shape->taps.rank - 1] : 1;
    return rn_size_mul(merged, shape->in_channels);
}

/*
 * Neighbouring phases that read the same inputs write adjoining outputs, and make one wide row.
 * That fills the tiles even when there is one output channel. The price is a copy of each row that
 * crosses the border.
 */
static inline bool rn_conv_merges_phases(const rn_conv_shape *shape)
{
    int last = shape->taps.rank - 1;
    return shape->transposed && shape->groups == 1 && shape->taps.dilations[last] == 1 &&
           shape->taps.strides[last] > 1;
}

rn_conv_kernel rn_conv_choose_kernel(const rn_kernels *kernels, const rn_conv_shape *shape);

/* The size in bytes of a segment of padding. */
size_t rn_conv_padding_size(const rn_conv_shape *shape);

/*
 * Runs an ordinary convolution by another method, whose 32-bit words stand where floats would. The
 * problem has no output: the method finds its own. `scratch` is as for rn_conv_run.
 */
void rn_conv_run_method(const rn_gemm *gemm, const rn_gemm_method *method,
                        const rn_conv_shape *shape, const rn_conv_padding *padding,
                        const rn_window_problem *problem, void *scratch);

#endif
