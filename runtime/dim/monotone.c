/* Taking apart formulas that only rise. */
#include "runtime/dim/monotone.h"

#include "runtime/base/integer.h"
#include "runtime/dim/poly.h"

bool rn_dim_split_max(rn_dims *dims, rn_dim dim, rn_dim *large, rn_dim *small)
{
    const rn_atom *atom = rn_dim_atom((rn_dim){.sum = dim.sum});
    if (atom == NULL) {
        return false;
    }

    if (atom->kind == RN_ATOM_MAX) {
        bool is_left_small = rn_dim_highest(atom->left) < rn_dim_highest(atom->right);
        *large = is_left_small ? atom->right : atom->left;
        *small = is_left_small ? atom->left : atom->right;
    } else if (atom->kind == RN_ATOM_FLOOR_DIV && rn_dim_is_int(atom->right) &&
               atom->right.constant > 0 && rn_dim_split_max(dims, atom->left, large, small)) {
        *large = rn_dim_floor_div(dims, *large, atom->right);
        *small = rn_dim_floor_div(dims, *small, atom->right);
    } else {
        return false;
    }

    *large = rn_dim_affine(dims, *large, 1, dim.constant);
    *small = rn_dim_affine(dims, *small, 1, dim.constant);
    return true;
}

bool rn_dim_never_falls(rn_dim dim)
{
    for (int i = 0; dim.sum != NULL && i < dim.sum->count; i++) {
        const rn_term *term = &dim.sum->terms[i];
        const rn_atom *atom = term->factors[0];
        bool rises = atom->kind == RN_ATOM_SYMBOL || atom->kind == RN_ATOM_MIN ||
                     atom->kind == RN_ATOM_MAX ||
                     (atom->kind == RN_ATOM_FLOOR_DIV && rn_dim_is_int(atom->right));

        if (!rises || term->degree != 1 || term->coefficient < 0 ||
            !rn_dim_never_falls(atom->left) || !rn_dim_never_falls(atom->right)) {
            return false;
        }
    }
    return true;
}

/* The least value of `*symbol` for which dim >= value. INT64_MIN is any, and INT64_MAX none. */
static bool find_threshold(rn_dim dim, int64_t value, const rn_atom **symbol, int64_t *threshold)
{
    if (rn_dim_is_int(dim)) {
        *threshold = dim.constant >= value ? INT64_MIN : INT64_MAX;
        return true;
    }

    const rn_term *term = &dim.sum->terms[0];
    if (dim.sum->count != 1 || term->degree != 1 || term->coefficient < 0 ||
        __builtin_sub_overflow(value, dim.constant, &value)) {
        return false;
    }
    value = rn_ceil_div(value, term->coefficient);

    const rn_atom *atom = term->factors[0];
    int64_t other = 0;
    switch (atom->kind) {
    case RN_ATOM_SYMBOL:
        *symbol = *symbol != NULL ? *symbol : atom;
        *threshold = value;
        return *symbol == atom;
    case RN_ATOM_FLOOR_DIV:
        return rn_dim_is_int(atom->right) && atom->right.constant > 0 &&
               !__builtin_mul_overflow(value, atom->right.constant, &value) &&
               find_threshold(atom->left, value, symbol, threshold);
    case RN_ATOM_MIN:
    case RN_ATOM_MAX:
        if (!find_threshold(atom->left, value, symbol, threshold) ||
            !find_threshold(atom->right, value, symbol, &other)) {
            return false;
        }
        *threshold =
            atom->kind == RN_ATOM_MIN ? RN_MAX(*threshold, other) : RN_MIN(*threshold, other);
        return true;
    default:
        return false;
    }
}

bool rn_dim_reaches(rn_dims *dims, rn_dim dim, int64_t value, rn_dim *indicator)
{
    const rn_atom *symbol = NULL;
    int64_t threshold = 0;
    if (!find_threshold(dim, value, &symbol, &threshold) || symbol == NULL) {
        return false;
    }

    rn_dim excess =
        rn_dim_affine(dims, rn_dim_symbol(dims, symbol->name), 1, 1 - RN_MAX(threshold, 0));
    *indicator = rn_dim_min(dims, rn_dim_max(dims, excess, rn_dim_int(0)), rn_dim_int(1));
    return true;
}
