/* Making weak numbers, and choosing their dtypes. */
#include "eager/weak.h"

#include "runnel/make.h"

#include <string.h>

static const rn_tensor *weak_number(rn_scope *scope, rn_dtype dtype, const void *value)
{
    rn_tensor *number = rn_scope_allocate(scope, 1, sizeof *number);
    if (number != NULL) {
        number->dtype = dtype;
        number->data = memcpy(number->shape, value, rn_dtype_size(dtype));
    }
    return number;
}

const rn_tensor *rn_number(rn_scope *scope, double value)
{
    return weak_number(scope, RN_F64, &value);
}

const rn_tensor *rn_integer(rn_scope *scope, int64_t value)
{
    return weak_number(scope, RN_I64, &value);
}

rn_dtype rn_lone_dtype(const rn_tensor *tensor)
{
    return rn_is_weak(tensor) && tensor->dtype == RN_F64 ? RN_F32 : tensor->dtype;
}

static bool must_agree(const rn_op *op, size_t index)
{
    const rn_input_spec *spec = rn_op_input(op, (int)index);
    return spec != NULL && (spec->flags & RN_SAME_DTYPE) != 0;
}

static rn_dtype first_allowed(rn_dtype_set allowed, rn_dtype preferred)
{
    const rn_dtype choices[] = {preferred, RN_F32, RN_I64, RN_I32, RN_BOOL};

    for (size_t i = 0; i < RN_COUNT_OF(choices); i++) {
        if ((allowed & RN_SET(choices[i])) != 0) {
            return choices[i];
        }
    }
    return preferred;
}

rn_dtype rn_weak_dtype(const rn_op *op, rn_tensors inputs, size_t index)
{
    const rn_input_spec *spec = rn_op_input(op, (int)index);
    rn_dtype_set allowed = spec != NULL ? spec->dtypes : 0;
    bool is_bound = must_agree(op, index);
    rn_dtype lone = rn_lone_dtype(inputs.at[index]);

    /* An index or a size has nothing to do with the elements beside it. */
    for (size_t i = 0; i < inputs.count && allowed != RN_INDICES; i++) {
        const rn_tensor *other = inputs.at[i];
        if (other == NULL || (is_bound && !must_agree(op, i))) {
            continue;
        }

        if (rn_is_weak(other)) {
            bool is_float = other->dtype == RN_F64 && rn_op_input(op, (int)i) != NULL &&
                            rn_op_input(op, (int)i)->dtypes != RN_INDICES;
            lone = is_float ? RN_F32 : lone;
        } else if (is_bound || (allowed & RN_SET(other->dtype)) != 0) {
            return other->dtype;
        }
    }
    return first_allowed(allowed, lone);
}
