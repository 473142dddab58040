/* Rearranging the elements of one tensor. */
#include "runnel/move.h"

#include "eager/operands.h"
#include "runnel/look.h"
#include "runnel/make.h"

rn_tensor *rn_reshape(rn_scope *scope, const rn_tensor *tensor, rn_ints shape)
{
    return RN_APPLY_WITH(scope, reshape, RN_ONE_INT("allowzero", true), tensor,
                         rn_list_operand(scope, shape, "the shape"));
}

/* Fills in each -1. The operator would also broadcast the other way, and so give another shape. */
static rn_status settle_expansion(const rn_tensor *tensor, rn_ints shape, int64_t *sizes)
{
    int added = (int)shape.count - tensor->rank;
    bool fits = added >= 0;

    for (int axis = 0; fits && axis < (int)shape.count; axis++) {
        int64_t own = axis >= added ? tensor->shape[axis - added] : 1;
        sizes[axis] = shape.at[axis] == -1 && axis >= added ? own : shape.at[axis];
        fits = sizes[axis] >= 0 && (own == 1 || own == sizes[axis]);
    }
    if (fits) {
        return RN_OK;
    }

    char buffer[RN_MESSAGE_CAPACITY / 4];
    rn_text text = rn_text_over(buffer, sizeof buffer);
    rn_text_append_sizes(&text, tensor->shape, tensor->rank);
    rn_text_append(&text, " cannot be expanded to ");
    rn_text_append_sizes(&text, shape.at, (int)shape.count);
    return RN_FAIL(RN_BAD_INPUT, "the shape %s", buffer);
}

rn_tensor *rn_expand(rn_scope *scope, const rn_tensor *tensor, rn_ints shape)
{
    rn_tensor *sizes = rn_clone(scope, rn_list_operand(scope, shape, "the shape"));
    bool ok = rn_scope_takes(scope, tensor) &&
              RN_SCOPE_TRY(scope, settle_expansion(tensor, shape, sizes->data));
    return ok ? RN_APPLY(scope, expand, tensor, sizes) : NULL;
}

rn_tensor *rn_permute(rn_scope *scope, const rn_tensor *tensor, rn_ints axes)
{
    rn_axis_set order;
    if (!rn_resolve_axes(scope, tensor, axes, &order) ||
        !RN_SCOPE_REQUIRE(scope, order.count == (size_t)tensor->rank,
                          "%zu axes cannot permute a tensor of rank %d", order.count,
                          tensor->rank)) {
        return NULL;
    }

    rn_attribute perm = rn_ints_attribute("perm", rn_axis_set_list(&order));
    return RN_APPLY_WITH(scope, transpose, RN_ATTRIBUTES(perm), tensor);
}

rn_tensor *rn_transpose(rn_scope *scope, const rn_tensor *tensor, int axis, int other_axis)
{
    rn_axis_set order;
    if (!rn_resolve_axis(scope, tensor, &axis) || !rn_resolve_axis(scope, tensor, &other_axis) ||
        !rn_resolve_axes(scope, tensor, RN_ALL_AXES, &order)) {
        return NULL;
    }

    order.at[axis] = other_axis;
    order.at[other_axis] = axis;
    return rn_permute(scope, tensor, rn_axis_set_list(&order));
}

rn_tensor *rn_move_axis(rn_scope *scope, const rn_tensor *tensor, int axis, int destination)
{
    rn_axis_set order;
    if (!rn_resolve_axis(scope, tensor, &axis) || !rn_resolve_axis(scope, tensor, &destination) ||
        !rn_resolve_axes(scope, tensor, RN_ALL_AXES, &order)) {
        return NULL;
    }

    int step = destination > axis ? 1 : -1;
    for (int place = axis; place != destination; place += step) {
        order.at[place] = place + step;
    }
    order.at[destination] = axis;
    return rn_permute(scope, tensor, rn_axis_set_list(&order));
}

rn_tensor *rn_roll(rn_scope *scope, const rn_tensor *tensor, int axis, int64_t shift)
{
    int64_t size = rn_size(scope, tensor, axis);
    int64_t cut = size > 0 ? -(shift % size) : 0;
    rn_tensor *tail = rn_slice(scope, tensor, axis, cut, INT64_MAX, 1);
    return rn_cat(scope, RN_TENSORS(tail, rn_slice(scope, tensor, axis, 0, cut, 1)), axis);
}

