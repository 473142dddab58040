/*
 * Reading and changing tensors. The rules of runnel/scope.h hold, so unlike the functions of
 * runnel/tensor.h, these can stand in the middle of a chain that has failed.
 */
#ifndef RUNNEL_LOOK_H
#define RUNNEL_LOOK_H

#include "runnel/scope.h"

RN_API rn_dtype rn_dtype_of(rn_scope *scope, const rn_tensor *tensor);

/* The list's count is the rank. */
RN_API rn_ints rn_shape(rn_scope *scope, const rn_tensor *tensor);

/* The shape as a tensor of int64. */
RN_API rn_tensor *rn_shape_tensor(rn_scope *scope, const rn_tensor *tensor);

/* The size of one axis. */
RN_API int64_t rn_size(rn_scope *scope, const rn_tensor *tensor, int axis);

/* How many elements apart the neighbours along each axis are. An empty axis counts as 1. */
RN_API rn_ints rn_strides(rn_scope *scope, const rn_tensor *tensor);

/*
 * One element, by an index for each axis. rn_get_integer fails unless an int64_t holds it exactly.
 */
RN_API double rn_get(rn_scope *scope, const rn_tensor *tensor, rn_ints index);
RN_API int64_t rn_get_integer(rn_scope *scope, const rn_tensor *tensor, rn_ints index);

/* Changes one element in place, to a value that is taken as rn_number and rn_integer take it. */
RN_API void rn_set(rn_scope *scope, rn_tensor *tensor, rn_ints index, double value);
RN_API void rn_set_integer(rn_scope *scope, rn_tensor *tensor, rn_ints index, int64_t value);

/*
 * Copies the elements in row-major order, converted as rn_cast does, and returns their number.
 * `buffer` has room for `capacity` elements of `dtype`; if that is too few, none is written.
 */
RN_API size_t rn_copy_out(rn_scope *scope, const rn_tensor *tensor, rn_dtype dtype, void *buffer,
                          size_t capacity);

/* The items of a sequence, such as rn_split gives. They are not copied, and last as long as it. */
RN_API rn_tensors rn_items(rn_scope *scope, const rn_tensor *sequence);
RN_API const rn_tensor *rn_item(rn_scope *scope, const rn_tensor *sequence, int64_t index);

/* The least and the greatest finite value of a dtype, as a scalar of it. */
RN_API rn_tensor *rn_lowest(rn_scope *scope, rn_dtype dtype);
RN_API rn_tensor *rn_highest(rn_scope *scope, rn_dtype dtype);

/*
 * The elements as NumPy prints an array, with the middle left out past 1,000 of them. It is "", not
 * NULL, once the scope has failed.
 */
RN_API const char *rn_format(rn_scope *scope, const rn_tensor *tensor);

#endif
