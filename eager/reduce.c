/* Reductions, and the places of extremes. */
#include "eager/operands.h"
#include "runnel/compute.h"
#include "runnel/make.h"
#include "runnel/move.h"

rn_tensor *rn_sum(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims)
{
    return rn_reduce_with(scope, RN_ID(reduce_sum), tensor, axes, keep_dims);
}

rn_tensor *rn_mean(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims)
{
    return rn_reduce_with(scope, RN_ID(reduce_mean), tensor, axes, keep_dims);
}

/* Resolves the axes, none of which may be empty. */
static bool has_extremes(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, rn_axis_set *set)
{
    bool ok = rn_resolve_axes(scope, tensor, axes, set);
    for (size_t i = 0; ok && i < set->count; i++) {
        ok = RN_SCOPE_REQUIRE(scope, tensor->shape[set->at[i]] > 0,
                              "axis %" PRId64 " is empty, so it has no extreme", set->at[i]);
    }
    return ok;
}

static rn_tensor *extremes(rn_scope *scope, rn_op_id op, const rn_tensor *tensor, rn_ints axes,
                           bool keep_dims)
{
    rn_axis_set set;
    bool ok = has_extremes(scope, tensor, axes, &set);
    return ok ? rn_reduce_with(scope, op, tensor, axes, keep_dims) : NULL;
}

rn_tensor *rn_max(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims)
{
    return extremes(scope, RN_ID(reduce_max), tensor, axes, keep_dims);
}

rn_tensor *rn_min(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims)
{
    return extremes(scope, RN_ID(reduce_min), tensor, axes, keep_dims);
}

/* A view of shape [before, reduced, after], in which the axes of `set` have become one. */
static rn_tensor *merge_axes(rn_scope *scope, const rn_tensor *tensor, const rn_axis_set *set)
{
    int first = 0;
    while (first < tensor->rank && !set->has[first]) {
        first++;
    }

    int64_t order[RN_MAX_RANK];
    int end = first + (int)set->count;
    int next_reduced = first;
    int next_kept = end;
    bool is_moved = false;
    for (int axis = 0; axis < tensor->rank; axis++) {
        int place = axis < first ? axis : (set->has[axis] ? next_reduced++ : next_kept++);
        order[place] = axis;
        is_moved |= place != axis;
    }

    if (is_moved) {
        tensor = rn_permute(scope, tensor, (rn_ints){order, (size_t)tensor->rank});
    }
    if (tensor == NULL) {
        return NULL;
    }
    return rn_view(scope, tensor,
                   RN_INTS((int64_t)rn_tensor_extent(tensor, 0, first),
                           (int64_t)rn_tensor_extent(tensor, first, end),
                           (int64_t)rn_tensor_extent(tensor, end, tensor->rank)));
}

static rn_tensor *places_of_extremes(rn_scope *scope, rn_op_id op, const rn_tensor *tensor,
                                     rn_ints axes, bool keep_dims)
{
    rn_axis_set set;
    if (!has_extremes(scope, tensor, axes, &set)) {
        return NULL;
    }

    int64_t shape[RN_MAX_RANK];
    size_t rank = 0;
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (!set.has[axis] || keep_dims) {
            shape[rank++] = set.has[axis] ? 1 : tensor->shape[axis];
        }
    }

    rn_tensor *places =
        rn_apply_op(scope, op, RN_TENSORS(merge_axes(scope, tensor, &set)), RN_ONE_INT("axis", 1));
    return rn_view(scope, places, (rn_ints){shape, rank});
}

rn_tensor *rn_argmax(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims)
{
    return places_of_extremes(scope, RN_ID(arg_max), tensor, axes, keep_dims);
}

rn_tensor *rn_argmin(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims)
{
    return places_of_extremes(scope, RN_ID(arg_min), tensor, axes, keep_dims);
}

rn_tensor *rn_top_k(rn_scope *scope, const rn_tensor *tensor, int64_t k, int axis, bool largest,
                    rn_tensor **indices)
{
    rn_tensor *outputs[2];
    rn_apply_op_many(
        scope, RN_ID(top_k), RN_TENSORS(tensor, RN_INTS_OPERAND(scope, k)),
        RN_ATTRIBUTES(rn_int_attribute("axis", axis), rn_int_attribute("largest", largest)),
        outputs, RN_COUNT_OF(outputs));

    if (indices != NULL) {
        *indices = outputs[1];
    }
    return outputs[0];
}
