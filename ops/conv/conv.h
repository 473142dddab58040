/* The params of Conv and ConvTranspose. They prepare an rn_packed_conv or an rn_winograd. */
#ifndef RN_CONV_CONV_H
#define RN_CONV_CONV_H

#include "ops/conv/window.h"
#include "ops/kernels/winograd.h"
#include "ops/linalg/fused.h"

typedef struct {
    rn_window window;
    int64_t group;
    rn_fused fused;
    rn_winograd_form winograd; /* set by a rule, and never in a stream */
} rn_conv_params;

/*
 * What the kernels are to compute, which with no input channels has one tap. Fails on weights,
 * whose shape must be fixed, that do not suit the attributes.
 */
RN_MUST_CHECK rn_status rn_conv_describe(const rn_op *op, const rn_conv_params *params,
                                         const rn_fact *weights, rn_conv_shape *shape);

/* Whether it treats each channel alone, in a way that planes.h has a kernel for. */
bool rn_conv_filters_planes(const rn_conv_shape *shape);

/* Takes an rn_conv_params, and zeroes what has no bearing on how the weights are packed. */
void rn_conv_clear_unread(void *params);

/* Paired and quantized convolutions share its callbacks. */
extern const rn_op rn_op_conv;

#endif
