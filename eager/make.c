/* Making tensors, on the CPU or on a device. */
#include "runnel/make.h"

#include "eager/operands.h"
#include "eager/weak.h"
#include "runtime/tensor/indirect.h"

rn_tensor *rn_scalar(rn_scope *scope, rn_dtype dtype, double value)
{
    uint64_t element = 0;
    bool ok = RN_SCOPE_TRY(scope, rn_literal_store(&element, dtype, &value, RN_F64));
    return ok ? rn_from_data(scope, dtype, RN_NO_INTS, &element) : NULL;
}

static rn_status describe_data(rn_tensor *tensor, rn_dtype dtype, rn_ints shape, const void *data)
{
    RN_TRY(rn_tensor_describe_list(tensor, dtype, shape));
    tensor->data = (void *)data;
    RN_TRY(rn_check_tensor(tensor));
    return rn_tensor_check_deep(tensor);
}

rn_tensor *rn_from_data(rn_scope *scope, rn_dtype dtype, rn_ints shape, const void *data)
{
    rn_tensor tensor;
    bool ok = RN_SCOPE_TRY(scope, describe_data(&tensor, dtype, shape, data));
    return ok ? rn_scope_copy(scope, &tensor) : NULL;
}

const rn_tensor *rn_borrow(rn_scope *scope, rn_dtype dtype, rn_ints shape, const void *data)
{
    rn_tensor tensor;
    bool ok = RN_SCOPE_TRY(scope, rn_check_alignment(data, dtype)) &&
              RN_SCOPE_TRY(scope, describe_data(&tensor, dtype, shape, data));
    return ok ? rn_scope_share(scope, &tensor) : NULL;
}

rn_tensor *rn_clone(rn_scope *scope, const rn_tensor *tensor)
{
    return RN_APPLY(scope, identity, tensor);
}

rn_tensor *rn_cast(rn_scope *scope, const rn_tensor *tensor, rn_dtype dtype)
{
    /* A weak number is converted from all of its digits. */
    if (rn_scope_takes(scope, tensor) && rn_is_weak(tensor)) {
        tensor = rn_scope_share(scope, tensor);
    }
    return RN_APPLY_WITH(scope, cast, RN_ONE_INT("to", dtype), tensor);
}

rn_tensor *rn_to(rn_scope *scope, const rn_tensor *tensor, const rn_device *device, rn_dtype dtype)
{
    if (!rn_scope_takes(scope, tensor)) {
        return NULL;
    }
    if (device == NULL && rn_tensor_device(tensor) == NULL) {
        return dtype == tensor->dtype && !rn_is_weak(tensor) ? rn_clone(scope, tensor)
                                                             : rn_cast(scope, tensor, dtype);
    }

    rn_tensor *copy = NULL;
    rn_tensor *result = NULL;
    if (RN_SCOPE_TRY(scope, rn_tensor_copy_to(tensor, device, dtype, &copy))) {
        result = device != NULL ? rn_scope_share_memory(scope, copy, rn_tensor_memory(copy))
                                : rn_scope_copy(scope, copy);
    }
    rn_tensor_free(copy);
    return result;
}

rn_tensor *rn_empty(rn_scope *scope, rn_dtype dtype, rn_ints shape)
{
    rn_tensor description;
    if (!RN_SCOPE_TRY(scope, rn_tensor_describe_list(&description, dtype, shape)) ||
        !RN_SCOPE_REQUIRE(scope, !rn_dtype_is_container(dtype), "a %s is made from its items",
                          rn_dtype_name(dtype))) {
        return NULL;
    }

    rn_tensor *tensor = rn_tensor_new_like(&scope->results, &description);
    rn_scope_check(scope, tensor != NULL ? RN_OK : RN_FAIL_MEMORY());
    if (tensor != NULL && dtype == RN_STRING) {
        memset(tensor->data, 0, rn_tensor_bytes(tensor));
    }
    return tensor;
}

rn_tensor *rn_zeros(rn_scope *scope, rn_dtype dtype, rn_ints shape)
{
    return dtype == RN_STRING ? rn_empty(scope, dtype, shape) : rn_full(scope, dtype, shape, 0);
}

rn_tensor *rn_ones(rn_scope *scope, rn_dtype dtype, rn_ints shape)
{
    return rn_full(scope, dtype, shape, 1);
}

rn_tensor *rn_full(rn_scope *scope, rn_dtype dtype, rn_ints shape, double value)
{
    return rn_full_on(scope, NULL, dtype, shape, value);
}

rn_tensor *rn_full_on(rn_scope *scope, const rn_device *device, rn_dtype dtype, rn_ints shape,
                      double value)
{
    rn_tensor description;
    if (!RN_SCOPE_TRY(scope, rn_tensor_describe_list(&description, dtype, shape))) {
        return NULL;
    }

    rn_tensor *element = rn_scalar(scope, dtype, value);
    return RN_APPLY(scope, expand, device != NULL ? rn_to(scope, element, device, dtype) : element,
                    rn_list_operand(scope, shape, "the shape"));
}

rn_tensor *rn_eye(rn_scope *scope, rn_dtype dtype, int64_t rows, int64_t columns)
{
    return RN_APPLY(scope, eye_like, rn_empty(scope, dtype, RN_INTS(rows, columns)));
}
