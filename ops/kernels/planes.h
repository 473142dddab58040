/*
 * Pooling and depthwise convolution of channels-first images, with vectors along a plane's lines.
 * They fill the lanes however few the channels are, and need no transposing.
 *
 * A convolution takes its taps in order, and then its bias, as conv.h does. An average sums each
 * column of its window first.
 */
#ifndef RN_KERNELS_PLANES_H
#define RN_KERNELS_PLANES_H

#include "ops/kernels/epilogue.h"
#include "ops/kernels/pooling.h"

typedef struct rn_plane_filter {
    rn_taps taps;
    size_t channels;

    /* [channel][tap] at any alignment, and what follows the sums. NULL for a pool. */
    const void *weights;
    rn_epilogue epilogue;

    rn_pooling_kind pooling; /* not a norm */
} rn_plane_filter;

/* Whether there are kernels for a window. */
bool rn_planes_take(const rn_taps *taps);

/* What a pool needs besides: that every window holds some of the input. */
bool rn_planes_can_pool(const rn_pooling *pooling, const rn_window_problem *problem);

size_t rn_planes_scratch_size(int threads);

/* The problem's arrays are [batch, channels, spatial axes...], and it has no residual. */
void rn_planes_run(const rn_kernels *kernels, rn_workers *workers, const rn_plane_filter *filter,
                   const rn_window_problem *problem, void *scratch);

/* The rest is between the driver and the tables. */

enum {
    RN_PATCH_LINES = 16,
    RN_PATCH_COLUMNS = 128,
    RN_PATCH_STRIDE = 2, /* the longest */
    RN_PATCH_REACH = 16, /* the furthest from a window's first tap to its last */

    /* In floats. A line has room for the excess of whole vectors, on any table. */
    RN_PATCH_PITCH = RN_PATCH_COLUMNS * RN_PATCH_STRIDE + RN_PATCH_REACH + 48,
    RN_PATCH_BUFFER = (RN_PATCH_LINES * RN_PATCH_STRIDE + RN_PATCH_REACH) * RN_PATCH_PITCH,
};

typedef struct rn_patch_axis {
    int64_t kernel;
    int64_t stride;
    int64_t dilation;
    int64_t input_size;
    int64_t start; /* the first output's first input, which may lie in the padding */
    size_t count;  /* of outputs */
} rn_patch_axis;

/* Up to RN_PATCH_LINES by RN_PATCH_COLUMNS outputs of one plane. */
typedef struct rn_patch {
    rn_patch_axis down;
    rn_patch_axis across;
    const float *input; /* the whole plane */
    float *output;
    size_t output_stride;
    float *buffer; /* RN_PATCH_BUFFER floats */

    /* For a convolution. */
    const void *weights;
    const float *bias; /* may be NULL */

    /* For an average, whose divisor is the product of its line's entry and its column's. */
    const float *line_divisors;
    const float *column_divisors;
} rn_patch;

struct rn_planes_kernels {
    void (*convolve)(const rn_patch *patch);
    void (*maximize)(const rn_patch *patch);
    void (*average)(const rn_patch *patch);
};

#endif
