/* Formulas of a signal's length: simplifying them, and recording what that takes for granted. */
#include "runtime/dim/signal.h"

#include "runtime/dim/poly.h"

/* These leave room for what one more operator makes of a size. */
enum {
    SIMPLE_DEPTH = RN_DIM_MAX_DEPTH - 6,
    SIMPLE_WEIGHT = RN_DIM_MAX_WEIGHT / 16,
};

void rn_dims_require(rn_dims *dims, rn_dim left, rn_dim right)
{
    if (rn_dim_same(left, right)) {
        return;
    }
    for (const rn_requirement *known = dims->requirements; known != NULL; known = known->next) {
        if (rn_dim_same(known->left, left) && rn_dim_same(known->right, right)) {
            return;
        }
    }

    rn_requirement requirement = {left, right, .next = dims->requirements};
    rn_requirement *added = rn_arena_copy(&dims->arena, &requirement, 1, sizeof requirement);
    if (added == NULL) {
        rn_dims_fail(dims, RN_OUT_OF_MEMORY, "out of memory");
        return;
    }
    dims->requirements = added;
}

/* Whether `other` is no more than the signal's first frame, which is repeated all along `size`. */
static bool is_repeated_along(const rn_dims *dims, rn_dim other, rn_dim size)
{
    return !rn_dim_is_int(other) && !rn_dim_is_opaque(other) && rn_dim_highest(other) == 1 &&
           rn_dim_grows(dims, size);
}

bool rn_dim_broadcast(rn_dims *dims, rn_dim left, rn_dim right, rn_dim *result)
{
    if (dims->length_symbol == NULL || rn_dim_same(left, right)) {
        return rn_dim_broadcast_exactly(dims, left, right, result);
    }

    if (rn_dim_grows(dims, left) && rn_dim_grows(dims, right) &&
        rn_dim_equal(dims, left, right) != RN_NO) {
        bool is_right_simpler = right.sum->summary.weight < left.sum->summary.weight;
        *result = is_right_simpler ? right : left;
        rn_dims_require(dims, *result, is_right_simpler ? left : right);
        return true;
    }

    bool fits = rn_dim_broadcast_exactly(dims, left, right, result);
    bool keeps_left = is_repeated_along(dims, right, left);
    if (fits && !rn_dim_is_opaque(*result) &&
        (keeps_left || is_repeated_along(dims, left, right))) {
        rn_dims_require(dims, keeps_left ? left : right, *result);
        *result = keeps_left ? left : right;
    }
    return fits;
}

rn_answer rn_dim_decide_less_equal(rn_dims *dims, rn_dim left, rn_dim right)
{
    rn_answer answer = rn_dim_less_equal(dims, left, right);
    bool is_right_size = rn_dim_is(left, 0);
    rn_dim size = is_right_size ? right : left;
    if (answer != RN_UNKNOWN || !(is_right_size || rn_dim_is(right, 0)) ||
        !rn_dim_grows(dims, size)) {
        return answer;
    }

    rn_dim least = rn_dim_int(is_right_size ? 0 : 1);
    rn_dims_require(dims, rn_dim_min(dims, size, least), least);
    return is_right_size ? RN_YES : RN_NO;
}

bool rn_dim_truth(rn_dims *dims, rn_dim dim, rn_dim *truth)
{
    rn_answer is_zero = rn_dim_equal(dims, dim, rn_dim_int(0));
    if (is_zero != RN_UNKNOWN || dims->length_symbol == NULL || rn_dim_is_opaque(dim)) {
        *truth = rn_dim_int(is_zero == RN_NO);
        return is_zero != RN_UNKNOWN;
    }

    rn_dim magnitude = rn_dim_max(dims, dim, rn_dim_affine(dims, dim, -1, 0));
    *truth = rn_dim_min(dims, magnitude, rn_dim_int(1));
    return true;
}

rn_dim rn_dim_keep_simple(rn_dims *dims, rn_dim dim)
{
    if (dims->length_symbol == NULL || rn_dim_is_int(dim) || rn_dim_is_opaque(dim) ||
        (dim.sum->summary.depth <= SIMPLE_DEPTH && dim.sum->summary.weight <= SIMPLE_WEIGHT)) {
        return dim;
    }

    rn_dim simple = rn_dim_when_long(dims, dim);
    if (!rn_dim_grows(dims, simple)) {
        return dim;
    }
    rn_dims_require(dims, simple, dim);
    return simple;
}
