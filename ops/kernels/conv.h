/*
 * Channels-last float32 convolution: dense, grouped, depthwise and transposed.
 *
 * It runs on the product of gemm.h, whose promise it keeps: an output takes its taps in a fixed
 * order, so its bits do not depend on the threads or on how the signal was cut into problems.
 */
#ifndef RN_KERNELS_CONV_H
#define RN_KERNELS_CONV_H

#include "ops/kernels/gemm.h"
#include "ops/kernels/window.h"

typedef struct rn_conv_shape {
    rn_taps taps;
    size_t groups; /* positive, and divides both channel counts */
    size_t in_channels;
    size_t out_channels;

    /* Input i then adds to output i * stride + tap * dilation - pad. */
    bool transposed;
} rn_conv_shape;

static inline bool rn_conv_is_depthwise(const rn_conv_shape *shape)
{
    return shape->groups > 1 && shape->groups == shape->in_channels &&
           shape->groups == shape->out_channels;
}

/* Packed weights. Immutable, so threads may share them. */
typedef struct rn_packed_conv rn_packed_conv;

/* In bytes, a multiple of RN_ALIGNMENT; SIZE_MAX if it overflows. */
size_t rn_conv_packed_size(const rn_kernels *kernels, const rn_conv_shape *shape);

/*
 * Builds the result within `memory`, which is aligned to RN_ALIGNMENT. The weights may have any
 * alignment, and are in ONNX's order: [out, in / groups, taps...], or [in, out / groups, taps...]
 * when transposed.
 */
const rn_packed_conv *rn_conv_pack(const rn_kernels *kernels, rn_workers *workers,
                                   const rn_conv_shape *shape, const void *weights, void *memory);

/* The inverse: writes the weights to `target` in ONNX's order, at any alignment. */
void rn_conv_unpack(const rn_packed_conv *conv, rn_workers *workers, void *target);

/* The bytes that a call needs if its problems have at most `positions` output positions in all. */
size_t rn_conv_scratch_size(const rn_conv_shape *shape, size_t positions, int threads);

/*
 * The positions of all the problems share tiles. An output overlaps no input or residual.
 * `scratch` is aligned to RN_ALIGNMENT.
 */
void rn_conv_run(const rn_packed_conv *conv, rn_workers *workers, const rn_epilogue *epilogue,
                 const rn_window_problem *problems, size_t count, void *scratch);

#endif
