/* The value of a formula, given those of its symbols. */
#include "runtime/dim/poly.h"

#include <string.h>

typedef struct {
    rn_dims dims; /* integer arithmetic stores nothing, so it only collects a failure */
    const char *const *names;
    const int64_t *values;
    size_t count;
    const char *missing; /* a symbol that had no value */
} evaluation;

static rn_dim value_of(evaluation *state, rn_dim dim);

rn_dim rn_dim_apply(rn_dims *dims, rn_atom_kind kind, rn_dim left, rn_dim right)
{
    switch (kind) {
    case RN_ATOM_FLOOR_DIV:
        return rn_dim_floor_div(dims, left, right);
    case RN_ATOM_MIN:
        return rn_dim_min(dims, left, right);
    case RN_ATOM_MAX:
        return rn_dim_max(dims, left, right);
    case RN_ATOM_ROUNDING:
        return rn_dim_rounding(dims, left, right);
    default:
        return rn_dim_broadcast_exactly(dims, left, right, &left)
                   ? left
                   : rn_dims_fail(dims, RN_BAD_INPUT, "two sizes cannot be broadcast together");
    }
}

static rn_dim value_of_symbol(evaluation *state, const char *name)
{
    for (size_t i = 0; i < state->count; i++) {
        if (strcmp(state->names[i], name) == 0) {
            return rn_dim_int(state->values[i]);
        }
    }

    state->missing = name;
    return rn_dim_int(1);
}

static rn_dim value_of_atom(evaluation *state, const rn_atom *atom)
{
    if (atom->kind == RN_ATOM_SYMBOL) {
        return value_of_symbol(state, atom->name);
    }

    rn_dim left = value_of(state, atom->left);
    rn_dim right = value_of(state, atom->right);
    return rn_dim_apply(&state->dims, atom->kind, left, right);
}

static rn_dim value_of(evaluation *state, rn_dim dim)
{
    rn_dim sum = rn_dim_int(dim.constant);

    for (int i = 0; dim.sum != NULL && i < dim.sum->count; i++) {
        const rn_term *term = &dim.sum->terms[i];

        rn_dim product = rn_dim_int(term->coefficient);
        for (int j = 0; j < term->degree; j++) {
            product = rn_dim_mul(&state->dims, product, value_of_atom(state, term->factors[j]));
        }
        sum = rn_dim_add(&state->dims, sum, product);
    }
    return sum;
}

rn_status rn_dim_evaluate(rn_dim dim, const char *const *names, const int64_t *values, size_t count,
                          int64_t *result)
{
    if (dim.sum != NULL && dim.sum->summary.is_opaque) {
        return RN_FAIL(RN_BAD_INPUT, "this size is known only during a run");
    }

    evaluation state = {.names = names, .values = values, .count = count};
    rn_dim value = value_of(&state, dim);

    if (state.missing != NULL) {
        return RN_FAIL(RN_BAD_INPUT, "the symbol \"%s\" has no value", state.missing);
    }
    *result = value.constant;
    return rn_dims_status(&state.dims);
}