rn_tensor *rn_flip(rn_scope *scope, const rn_tensor *tensor, rn_ints axes)
{
    const rn_tensor *listed = rn_axes_operand(scope, tensor, axes);
    rn_tensor *backwards = rn_full_like(scope, listed, -1);
    rn_tensor *ends = rn_expand(scope, rn_integer(scope, INT64_MIN), rn_shape(scope, listed));
    return RN_APPLY(scope, slice, tensor, backwards, ends, listed, backwards);
}

static rn_tensor *pad(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, rn_ints before,
                      rn_ints after, const rn_tensor *value, const char *mode)
{
    const rn_tensor *listed = rn_axes_operand(scope, tensor, axes);
    size_t count = (size_t)rn_size(scope, listed, 0);
    if (!RN_SCOPE_REQUIRE(scope, before.count == count && after.count == count,
                          "%zu axes need as many pads before and after, not %zu and %zu", count,
                          before.count, after.count)) {
        return NULL;
    }

    rn_tensor *pads = rn_cat(scope,
                             RN_TENSORS(rn_list_operand(scope, before, "the list of pads"),
                                        rn_list_operand(scope, after, "the list of pads")),
                             0);
    return RN_APPLY_WITH(scope, pad, RN_ATTRIBUTES(rn_string_attribute("mode", mode)), tensor, pads,
                         value, listed);
}

rn_tensor *rn_pad(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, rn_ints before,
                  rn_ints after, const rn_tensor *value)
{
    return pad(scope, tensor, axes, before, after, value, "constant");
}

rn_tensor *rn_pad_border(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, rn_ints before,
                         rn_ints after, rn_border border)
{
    static const char *const modes[] = {"edge", "reflect", "wrap"};

    if ((size_t)border >= RN_COUNT_OF(modes)) {
        return RN_SCOPE_REFUSE(scope, "there is no border %d", (int)border);
    }
    return pad(scope, tensor, axes, before, after, NULL, modes[border]);
}

rn_tensor *rn_squeeze(rn_scope *scope, const rn_tensor *tensor, rn_ints axes)
{
    /* To the operator, an empty list means what no list does. */
    if (axes.count == 0) {
        return rn_clone(scope, tensor);
    }

    bool is_all = axes.count == RN_ALL_AXES.count;
    return RN_APPLY(scope, squeeze, tensor, is_all ? NULL : rn_axes_operand(scope, tensor, axes));
}

rn_tensor *rn_unsqueeze(rn_scope *scope, const rn_tensor *tensor, rn_ints axes)
{
    return RN_APPLY(scope, unsqueeze, tensor, rn_list_operand(scope, axes, "the list of new axes"));
}

rn_tensor *rn_narrow(rn_scope *scope, const rn_tensor *tensor, int axis, int64_t start,
                     int64_t length)
{
    int64_t size = rn_size(scope, tensor, axis);
    int64_t first = start < 0 ? start + size : start;
    bool ok = RN_SCOPE_REQUIRE(scope, first >= 0 && length >= 0 && length <= size - first,
                               "%" PRId64 " elements from %" PRId64
                               " on do not lie in axis %d, which has %" PRId64,
                               length, start, axis, size);
    return ok ? rn_slice(scope, tensor, axis, first, first + length, 1) : NULL;
}

rn_tensor *rn_slice(rn_scope *scope, const rn_tensor *tensor, int axis, int64_t start, int64_t stop,
                    int64_t step)
{
    /* Slice would take these for the front when it steps backwards, which Python does not. */
    if (stop == INT32_MAX || stop == INT64_MAX) {
        stop = INT64_MAX - 1;
    }

    /* Backwards from before the first element, Python finds nothing, and the operator that one. */
    if (step < 0 && start < -rn_size(scope, tensor, axis)) {
        start = 0;
        stop = 0;
    }

    return RN_APPLY(scope, slice, tensor, RN_INTS_OPERAND(scope, start),
                    RN_INTS_OPERAND(scope, stop), RN_INTS_OPERAND(scope, axis),
                    RN_INTS_OPERAND(scope, step));
}

rn_tensor *rn_gather(rn_scope *scope, const rn_tensor *tensor, int axis, const rn_tensor *indices)
{
    return RN_APPLY_WITH(scope, gather_elements, RN_ONE_INT("axis", axis), tensor, indices);
}

rn_tensor *rn_index_select(rn_scope *scope, const rn_tensor *tensor, int axis,
                           const rn_tensor *indices)
{
    return RN_APPLY_WITH(scope, gather, RN_ONE_INT("axis", axis), tensor, indices);
}

rn_tensor *rn_take(rn_scope *scope, const rn_tensor *tensor, const rn_tensor *indices)
{
    return rn_index_select(scope, rn_flat_view(scope, tensor), 0, indices);
}
