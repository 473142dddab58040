/*
 * Convolution through OpenBLAS, by unfolding windows into a matrix: for float64, and as a baseline.
 */
#ifndef RN_CONV_UNFOLDED_H
#define RN_CONV_UNFOLDED_H

#include "ops/kernels/conv.h"
#include "runtime/graph/op.h"

size_t rn_unfolded_scratch_size(const rn_conv_shape *shape, rn_dtype dtype);

/* The bias, the input and the output have the weights' dtype. Float64 has no other epilogue. */
void rn_unfolded_run(const rn_machine *machine, const rn_conv_shape *shape,
                     const rn_tensor *weights, const rn_epilogue *epilogue,
                     const rn_window_problem *problem, char *scratch);

#endif
