/* Making masks, and selecting by them. */
#include "runnel/mask.h"

#include "eager/operands.h"
#include "runnel/look.h"
#include "runnel/make.h"
#include "runnel/move.h"

rn_tensor *rn_equal(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return RN_APPLY(scope, equal, left, right);
}

rn_tensor *rn_not_equal(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return rn_not(scope, rn_equal(scope, left, right));
}

rn_tensor *rn_less(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return RN_APPLY(scope, less, left, right);
}

rn_tensor *rn_less_equal(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return RN_APPLY(scope, less_or_equal, left, right);
}

rn_tensor *rn_greater(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return RN_APPLY(scope, greater, left, right);
}

rn_tensor *rn_greater_equal(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return RN_APPLY(scope, greater_or_equal, left, right);
}

rn_tensor *rn_and(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return RN_APPLY(scope, and, left, right);
}

rn_tensor *rn_or(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return RN_APPLY(scope, or, left, right);
}

rn_tensor *rn_xor(rn_scope *scope, const rn_tensor *left, const rn_tensor *right)
{
    return RN_APPLY(scope, xor, left, right);
}

rn_tensor *rn_not(rn_scope *scope, const rn_tensor *mask)
{
    return RN_APPLY(scope, not, mask);
}

static const rn_tensor *as_mask(rn_scope *scope, const rn_tensor *tensor)
{
    return rn_dtype_of(scope, tensor) == RN_BOOL ? tensor : rn_cast(scope, tensor, RN_BOOL);
}

rn_tensor *rn_all(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims)
{
    return rn_reduce_with(scope, RN_ID(reduce_min), as_mask(scope, tensor), axes, keep_dims);
}

rn_tensor *rn_any(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims)
{
    return rn_reduce_with(scope, RN_ID(reduce_max), as_mask(scope, tensor), axes, keep_dims);
}

rn_tensor *rn_where(rn_scope *scope, const rn_tensor *mask, const rn_tensor *if_true,
                    const rn_tensor *if_false)
{
    return RN_APPLY(scope, where, mask, if_true, if_false);
}

rn_tensor *rn_masked_select(rn_scope *scope, const rn_tensor *tensor, const rn_tensor *mask)
{
    if (rn_scope_takes(scope, tensor) && rn_scope_takes(scope, mask) &&
        !rn_tensor_same_shape(tensor, mask)) {
        tensor = RN_APPLY(scope, expand, tensor, rn_shape_tensor(scope, mask));
        mask = RN_APPLY(scope, expand, mask, rn_shape_tensor(scope, tensor));
    }
    return RN_APPLY(scope, compress, tensor, rn_flat_view(scope, mask));
}

rn_tensor *rn_nonzero(rn_scope *scope, const rn_tensor *tensor)
{
    return rn_transpose(scope, RN_APPLY(scope, non_zero, tensor), 0, 1);
}

rn_tensor *rn_mask_indices(rn_scope *scope, const rn_tensor *vector)
{
    bool ok = rn_scope_takes(scope, vector) &&
              RN_SCOPE_REQUIRE(scope, vector->rank == 1,
                               "a vector is needed, not a tensor of rank %d", vector->rank);
    return ok ? rn_flat_view(scope, RN_APPLY(scope, non_zero, vector)) : NULL;
}
