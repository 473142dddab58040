/* Turning the arguments of the tensor functions into an operator's inputs. */
#include "eager/operands.h"

#include "eager/weak.h"

const rn_tensor *rn_list_operand(rn_scope *scope, rn_ints list, const char *what)
{
    rn_tensor description = rn_tensor_of_ints(list);
    bool ok = RN_SCOPE_TRY(scope, rn_check_list(list.at, list.count, what));
    return ok ? rn_scope_share(scope, &description) : NULL;
}

rn_tensor *rn_view(rn_scope *scope, const rn_tensor *tensor, rn_ints shape)
{
    if (rn_scope_takes(scope, tensor) && rn_is_weak(tensor)) {
        tensor = RN_APPLY(scope, identity, tensor);
    }

    rn_tensor view;
    if (!rn_scope_takes(scope, tensor) ||
        !RN_SCOPE_TRY(scope, rn_tensor_describe_list(&view, tensor->dtype, shape))) {
        return NULL;
    }

    view.data = tensor->data;
    rn_device_memory *memory = rn_tensor_memory(tensor);
    return memory != NULL ? rn_scope_share_memory(scope, &view, memory)
                          : rn_scope_share(scope, &view);
}

rn_tensor *rn_flat_view(rn_scope *scope, const rn_tensor *tensor)
{
    bool ok = rn_scope_takes(scope, tensor);
    return ok ? rn_view(scope, tensor, RN_INTS((int64_t)rn_tensor_count(tensor))) : NULL;
}

static bool has_axis(rn_scope *scope, const rn_tensor *tensor, int64_t axis)
{
    return rn_scope_takes(scope, tensor) &&
           RN_SCOPE_REQUIRE(scope, axis >= -tensor->rank && axis < tensor->rank,
                            "axis %" PRId64 " is outside a tensor of rank %d", axis, tensor->rank);
}

bool rn_resolve_axis(rn_scope *scope, const rn_tensor *tensor, int *axis)
{
    if (!has_axis(scope, tensor, *axis)) {
        return false;
    }

    *axis = rn_axis(*axis, tensor->rank);
    return true;
}

bool rn_resolve_axes(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, rn_axis_set *set)
{
    *set = (rn_axis_set){0};
    bool is_all = axes.count == RN_ALL_AXES.count;
    if (!rn_scope_takes(scope, tensor) ||
        (!is_all && !RN_SCOPE_TRY(scope, rn_check_list(axes.at, axes.count, "the list of axes")))) {
        return false;
    }

    for (size_t i = 0; i < (is_all ? (size_t)tensor->rank : axes.count); i++) {
        int64_t given = is_all ? (int64_t)i : axes.at[i];
        int axis = rn_axis(given, tensor->rank);
        if (!has_axis(scope, tensor, given) ||
            !RN_SCOPE_REQUIRE(scope, !set->has[axis], "axis %d is given twice", axis)) {
            return false;
        }

        set->has[axis] = true;
        set->at[set->count++] = axis;
    }
    return true;
}

const rn_tensor *rn_axes_operand(rn_scope *scope, const rn_tensor *tensor, rn_ints axes)
{
    rn_axis_set set;
    if (!rn_resolve_axes(scope, tensor, axes, &set)) {
        return NULL;
    }

    rn_tensor list = rn_tensor_of_ints(rn_axis_set_list(&set));
    return rn_scope_copy(scope, &list);
}

rn_tensor *rn_reduce_with(rn_scope *scope, rn_op_id op, const rn_tensor *tensor, rn_ints axes,
                          bool keep_dims)
{
    return rn_apply_op(scope, op, RN_TENSORS(tensor, rn_axes_operand(scope, tensor, axes)),
                       RN_ATTRIBUTES(rn_int_attribute("keepdims", keep_dims),
                                     rn_int_attribute("noop_with_empty_axes", true)));
}
