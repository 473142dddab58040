/* Rearranging elements. The rules of runnel/scope.h hold, so each result is a copy. */
#ifndef RUNNEL_MOVE_H
#define RUNNEL_MOVE_H

#include "runnel/scope.h"

/* What rn_pad_border puts beside 1 2 3. */
typedef enum rn_border {
    RN_BORDER_EDGE = 0,    /* 1 1 | 1 2 3 | 3 3 */
    RN_BORDER_REFLECT = 1, /* 3 2 | 1 2 3 | 2 1 */
    RN_BORDER_WRAP = 2,    /* 2 3 | 1 2 3 | 1 2 */
} rn_border;

/* One size may be -1, for whatever is left. */
RN_API rn_tensor *rn_reshape(rn_scope *scope, const rn_tensor *tensor, rn_ints shape);

/* Broadcasts to `shape`, in which -1 keeps the size of an axis. */
RN_API rn_tensor *rn_expand(rn_scope *scope, const rn_tensor *tensor, rn_ints shape);

/* Axis i of the result is axes[i] of the tensor. */
RN_API rn_tensor *rn_permute(rn_scope *scope, const rn_tensor *tensor, rn_ints axes);

/* Swaps two axes. */
RN_API rn_tensor *rn_transpose(rn_scope *scope, const rn_tensor *tensor, int axis, int other_axis);

/* Rolls one axis to another place, and keeps the order of the rest. */
RN_API rn_tensor *rn_move_axis(rn_scope *scope, const rn_tensor *tensor, int axis, int destination);

/* Moves each element `shift` places on, and what falls off the end to the start. */
RN_API rn_tensor *rn_roll(rn_scope *scope, const rn_tensor *tensor, int axis, int64_t shift);

RN_API rn_tensor *rn_flip(rn_scope *scope, const rn_tensor *tensor, rn_ints axes);

/*
 * Adds before[i] and after[i] elements to the ends of axes[i]; a negative number cuts some off.
 * They are `value`, a scalar, or zeros if that is NULL.
 */
RN_API rn_tensor *rn_pad(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, rn_ints before,
                         rn_ints after, const rn_tensor *value);
RN_API rn_tensor *rn_pad_border(rn_scope *scope, const rn_tensor *tensor, rn_ints axes,
                                rn_ints before, rn_ints after, rn_border border);

/* Drops axes of size 1. Here RN_ALL_AXES means all that have that size. */
RN_API rn_tensor *rn_squeeze(rn_scope *scope, const rn_tensor *tensor, rn_ints axes);

/* Adds axes of size 1, which are numbered as the result has them. */
RN_API rn_tensor *rn_unsqueeze(rn_scope *scope, const rn_tensor *tensor, rn_ints axes);

/* `length` elements from `start` on, all of which must exist. */
RN_API rn_tensor *rn_narrow(rn_scope *scope, const rn_tensor *tensor, int axis, int64_t start,
                            int64_t length);

/* Python's start:stop:step, which clamps. INT64_MAX lies past the end, and INT64_MIN before 0. */
RN_API rn_tensor *rn_slice(rn_scope *scope, const rn_tensor *tensor, int axis, int64_t start,
                           int64_t stop, int64_t step);

/* Join tensors along an axis that they have, or along a new one. */
RN_API rn_tensor *rn_cat(rn_scope *scope, rn_tensors tensors, int axis);
RN_API rn_tensor *rn_stack(rn_scope *scope, rn_tensors tensors, int axis);

/* The next three give a sequence, for rn_item and rn_items. The sizes add up to the axis's. */
RN_API rn_tensor *rn_split(rn_scope *scope, const rn_tensor *tensor, int axis, rn_ints sizes);

/* Pieces of ceil(size / count) elements and one of the rest, so there may be fewer than `count`. */
RN_API rn_tensor *rn_chunk(rn_scope *scope, const rn_tensor *tensor, int axis, int64_t count);

/* One piece for each index of the axis, which the pieces lack. */
RN_API rn_tensor *rn_unbind(rn_scope *scope, const rn_tensor *tensor, int axis);

/*
 * Indices are int32 or int64. For rn_gather they have the tensor's rank, and the result their
 * shape: along axis 1, result[i][j] is tensor[i][indices[i][j]].
 */
RN_API rn_tensor *rn_gather(rn_scope *scope, const rn_tensor *tensor, int axis,
                            const rn_tensor *indices);

/* Whole slices along an axis, which the axes of `indices` replace. A scalar index drops it. */
RN_API rn_tensor *rn_index_select(rn_scope *scope, const rn_tensor *tensor, int axis,
                                  const rn_tensor *indices);

/* Elements by their row-major positions, in the shape of `indices`. */
RN_API rn_tensor *rn_take(rn_scope *scope, const rn_tensor *tensor, const rn_tensor *indices);

#endif
