/* Sums, products, minima, maxima and broadcasts of dims. */
#include "runtime/base/integer.h"
#include "runtime/dim/poly.h"

static rn_dim add_scaled(rn_dims *dims, rn_dim left, rn_dim right, int64_t scale)
{
    rn_poly sum;
    rn_poly_set(&sum, left, 1);
    rn_poly_add_scaled(&sum, right, scale);
    return rn_dims_intern(dims, &sum);
}

rn_dim rn_dim_add(rn_dims *dims, rn_dim left, rn_dim right)
{
    if (!rn_dim_is_int(right)) {
        return add_scaled(dims, left, right, 1);
    }
    return __builtin_add_overflow(left.constant, right.constant, &left.constant)
               ? rn_dims_overflow(dims)
               : left;
}

rn_dim rn_dim_sub(rn_dims *dims, rn_dim left, rn_dim right)
{
    if (!rn_dim_is_int(right)) {
        return add_scaled(dims, left, right, -1);
    }
    return __builtin_sub_overflow(left.constant, right.constant, &left.constant)
               ? rn_dims_overflow(dims)
               : left;
}

rn_dim rn_dim_mul(rn_dims *dims, rn_dim left, rn_dim right)
{
    if (rn_dim_is_int(left) && rn_dim_is_int(right)) {
        return __builtin_mul_overflow(left.constant, right.constant, &left.constant)
                   ? rn_dims_overflow(dims)
                   : left;
    }

    rn_poly product;
    rn_poly_set(&product, left, right.constant);
    for (int i = 0; right.sum != NULL && i < right.sum->count; i++) {
        rn_poly_add_product(&product, left, &right.sum->terms[i]);
    }
    return rn_dims_intern(dims, &product);
}

rn_dim rn_dim_affine(rn_dims *dims, rn_dim dim, int64_t scale, int64_t offset)
{
    return rn_dim_add(dims, rn_dim_mul(dims, dim, rn_dim_int(scale)), rn_dim_int(offset));
}

rn_dim rn_dim_product(rn_dims *dims, const rn_dim *factors, int64_t count)
{
    rn_dim product = rn_dim_int(1);
    for (int64_t i = 0; i < count; i++) {
        product = rn_dim_mul(dims, product, factors[i]);
    }
    return product;
}

/* Puts the operands of a commutative operation in one order: formulas first, then integers. */
static rn_dim commutative_operation(rn_dims *dims, rn_atom_kind kind, rn_dim left, rn_dim right)
{
    bool in_order = rn_dim_is_int(right);
    if (!rn_dim_is_int(left) && !rn_dim_is_int(right)) {
        size_t left_serial = left.sum->terms[0].factors[0]->serial;
        size_t right_serial = right.sum->terms[0].factors[0]->serial;
        bool tie = left_serial == right_serial;
        in_order = tie ? left.sum->serial < right.sum->serial : left_serial < right_serial;
    }
    return rn_dims_operation(dims, kind, in_order ? left : right, in_order ? right : left);
}

/* max(max(x, 0) - 1, 0) is max(x - 1, 0), so that a chain of crops has only one maximum. */
static rn_dim extreme(rn_dims *dims, rn_atom_kind kind, rn_dim left, rn_dim right)
{
    rn_dim formula = rn_dim_is_int(left) ? right : left;
    rn_dim bound = rn_dim_is_int(left) ? left : right;
    const rn_atom *inner = rn_dim_atom((rn_dim){.sum = formula.sum});

    int64_t constant = 0;
    int64_t inner_bound = 0;
    if (!rn_dim_is_int(bound) || inner == NULL || inner->kind != kind ||
        !rn_dim_is_int(inner->right) ||
        __builtin_add_overflow(inner->left.constant, formula.constant, &constant) ||
        __builtin_add_overflow(inner->right.constant, formula.constant, &inner_bound)) {
        return commutative_operation(dims, kind, left, right);
    }

    bound.constant = kind == RN_ATOM_MIN ? RN_MIN(bound.constant, inner_bound)
                                         : RN_MAX(bound.constant, inner_bound);
    return commutative_operation(dims, kind, (rn_dim){constant, inner->left.sum}, bound);
}

rn_dim rn_dim_min(rn_dims *dims, rn_dim left, rn_dim right)
{
    if (rn_dim_less_equal(dims, left, right) == RN_YES) {
        return left;
    }
    if (rn_dim_less_equal(dims, right, left) == RN_YES) {
        return right;
    }
    return extreme(dims, RN_ATOM_MIN, left, right);
}

rn_dim rn_dim_max(rn_dims *dims, rn_dim left, rn_dim right)
{
    if (rn_dim_less_equal(dims, right, left) == RN_YES) {
        return left;
    }
    if (rn_dim_less_equal(dims, left, right) == RN_YES) {
        return right;
    }
    return extreme(dims, RN_ATOM_MAX, left, right);
}

/* Whether `raised` is max(dim, 1), perhaps with a constant taken out. */
static bool is_raised_to_one(rn_dims *dims, rn_dim raised, rn_dim dim)
{
    rn_dim shift = rn_dim_int(raised.constant);
    const rn_atom *larger = rn_dim_atom(rn_dim_sub(dims, raised, shift));
    return larger != NULL && larger->kind == RN_ATOM_MAX &&
           rn_dim_is(rn_dim_add(dims, larger->right, shift), 1) &&
           rn_dim_same(rn_dim_add(dims, larger->left, shift), dim);
}

/* Whether broadcasting `part` against `whole` gives `whole`, if it works at all. */
static bool absorbs(rn_dims *dims, rn_dim whole, rn_dim part)
{
    if (rn_dim_same(whole, part) || rn_dim_is(part, 1)) {
        return true;
    }

    /* A table cut to length, min(seq, 512), is 1 only when seq is. */
    const rn_atom *cut = rn_dim_atom(part);
    if (cut != NULL && cut->kind == RN_ATOM_MIN && rn_dim_same(cut->left, whole) &&
        rn_dim_lowest(cut->right) > 1) {
        return true;
    }

    /* A length worked out as trunc((n - 1) / 2) + 1 is 1 where it should be 0. */
    if (is_raised_to_one(dims, part, whole)) {
        return true;
    }

    const rn_atom *joined = rn_dim_atom(whole);
    return joined != NULL && joined->kind == RN_ATOM_BROADCAST &&
           (absorbs(dims, joined->left, part) || absorbs(dims, joined->right, part));
}

bool rn_dim_broadcast_exactly(rn_dims *dims, rn_dim left, rn_dim right, rn_dim *result)
{
    if (absorbs(dims, left, right) || absorbs(dims, right, left)) {
        *result = absorbs(dims, left, right) ? left : right;
        return true;
    }

    bool left_stays = rn_dim_equal(dims, left, rn_dim_int(1)) == RN_NO;
    bool right_stays = rn_dim_equal(dims, right, rn_dim_int(1)) == RN_NO;
    if (left_stays && right_stays) {
        *result = rn_dim_is_int(right) ? right : left;
        return rn_dim_equal(dims, left, right) != RN_NO;
    }

    if (left_stays || right_stays) {
        *result = left_stays ? left : right;
    } else {
        *result = commutative_operation(dims, RN_ATOM_BROADCAST, left, right);
    }
    return true;
}
