/* Exact, floor and ceiling division of dims. */
#include "runtime/base/integer.h"
#include "runtime/dim/poly.h"

static rn_dim division_by_zero(rn_dims *dims)
{
    return rn_dims_fail(dims, RN_BAD_INPUT, "a size is divided by zero");
}

/* Cancels the factors of `divisor` from `term`, and returns whether it had them all. */
static bool cancel_factors(rn_term *term, const rn_term *divisor)
{
    rn_term rest = {.coefficient = term->coefficient};
    int cancelled = 0;

    for (int i = 0; i < term->degree; i++) {
        if (cancelled < divisor->degree && term->factors[i] == divisor->factors[cancelled]) {
            cancelled++;
        } else {
            rest.factors[rest.degree++] = term->factors[i];
        }
    }

    *term = rest;
    return cancelled == divisor->degree;
}

/* Long division that scales everything up wherever a coefficient would become a fraction. */
static bool long_division(rn_poly *rest, rn_dim divisor, rn_poly *quotient, int64_t *denominator)
{
    rn_term constant = {.coefficient = divisor.constant};
    const rn_term *leading = divisor.sum != NULL ? &divisor.sum->terms[0] : &constant;

    while (rest->count > 0 && rn_poly_is_exact(rest) && rn_poly_is_exact(quotient)) {
        rn_term step = rest->terms[0];
        if (!cancel_factors(&step, leading) || step.coefficient == INT64_MIN ||
            leading->coefficient == INT64_MIN) {
            return false;
        }

        int64_t common = rn_gcd(step.coefficient, leading->coefficient);
        common = leading->coefficient < 0 ? -common : common;
        int64_t scale = leading->coefficient / common;
        rn_poly_scale(rest, scale);
        rn_poly_scale(quotient, scale);
        rest->overflowed |= __builtin_mul_overflow(*denominator, scale, denominator);

        step.coefficient /= common;
        rn_poly_add_term(quotient, &step);
        step.coefficient = -step.coefficient;
        rn_poly_add_product(rest, divisor, &step);
    }
    return rn_poly_is_exact(rest) && rn_poly_is_exact(quotient);
}

bool rn_dim_divide(rn_dims *dims, rn_dim dividend, rn_dim divisor, rn_dim *quotient,
                   int64_t *denominator)
{
    if (rn_dim_is(divisor, 0)) {
        division_by_zero(dims);
        return false;
    }

    rn_poly rest;
    rn_poly result;
    int64_t scale = 1;
    rn_poly_set(&rest, dividend, 1);
    rn_poly_set(&result, rn_dim_int(0), 1);
    if (!long_division(&rest, divisor, &result, &scale)) {
        return false;
    }

    /* Each step scaled by no more than it needed, so the fraction is in lowest terms. */
    *quotient = rn_dims_intern(dims, &result);
    *denominator = scale;
    return true;
}

static rn_dim floor_div_by_positive(rn_dims *dims, rn_dim dividend, int64_t divisor);

/* floor((floor(x / a) + y) / b) is floor((x + a y) / (a b)), which flattens stacks of strides. */
static bool merge_nested(rn_dims *dims, rn_poly *rest, int64_t divisor, rn_dim *result)
{
    for (int i = 0; i < rest->count; i++) {
        const rn_atom *inner = rn_term_atom(&rest->terms[i]);
        if (inner == NULL || inner->kind != RN_ATOM_FLOOR_DIV || !rn_dim_is_int(inner->right)) {
            continue;
        }

        rn_poly merged = *rest;
        rn_poly_remove_term(&merged, i);
        rn_poly_scale(&merged, inner->right.constant);
        rn_poly_add_scaled(&merged, inner->left, 1);

        int64_t product = 0;
        if (rn_poly_is_exact(&merged) &&
            !__builtin_mul_overflow(divisor, inner->right.constant, &product)) {
            *result = floor_div_by_positive(dims, rn_dims_intern(dims, &merged), product);
            return true;
        }
    }
    return false;
}

