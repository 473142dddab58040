/* Making a tensor with the dtype, the shape and the device of another. */
#include "eager/scope.h"
#include "runnel/look.h"
#include "runnel/make.h"

static const rn_device *device_of(rn_scope *scope, const rn_tensor *tensor)
{
    return rn_scope_takes(scope, tensor) ? rn_tensor_device(tensor) : NULL;
}

rn_tensor *rn_empty_like(rn_scope *scope, const rn_tensor *like)
{
    return device_of(scope, like) != NULL
               ? rn_full_like(scope, like, 0)
               : rn_empty(scope, rn_dtype_of(scope, like), rn_shape(scope, like));
}

rn_tensor *rn_zeros_like(rn_scope *scope, const rn_tensor *like)
{
    return rn_dtype_of(scope, like) == RN_STRING ? rn_empty_like(scope, like)
                                                 : rn_full_like(scope, like, 0);
}

rn_tensor *rn_ones_like(rn_scope *scope, const rn_tensor *like)
{
    return rn_full_like(scope, like, 1);
}

rn_tensor *rn_full_like(rn_scope *scope, const rn_tensor *like, double value)
{
    return rn_full_on(scope, device_of(scope, like), rn_dtype_of(scope, like),
                      rn_shape(scope, like), value);
}
