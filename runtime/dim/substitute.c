/* Walks that put other formulas in place of a formula's symbols, or look for those. */
#include "runtime/base/integer.h"
#include "runtime/dim/poly.h"
#include "runtime/dim/signal.h"

#include <string.h>

enum {
    SHORTEST_TABLE = 16
};

/* A symbol that is not named here stays itself. */
typedef struct {
    rn_dims *dims;
    const char *name; /* may be NULL */
    rn_dim replacement;
    bool is_for_long_signals;
} substitution;

static rn_dim rebuild(substitution *walk, rn_dim dim);

static rn_dim rebuild_symbol(substitution *walk, const char *name)
{
    bool is_replaced = walk->name != NULL && strcmp(walk->name, name) == 0;
    return is_replaced ? walk->replacement : rn_dim_symbol(walk->dims, name);
}

static rn_dim rebuild_opaque(rn_dims *dims, rn_atom *atom)
{
    if (atom->owner != dims) {
        return atom->summary.lowest >= 0 ? rn_dim_opaque_size(dims) : rn_dim_opaque_int(dims);
    }

    rn_poly same = {.count = 1, .terms = {{.coefficient = 1, .degree = 1, .factors = {atom}}}};
    return rn_dims_intern(dims, &same);
}

bool rn_dim_is_at_most_when_long(rn_dims *dims, rn_dim left, rn_dim right)
{
    const int64_t long_signal = 1 << 24;
    rn_atom *length = rn_dim_atom(rn_dim_symbol(dims, dims->length_symbol));
    if (length == NULL) {
        return false;
    }

    /* A comparison stores nothing, so no other bound comes to rest on the raised one. */
    int64_t lowest = length->summary.lowest;
    length->summary.lowest = RN_MAX(lowest, long_signal);
    rn_answer answer = rn_dim_less_equal(dims, left, right);
    length->summary.lowest = lowest;
    return answer == RN_YES;
}

/* A table that is cut to the signal's length keeps its minimum: no signal may run past its end. */
static bool is_settled_when_long(rn_dims *dims, rn_atom_kind kind, rn_dim left, rn_dim right,
                                 rn_dim *result)
{
    bool is_left_less = rn_dim_is_at_most_when_long(dims, left, right);
    if (!is_left_less && !rn_dim_is_at_most_when_long(dims, right, left)) {
        return false;
    }

    *result = is_left_less == (kind == RN_ATOM_MIN) ? left : right;
    return kind == RN_ATOM_MAX || rn_dim_grows(dims, *result) ||
           rn_dim_highest(*result) < SHORTEST_TABLE;
}

static rn_dim rebuild_atom(substitution *walk, rn_atom *atom)
{
    rn_dims *dims = walk->dims;
    rn_dim left = rebuild(walk, atom->left);
    rn_dim right = rebuild(walk, atom->right);

    rn_dim settled;
    if (walk->is_for_long_signals && (atom->kind == RN_ATOM_MIN || atom->kind == RN_ATOM_MAX) &&
        is_settled_when_long(dims, atom->kind, left, right, &settled)) {
        return settled;
    }

    switch (atom->kind) {
    case RN_ATOM_SYMBOL:
        return rebuild_symbol(walk, atom->name);
    case RN_ATOM_OPAQUE:
        return rebuild_opaque(dims, atom);
    default:
        return rn_dim_apply(dims, atom->kind, left, right);
    }
}

static rn_dim rebuild(substitution *walk, rn_dim dim)
{
    rn_dim result = rn_dim_int(dim.constant);

    for (int i = 0; dim.sum != NULL && i < dim.sum->count; i++) {
        const rn_term *term = &dim.sum->terms[i];

        rn_dim product = rn_dim_int(term->coefficient);
        for (int j = 0; j < term->degree; j++) {
            product = rn_dim_mul(walk->dims, product, rebuild_atom(walk, term->factors[j]));
        }
        result = rn_dim_add(walk->dims, result, product);
    }
    return result;
}

rn_dim rn_dim_substitute(rn_dims *dims, rn_dim dim, const char *name, rn_dim replacement)
{
    substitution walk = {.dims = dims, .name = name, .replacement = replacement};
    return rebuild(&walk, dim);
}

rn_dim rn_dim_import(rn_dims *dims, rn_dim dim)
{
    substitution walk = {.dims = dims};
    return rebuild(&walk, dim);
}

rn_dim rn_dim_when_long(rn_dims *dims, rn_dim dim)
{
    substitution walk = {.dims = dims, .is_for_long_signals = true};
    return rebuild(&walk, dim);
}

bool rn_dim_is_opaque(rn_dim dim)
{
    return dim.sum != NULL && dim.sum->summary.is_opaque;
}

const char *rn_dim_symbol_name(rn_dim dim)
{
    const rn_atom *atom = rn_dim_atom(dim);
    return atom != NULL ? atom->name : NULL;
}

bool rn_dim_is_broadcast(rn_dim dim)
{
    const rn_atom *atom = rn_dim_atom(dim);
    return atom != NULL && atom->kind == RN_ATOM_BROADCAST;
}

bool rn_dim_mentions(rn_dim dim, const char *name)
{
    for (int i = 0; dim.sum != NULL && i < dim.sum->count; i++) {
        const rn_term *term = &dim.sum->terms[i];

        for (int j = 0; j < term->degree; j++) {
            const rn_atom *atom = term->factors[j];
            if ((atom->name != NULL && strcmp(atom->name, name) == 0) ||
                rn_dim_mentions(atom->left, name) || rn_dim_mentions(atom->right, name)) {
                return true;
            }
        }
    }
    return false;
}

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0) {
            return true;
        }
    }
    return false;
}

bool rn_dim_mentions_others(rn_dim dim, const char *const *names, size_t count)
{
    for (int i = 0; dim.sum != NULL && i < dim.sum->count; i++) {
        const rn_term *term = &dim.sum->terms[i];

        for (int j = 0; j < term->degree; j++) {
            const rn_atom *atom = term->factors[j];
            if ((atom->name != NULL && !is_among(atom->name, names, count)) ||
                rn_dim_mentions_others(atom->left, names, count) ||
                rn_dim_mentions_others(atom->right, names, count)) {
                return true;
            }
        }
    }
    return false;
}

bool rn_dim_grows(const rn_dims *dims, rn_dim dim)
{
    /* No stream divides its rate by enough to bring the one down to the other. */
    const int64_t endless = (int64_t)1 << 44;
    const int64_t past_any_table = (int64_t)1 << 23;

    int64_t value = 0;
    return dims->length_symbol != NULL && !rn_dim_is_int(dim) && !rn_dim_is_opaque(dim) &&
           rn_dim_evaluate(dim, &dims->length_symbol, &endless, 1, &value) == RN_OK &&
           value > past_any_table;
}
