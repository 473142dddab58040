/* Making tensors. The rules of runnel/scope.h hold. */
#ifndef RUNNEL_MAKE_H
#define RUNNEL_MAKE_H

#include "runnel/scope.h"

/*
 * Weak numbers: scalars that take the dtype of the operand beside them. Where there is none,
 * rn_number is float32 and rn_integer int64. To what takes no scope, they are float64 and int64.
 *
 * A number is rounded to a float dtype. An integer dtype or bool must hold it exactly, so a
 * fraction or a value out of range is an error. So is a double of 2^53 or more, which may have been
 * rounded on its way: use rn_integer. The same goes for every `double` below that becomes an
 * element.
 */
RN_API const rn_tensor *rn_number(rn_scope *scope, double value);
RN_API const rn_tensor *rn_integer(rn_scope *scope, int64_t value);

/* A tensor of rank 0 that keeps its dtype. */
RN_API rn_tensor *rn_scalar(rn_scope *scope, rn_dtype dtype, double value);

/* A copy of row-major `data`. */
RN_API rn_tensor *rn_from_data(rn_scope *scope, rn_dtype dtype, rn_ints shape, const void *data);

/*
 * The same without a copy: `data` must be aligned for its dtype, and last while the result is used.
 */
RN_API const rn_tensor *rn_borrow(rn_scope *scope, rn_dtype dtype, rn_ints shape, const void *data);

RN_API rn_tensor *rn_clone(rn_scope *scope, const rn_tensor *tensor);

/* Converts as ONNX's Cast does: floats become integers by truncation. */
RN_API rn_tensor *rn_cast(rn_scope *scope, const rn_tensor *tensor, rn_dtype dtype);

/* The numbers of rn_empty are uninitialized. Its strings, like those of rn_zeros, are empty. */
RN_API rn_tensor *rn_empty(rn_scope *scope, rn_dtype dtype, rn_ints shape);
RN_API rn_tensor *rn_zeros(rn_scope *scope, rn_dtype dtype, rn_ints shape);
RN_API rn_tensor *rn_ones(rn_scope *scope, rn_dtype dtype, rn_ints shape);
RN_API rn_tensor *rn_full(rn_scope *scope, rn_dtype dtype, rn_ints shape, double value);

/* The same, with the dtype, shape and device of `like`. */
RN_API rn_tensor *rn_empty_like(rn_scope *scope, const rn_tensor *like);
RN_API rn_tensor *rn_zeros_like(rn_scope *scope, const rn_tensor *like);
RN_API rn_tensor *rn_ones_like(rn_scope *scope, const rn_tensor *like);
RN_API rn_tensor *rn_full_like(rn_scope *scope, const rn_tensor *like, double value);

/* start, start + step and so on, up to but not including `stop`. */
RN_API rn_tensor *rn_range(rn_scope *scope, rn_dtype dtype, double start, double stop, double step);

/*
 * `count` evenly spaced numbers from `first` to `last`, both included. Integers are rounded down.
 */
RN_API rn_tensor *rn_linspace(rn_scope *scope, rn_dtype dtype, double first, double last,
                              int64_t count);

/* `base` to the power of each of those. */
RN_API rn_tensor *rn_logspace(rn_scope *scope, rn_dtype dtype, double first, double last,
                              int64_t count, double base);

/* A matrix with ones on its main diagonal. */
RN_API rn_tensor *rn_eye(rn_scope *scope, rn_dtype dtype, int64_t rows, int64_t columns);

#endif
