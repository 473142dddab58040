/*
 * Turning the arguments of the tensor functions into an operator's inputs. Each of these fails the
 * scope on a bad argument, and returns NULL or false when the scope has failed.
 */
#ifndef RN_EAGER_OPERANDS_H
#define RN_EAGER_OPERANDS_H

#include "eager/apply.h"

/* A list as an input. It is borrowed. */
const rn_tensor *rn_list_operand(rn_scope *scope, rn_ints list, const char *what);

#define RN_INTS_OPERAND(scope, ...) rn_list_operand(scope, RN_INTS(__VA_ARGS__), "a list")

/* The data of `tensor` under a shape of as many elements. A weak number gets its dtype first. */
rn_tensor *rn_view(rn_scope *scope, const rn_tensor *tensor, rn_ints shape);

/* The same as a vector. */
rn_tensor *rn_flat_view(rn_scope *scope, const rn_tensor *tensor);

/* Checks an axis of `tensor`, and counts it from the front. */
bool rn_resolve_axis(rn_scope *scope, const rn_tensor *tensor, int *axis);

/* Axes of a tensor, each once and counted from the front. */
typedef struct {
    int64_t at[RN_MAX_RANK];
    size_t count;
    bool has[RN_MAX_RANK];
} rn_axis_set;

/* `axes` may be RN_ALL_AXES. */
bool rn_resolve_axes(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, rn_axis_set *set);

static inline rn_ints rn_axis_set_list(const rn_axis_set *set)
{
    return (rn_ints){set->at, set->count};
}

/* The same, as an input. */
const rn_tensor *rn_axes_operand(rn_scope *scope, const rn_tensor *tensor, rn_ints axes);

/* Applies one of the Reduce operators. */
rn_tensor *rn_reduce_with(rn_scope *scope, rn_op_id op, const rn_tensor *tensor, rn_ints axes,
                          bool keep_dims);

#endif
