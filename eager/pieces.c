/* Joining tensors, and cutting one into a sequence. */
#include "eager/operands.h"
#include "eager/weak.h"
#include "runnel/look.h"
#include "runnel/make.h"
#include "runnel/move.h"

/* To an operator, a NULL at the end of its inputs is no input. */
static bool takes_all(rn_scope *scope, rn_tensors tensors)
{
    bool ok =
        RN_SCOPE_TRY(scope, rn_check_list(tensors.at, tensors.count, "the list of tensors")) &&
        RN_SCOPE_REQUIRE(scope, tensors.count > 0, "there are no tensors to join");
    for (size_t i = 0; ok && i < tensors.count; i++) {
        ok = rn_scope_takes(scope, tensors.at[i]);
    }
    return ok;
}

rn_tensor *rn_cat(rn_scope *scope, rn_tensors tensors, int axis)
{
    bool ok = takes_all(scope, tensors);
    return ok ? rn_apply_op(scope, RN_ID(concat), tensors, RN_ONE_INT("axis", axis)) : NULL;
}

static bool has_weak_number(rn_tensors tensors)
{
    for (size_t i = 0; i < tensors.count; i++) {
        if (rn_is_weak(tensors.at[i])) {
            return true;
        }
    }
    return false;
}

rn_tensor *rn_stack(rn_scope *scope, rn_tensors tensors, int axis)
{
    if (!takes_all(scope, tensors)) {
        return NULL;
    }

    /* Weak numbers are given their dtypes only among an operator's inputs. */
    if (has_weak_number(tensors)) {
        rn_op_id construct = RN_ID(sequence_construct);
        tensors = rn_items(scope, rn_apply_op(scope, construct, tensors, RN_NO_ATTRIBUTES));
    }

    const rn_tensor *sequence =
        rn_borrow(scope, RN_DTYPE_SEQUENCE, RN_INTS((int64_t)tensors.count), tensors.at);
    return RN_APPLY_WITH(
        scope, concat_from_sequence,
        RN_ATTRIBUTES(rn_int_attribute("axis", axis), rn_int_attribute("new_axis", true)),
        sequence);
}

rn_tensor *rn_split(rn_scope *scope, const rn_tensor *tensor, int axis, rn_ints sizes)
{
    return RN_APPLY_WITH(scope, split_to_sequence, RN_ONE_INT("axis", axis), tensor,
                         rn_list_operand(scope, sizes, "the list of sizes"));
}

rn_tensor *rn_chunk(rn_scope *scope, const rn_tensor *tensor, int axis, int64_t count)
{
    int64_t size = rn_size(scope, tensor, axis);
    if (count <= 0) {
        return RN_SCOPE_REFUSE(scope, "the number of chunks must be positive");
    }

    const rn_tensor *sizes = size > 0 ? rn_integer(scope, rn_ceil_div(size, count))
                                      : rn_zeros(scope, RN_I64, RN_INTS(count));
    return RN_APPLY_WITH(scope, split_to_sequence, RN_ONE_INT("axis", axis), tensor, sizes);
}

rn_tensor *rn_unbind(rn_scope *scope, const rn_tensor *tensor, int axis)
{
    return RN_APPLY_WITH(
        scope, split_to_sequence,
        RN_ATTRIBUTES(rn_int_attribute("axis", axis), rn_int_attribute("keepdims", false)), tensor);
}
