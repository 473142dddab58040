/*
 * Arithmetic and reductions. The rules of runnel/scope.h hold. Operands broadcast as in NumPy, and
 * are never promoted: they have one dtype, which the result has too, or are weak numbers.
 */
#ifndef RUNNEL_COMPUTE_H
#define RUNNEL_COMPUTE_H

#include "runnel/attributes.h"
#include "runnel/scope.h"

/* Integers wrap round. Their division truncates, and gives 0 for a divisor of 0. */
RN_API rn_tensor *rn_add(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
RN_API rn_tensor *rn_sub(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
RN_API rn_tensor *rn_mul(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
RN_API rn_tensor *rn_div(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);

/* The exponent may have another dtype than the base, whose dtype the result has. */
RN_API rn_tensor *rn_pow(rn_scope *scope, const rn_tensor *base, const rn_tensor *exponent);

/* The greater or the lesser of each pair. */
RN_API rn_tensor *rn_maximum(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
RN_API rn_tensor *rn_minimum(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);

RN_API rn_tensor *rn_neg(rn_scope *scope, const rn_tensor *tensor);
RN_API rn_tensor *rn_abs(rn_scope *scope, const rn_tensor *tensor);
RN_API rn_tensor *rn_relu(rn_scope *scope, const rn_tensor *tensor);

/* 0 below zero, and else 1. */
RN_API rn_tensor *rn_relu_derivative(rn_scope *scope, const rn_tensor *tensor);

/* These take floats only. */
RN_API rn_tensor *rn_sqrt(rn_scope *scope, const rn_tensor *tensor);
RN_API rn_tensor *rn_exp(rn_scope *scope, const rn_tensor *tensor);
RN_API rn_tensor *rn_ln(rn_scope *scope, const rn_tensor *tensor);
RN_API rn_tensor *rn_tanh(rn_scope *scope, const rn_tensor *tensor);
RN_API rn_tensor *rn_sigmoid(rn_scope *scope, const rn_tensor *tensor);
RN_API rn_tensor *rn_softmax(rn_scope *scope, const rn_tensor *tensor, int axis);

/* NumPy's matmul: vectors, matrices, or batches of them that broadcast. */
RN_API rn_tensor *rn_matmul(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);

/*
 * Convolves [batch, channels, sizes...] with weights of [out channels, channels / group, taps...].
 * `bias` may be NULL. The attributes are Conv's: "strides", "pads", "dilations", "group",
 * "auto_pad".
 */
RN_API rn_tensor *rn_conv(rn_scope *scope, const rn_tensor *input, const rn_tensor *weights,
                          const rn_tensor *bias, rn_attributes attributes);

/*
 * Reductions over any set of axes, or RN_ALL_AXES. With `keep_dims` those stay, with size 1. The
 * mean of integers is truncated.
 */
RN_API rn_tensor *rn_sum(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);
RN_API rn_tensor *rn_mean(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);

/* An empty axis has no extreme, which is an error. Where there is a NaN, it is the extreme. */
RN_API rn_tensor *rn_max(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);
RN_API rn_tensor *rn_min(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);

/* Where those are: int64 indices, row-major within the reduced axes, the first on ties. */
RN_API rn_tensor *rn_argmax(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);
RN_API rn_tensor *rn_argmin(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);

/*
 * The `k` largest or smallest elements along an axis: the best first, and the earlier of equals.
 * Their int64 indices are stored in `indices`, unless that is NULL.
 */
RN_API rn_tensor *rn_top_k(rn_scope *scope, const rn_tensor *tensor, int64_t k, int axis,
                           bool largest, rn_tensor **indices);

#endif
