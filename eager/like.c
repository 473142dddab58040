/* Making a tensor with the dtype and shape of another. */
#include "runnel/look.h"
#include "runnel/make.h"

rn_tensor *rn_empty_like(rn_scope *scope, const rn_tensor *like)
{
    return rn_empty(scope, rn_dtype_of(scope, like), rn_shape(scope, like));
}

rn_tensor *rn_zeros_like(rn_scope *scope, const rn_tensor *like)
{
    return rn_zeros(scope, rn_dtype_of(scope, like), rn_shape(scope, like));
}

rn_tensor *rn_ones_like(rn_scope *scope, const rn_tensor *like)
{
    return rn_full_like(scope, like, 1);
}

rn_tensor *rn_full_like(rn_scope *scope, const rn_tensor *like, double value)
{
    return rn_full(scope, rn_dtype_of(scope, like), rn_shape(scope, like), value);
}