/* Every coefficient of `rest` lies strictly between 0 and `divisor`. */
static rn_dim floor_div_reduced(rn_dims *dims, rn_poly *rest, int64_t divisor)
{
    int64_t common = divisor;
    for (int i = 0; i < rest->count && rest->terms[i].degree > 0; i++) {
        common = rn_gcd(common, rest->terms[i].coefficient);
    }
    for (int i = 0; i < rest->count; i++) {
        rest->terms[i].coefficient /= common;
    }
    divisor /= common;

    rn_dim dividend = rn_dims_intern(dims, rest);
    if (rn_dim_lowest(dividend) >= 0 && rn_dim_highest(dividend) < divisor) {
        return rn_dim_int(0);
    }

    rn_dim merged;
    if (merge_nested(dims, rest, divisor, &merged)) {
        return merged;
    }
    return rn_dims_operation(dims, RN_ATOM_FLOOR_DIV, dividend, rn_dim_int(divisor));
}

/* Takes whole multiples of the divisor out of every term, which leaves one canonical rest. */
static rn_dim floor_div_by_positive(rn_dims *dims, rn_dim dividend, int64_t divisor)
{
    rn_poly whole;
    rn_poly rest;
    rn_poly_set(&whole, rn_dim_int(0), 1);
    rn_poly_set(&rest, dividend, 1);

    for (int i = rest.count - 1; i >= 0; i--) {
        rn_term *term = &rest.terms[i];
        rn_term multiple = *term;
        multiple.coefficient = rn_floor_div(term->coefficient, divisor);
        rn_poly_add_term(&whole, &multiple);

        term->coefficient %= divisor;
        term->coefficient += term->coefficient < 0 ? divisor : 0;
        if (term->coefficient == 0) {
            rn_poly_remove_term(&rest, i);
        }
    }
    return rn_dim_add(dims, rn_dims_intern(dims, &whole), floor_div_reduced(dims, &rest, divisor));
}

static rn_dim negate(rn_dims *dims, rn_dim dim)
{
    return rn_dim_sub(dims, rn_dim_int(0), dim);
}

rn_dim rn_dim_floor_div(rn_dims *dims, rn_dim dividend, rn_dim divisor)
{
    if (rn_dim_is_int(divisor)) {
        if (divisor.constant == 0) {
            return division_by_zero(dims);
        }
        if (divisor.constant < 0) {
            return rn_dim_floor_div(dims, negate(dims, dividend), negate(dims, divisor));
        }
        if (rn_dim_is_int(dividend)) {
            return rn_dim_int(rn_floor_div(dividend.constant, divisor.constant));
        }
        return floor_div_by_positive(dims, dividend, divisor.constant);
    }

    rn_dim quotient;
    int64_t denominator = 1;
    if (rn_dim_divide(dims, dividend, divisor, &quotient, &denominator)) {
        return rn_dim_floor_div(dims, quotient, rn_dim_int(denominator));
    }
    return rn_dims_operation(dims, RN_ATOM_FLOOR_DIV, dividend, divisor);
}

rn_dim rn_dim_ceil_div(rn_dims *dims, rn_dim dividend, rn_dim divisor)
{
    if (!rn_dim_is_int(divisor) || divisor.constant <= 0) {
        return negate(dims, rn_dim_floor_div(dims, negate(dims, dividend), divisor));
    }
    if (rn_dim_is_int(dividend)) {
        return rn_dim_int(rn_ceil_div(dividend.constant, divisor.constant));
    }
    return rn_dim_floor_div(dims, rn_dim_affine(dims, dividend, 1, divisor.constant - 1), divisor);
}

rn_dim rn_dim_mod(rn_dims *dims, rn_dim dividend, rn_dim divisor)
{
    rn_dim quotient = rn_dim_floor_div(dims, dividend, divisor);
    return rn_dim_sub(dims, dividend, rn_dim_mul(dims, quotient, divisor));
}
