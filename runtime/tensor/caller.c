/* Checking the lists, numbers and tensors that a caller hands in. */
#include "runtime/tensor/caller.h"

#include "runtime/base/integer.h"
#include "runtime/os/float_mode.h"
#include "runtime/tensor/cache.h"
#include "runtime/tensor/indirect.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

rn_status rn_check_list(const void *elements, size_t count, const char *what)
{
    if (count == RN_ALL_AXES.count) {
        return RN_FAIL(RN_BAD_INPUT, "%s cannot be RN_ALL_AXES", what);
    }
    if (elements == NULL && count > 0) {
        return RN_FAIL(RN_BAD_INPUT, "%s should have %zu elements, but is NULL", what, count);
    }
    if (count > INT_MAX) {
        return RN_FAIL(RN_LIMIT, "%s has %zu elements, but the limit is %d", what, count, INT_MAX);
    }
    return RN_OK;
}

rn_status rn_tensor_describe_list(rn_tensor *tensor, rn_dtype dtype, rn_ints shape)
{
    RN_TRY(rn_check_list(shape.at, shape.count, "the shape"));
    return rn_tensor_describe(tensor, dtype, shape.at, (int)shape.count);
}

rn_status rn_check_tensor(const rn_tensor *tensor)
{
    if (tensor == NULL) {
        return RN_FAIL(RN_BAD_INPUT, "a tensor is NULL");
    }
    RN_TRY(rn_tensor_gather(tensor));
    if (tensor->data == NULL && rn_tensor_count(tensor) > 0) {
        return RN_FAIL(RN_BAD_INPUT, "a tensor has elements, but its data is NULL");
    }
    return RN_OK;
}

rn_status rn_tensor_move_to(rn_tensor *tensor, rn_arena *arena)
{
    RN_TRY(rn_check_tensor(tensor));
    RN_TRY(rn_tensor_check_deep(tensor));

    void *memory = rn_arena_allocate_bulk(arena, rn_tensor_deep_bytes(tensor));
    if (memory == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_tensor_move_deep(tensor, memory);
    return RN_OK;
}

/* The largest integers of 64 bits round to powers of two that they cannot hold. */
static bool is_largest(const rn_tensor *integer)
{
    return rn_tensor_int(integer, 0) == (integer->dtype == RN_U64 ? -1 : INT64_MAX);
}

/* Whether a number kept its value as it became an integer. No one type holds all of both. */
static bool is_same_number(const rn_tensor *integer, const rn_tensor *number)
{
    /* Doubles keep the sign and the magnitude, and the bits tell apart what they round together. */
    return rn_tensor_real(integer, 0) == rn_tensor_real(number, 0) &&
           (rn_dtype_is_float(number->dtype)
                ? !is_largest(integer)
                : rn_tensor_int(integer, 0) == rn_tensor_int(number, 0));
}

static rn_status refuse_number(rn_dtype dtype, const rn_tensor *number)
{
    char digits[sizeof "-1.23456789012345e+308"];
    rn_text text = rn_text_over(digits, sizeof digits);
    if (rn_dtype_is_float(number->dtype)) {
        rn_text_append(&text, "%.*g", DBL_DIG, rn_tensor_real(number, 0));
    } else if (number->dtype == RN_U64) {
        rn_text_append(&text, "%" PRIu64, (uint64_t)rn_tensor_int(number, 0));
    } else {
        rn_text_append(&text, "%" PRId64, rn_tensor_int(number, 0));
    }
    return RN_FAIL(RN_BAD_INPUT, "%s cannot hold the number %s: use a dtype that can",
                   rn_dtype_name(dtype), digits);
}

rn_status rn_number_store(void *target, rn_dtype dtype, const void *number, rn_dtype number_dtype)
{
    if (rn_dtype_wide(dtype) == RN_DTYPE_UNKNOWN ||
        rn_dtype_wide(number_dtype) == RN_DTYPE_UNKNOWN) {
        return RN_FAIL(
            RN_BAD_INPUT, "a number is needed, not an element of dtype %s",
            rn_dtype_name(rn_dtype_wide(dtype) == RN_DTYPE_UNKNOWN ? dtype : number_dtype));
    }

    uint64_t element = 0;
    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_convert(&element, dtype, number, number_dtype, 1);
    const rn_tensor given = {.dtype = number_dtype, .data = (void *)number};
    const rn_tensor stored = {.dtype = dtype, .data = &element};
    bool is_held = rn_dtype_is_float(dtype) || is_same_number(&stored, &given);
    rn_float_mode_leave(hosts_mode);

    if (!is_held) {
        return refuse_number(dtype, &given);
    }

    memcpy(target, &element, rn_dtype_size(dtype));
    return RN_OK;
}

rn_status rn_literal_store(void *target, rn_dtype dtype, const void *number, rn_dtype number_dtype)
{
    double size = number_dtype == RN_F64 ? fabs(*(const double *)number) : 0;
    if (rn_dtype_is_integer(dtype) && rn_dtype_size(dtype) == sizeof(int64_t) && isfinite(size) &&
        size >= 2 / DBL_EPSILON) {
        return RN_FAIL(
            RN_BAD_INPUT,
            "the double %.0f may have been rounded: give so large a number as an integer",
            *(const double *)number);
    }
    return rn_number_store(target, dtype, number, number_dtype);
}
