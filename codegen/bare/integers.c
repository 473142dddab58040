/*
 * Stands in for the algebra of dims. A compiled model plans with integers. All else is *opaque*: a
 * size that only the run will give, which equals nothing but itself.
 */
#include "runtime/base/integer.h"
#include "runtime/dim/monotone.h"
#include "runtime/dim/poly.h"
#include "runtime/dim/signal.h"

static const rn_dim_sum unknown = {.summary.is_opaque = true};

rn_dim rn_dim_opaque_int(rn_dims *dims)
{
    return (rn_dim){(int64_t)dims->atom_count++, &unknown};
}

rn_dim rn_dim_opaque_size(rn_dims *dims)
{
    return rn_dim_opaque_int(dims);
}

rn_dim rn_dims_operation(rn_dims *dims, rn_atom_kind kind, rn_dim left, rn_dim right)
{
    (void)kind;
    (void)left;
    (void)right;
    return rn_dim_opaque_int(dims);
}

static bool are_ints(rn_dim left, rn_dim right)
{
    return rn_dim_is_int(left) && rn_dim_is_int(right);
}

static rn_dim settle(rn_dims *dims, bool is_known, bool overflows, int64_t result)
{
    if (!is_known) {
        return rn_dim_opaque_int(dims);
    }
    return overflows ? rn_dims_overflow(dims) : rn_dim_int(result);
}

rn_dim rn_dim_add(rn_dims *dims, rn_dim left, rn_dim right)
{
    int64_t sum = 0;
    bool overflows = __builtin_add_overflow(left.constant, right.constant, &sum);
    return settle(dims, are_ints(left, right), overflows, sum);
}

rn_dim rn_dim_sub(rn_dims *dims, rn_dim left, rn_dim right)
{
    int64_t difference = 0;
    bool overflows = __builtin_sub_overflow(left.constant, right.constant, &difference);
    return settle(dims, are_ints(left, right), overflows, difference);
}

rn_dim rn_dim_mul(rn_dims *dims, rn_dim left, rn_dim right)
{
    int64_t product = 0;
    bool overflows = __builtin_mul_overflow(left.constant, right.constant, &product);
    return settle(dims, are_ints(left, right), overflows, product);
}

rn_dim rn_dim_floor_div(rn_dims *dims, rn_dim dividend, rn_dim divisor)
{
    if (rn_dim_is(divisor, 0)) {
        return rn_dims_fail(dims, RN_BAD_INPUT, "a size is divided by zero");
    }
    if (rn_dim_is(divisor, -1)) {
        return rn_dim_sub(dims, rn_dim_int(0), dividend);
    }
    return are_ints(dividend, divisor)
               ? rn_dim_int(rn_floor_div(dividend.constant, divisor.constant))
               : rn_dim_opaque_int(dims);
}

bool rn_dim_divide(rn_dims *dims, rn_dim dividend, rn_dim divisor, rn_dim *quotient,
                   int64_t *denominator)
{
    if (rn_dim_is(divisor, 0)) {
        rn_dims_fail(dims, RN_BAD_INPUT, "a size is divided by zero");
        return false;
    }
    if (!are_ints(dividend, divisor) || dividend.constant == INT64_MIN ||
        divisor.constant == INT64_MIN) {
        return false;
    }

    int64_t common = rn_gcd(dividend.constant, divisor.constant);
    common = divisor.constant < 0 ? -common : common;
    *quotient = rn_dim_int(dividend.constant / common);
    *denominator = divisor.constant / common;
    return true;
}

rn_dim rn_dim_min(rn_dims *dims, rn_dim left, rn_dim right)
{
    return settle(dims, are_ints(left, right), false, RN_MIN(left.constant, right.constant));
}

rn_dim rn_dim_max(rn_dims *dims, rn_dim left, rn_dim right)
{
    return settle(dims, are_ints(left, right), false, RN_MAX(left.constant, right.constant));
}

int64_t rn_dim_lowest(rn_dim dim)
{
    return rn_dim_is_int(dim) ? dim.constant : INT64_MIN;
}

int64_t rn_dim_highest(rn_dim dim)
{
    return rn_dim_is_int(dim) ? dim.constant : INT64_MAX;
}

rn_answer rn_dim_less_equal(rn_dims *dims, rn_dim left, rn_dim right)
{
    (void)dims;
    if (rn_dim_same(left, right) || rn_dim_highest(left) <= rn_dim_lowest(right)) {
        return RN_YES;
    }
    return are_ints(left, right) ? RN_NO : RN_UNKNOWN;
}

rn_answer rn_dim_equal(rn_dims *dims, rn_dim left, rn_dim right)
{
    (void)dims;
    if (rn_dim_same(left, right)) {
        return RN_YES;
    }
    return are_ints(left, right) ? RN_NO : RN_UNKNOWN;
}

bool rn_dim_broadcast_exactly(rn_dims *dims, rn_dim left, rn_dim right, rn_dim *result)
{
    if (rn_dim_is(left, 1) || rn_dim_is(right, 1) || rn_dim_same(left, right)) {
        *result = rn_dim_is(left, 1) ? right : left;
        return true;
    }

    *result = rn_dim_is_int(right) ? right : left;
    *result = rn_dim_is_int(*result) ? *result : rn_dim_opaque_size(dims);
    return !are_ints(left, right);
}

/* The rest is what the formulas of a stream need, while its plan is derived. */

bool rn_dim_broadcast(rn_dims *dims, rn_dim left, rn_dim right, rn_dim *result)
{
    return rn_dim_broadcast_exactly(dims, left, right, result);
}

rn_answer rn_dim_decide_less_equal(rn_dims *dims, rn_dim left, rn_dim right)
{
    return rn_dim_less_equal(dims, left, right);
}

bool rn_dim_grows(const rn_dims *dims, rn_dim dim)
{
    (void)dims;
    (void)dim;
    return false;
}

rn_dim rn_dim_keep_simple(rn_dims *dims, rn_dim dim)
{
    (void)dims;
    return dim;
}

bool rn_dim_split_max(rn_dims *dims, rn_dim dim, rn_dim *large, rn_dim *small)
{
    (void)dims;
    *large = dim;
    *small = dim;
    return false;
}

bool rn_dim_reaches(rn_dims *dims, rn_dim dim, int64_t value, rn_dim *indicator)
{
    (void)dims;
    (void)value;
    *indicator = dim;
    return false;
}
