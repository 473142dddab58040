/*
 * Masks, which are tensors of bool. The rules of runnel/scope.h hold, and operands broadcast and
 * share a dtype as in runnel/compute.h.
 */
#ifndef RUNNEL_MASK_H
#define RUNNEL_MASK_H

#include "runnel/scope.h"

RN_API rn_tensor *rn_equal(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
RN_API rn_tensor *rn_not_equal(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
RN_API rn_tensor *rn_less(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
RN_API rn_tensor *rn_less_equal(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
RN_API rn_tensor *rn_greater(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
RN_API rn_tensor *rn_greater_equal(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);

/* These take masks only. */
RN_API rn_tensor *rn_and(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
RN_API rn_tensor *rn_or(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
RN_API rn_tensor *rn_xor(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
RN_API rn_tensor *rn_not(rn_scope *scope, const rn_tensor *mask);

/* Whether all, or any, of the elements along `axes` are other than zero. */
RN_API rn_tensor *rn_all(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);
RN_API rn_tensor *rn_any(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);

RN_API rn_tensor *rn_where(rn_scope *scope, const rn_tensor *mask, const rn_tensor *if_true,
                           const rn_tensor *if_false);

/* A vector of the elements where the mask holds, in row-major order. The two broadcast. */
RN_API rn_tensor *rn_masked_select(rn_scope *scope, const rn_tensor *tensor, const rn_tensor *mask);

/* The indices of the elements that are not zero, as int64 of shape [found, rank]. */
RN_API rn_tensor *rn_nonzero(rn_scope *scope, const rn_tensor *tensor);

/* The same for a vector, such as one of 0s and 1s, as int64 of shape [found]. */
RN_API rn_tensor *rn_mask_indices(rn_scope *scope, const rn_tensor *vector);

#endif
