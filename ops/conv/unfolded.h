/*
 * Convolution through OpenBLAS, by unfolding windows into a matrix: for float64, and as a baseline.
 */
#ifndef RN_CONV_UNFOLDED_H
#define RN_CONV_UNFOLDED_H

#include "ops/kernels/conv.h"
#include "runtime/graph/op.h"

/* Fails if OpenBLAS is missing or cannot take the product. */
RN_MUST_CHECK rn_status rn_unfolded_plan(const rn_machine *machine, const rn_conv_shape *shape,
                                         rn_dtype dtype, size_t *scratch_size);

/* The bias, the input and the output have the weights' dtype. Float64 has no other epilogue. */
void rn_unfolded_run(const rn_machine *machine, const rn_conv_shape *shape,
                     const rn_tensor *weights, const rn_epilogue *epilogue,
                     const rn_window_problem *problem, char *scratch);

#endif
