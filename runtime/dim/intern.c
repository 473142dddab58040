/* The store in which formulas live, each only once. */
#include "runtime/base/integer.h"
#include "runtime/dim/poly.h"

#include <stdlib.h>
#include <string.h>

rn_status rn_dims_create(rn_dims **dims)
{
    *dims = calloc(1, sizeof **dims);
    return *dims != NULL ? RN_OK : RN_FAIL_MEMORY();
}

void rn_dims_free(rn_dims *dims)
{
    if (dims != NULL) {
        rn_arena_release(&dims->arena);
        free(dims);
    }
}

void rn_dims_reset(rn_dims *dims)
{
    rn_arena_reset(&dims->arena);
    *dims = (rn_dims){.arena = dims->arena};
}

rn_status rn_dims_status(rn_dims *dims)
{
    rn_status failure = dims->failure;
    dims->failure = RN_OK;
    return failure == RN_OK ? RN_OK : RN_FAIL(failure, "%s", dims->failure_reason);
}

rn_dim rn_dims_fail(rn_dims *dims, rn_status status, const char *reason)
{
    if (dims->failure == RN_OK) {
        dims->failure = status;
        dims->failure_reason = reason;
    }
    return rn_dim_int(1);
}

rn_dim rn_dims_overflow(rn_dims *dims)
{
    return rn_dims_fail(dims, RN_LIMIT, "a size overflows 64 bits");
}

static rn_dim out_of_memory(rn_dims *dims)
{
    return rn_dims_fail(dims, RN_OUT_OF_MEMORY, "out of memory");
}

static void absorb(rn_dim_summary *whole, const rn_dim_summary *part)
{
    whole->depth = RN_MAX(whole->depth, part->depth);
    whole->weight += part->weight;
    whole->is_opaque |= part->is_opaque;
}

typedef struct {
    const rn_term *terms;
    int count;
} term_list;

static bool has_terms(const void *item, const void *key)
{
    const rn_dim_sum *sum = item;
    const term_list *list = key;
    return sum->count == list->count &&
           memcmp(sum->terms, list->terms, (size_t)list->count * sizeof(rn_term)) == 0;
}

static rn_dim intern_terms(rn_dims *dims, term_list list, int64_t constant)
{
    size_t size = (size_t)list.count * sizeof(rn_term);
    uint64_t hash = rn_hash(0, list.terms, size);

    rn_dim_sum *sum = rn_table_find(&dims->sums, hash, has_terms, &list);
    if (sum != NULL) {
        return (rn_dim){constant, sum};
    }

    rn_dim_summary summary = {.lowest = INT64_MIN, .highest = INT64_MAX};
    for (int i = 0; i < list.count; i++) {
        for (int j = 0; j < list.terms[i].degree; j++) {
            absorb(&summary, &list.terms[i].factors[j]->summary);
        }
    }
    if (summary.depth > RN_DIM_MAX_DEPTH || summary.weight > RN_DIM_MAX_WEIGHT) {
        return rn_dim_opaque_int(dims);
    }

    sum = rn_arena_allocate(&dims->arena, 1, sizeof *sum + size);
    if (sum == NULL || !rn_table_add(&dims->sums, &dims->arena, hash, sum)) {
        return out_of_memory(dims);
    }

    sum->summary = summary;
    sum->serial = dims->sums.count;
    sum->count = list.count;
    memcpy(sum->terms, list.terms, size);
    return (rn_dim){constant, sum};
}

rn_dim rn_dims_intern(rn_dims *dims, const rn_poly *poly)
{
    if (poly->overflowed) {
        return rn_dims_overflow(dims);
    }
    if (poly->too_large) {
        return rn_dim_opaque_int(dims);
    }

    term_list list = {poly->terms, poly->count};
    int64_t constant = 0;
    if (list.count > 0 && list.terms[list.count - 1].degree == 0) {
        constant = list.terms[--list.count].coefficient;
    }

    /* Coefficients get negated and divided, neither of which this one would survive. */
    for (int i = 0; i < list.count; i++) {
        if (list.terms[i].coefficient == INT64_MIN) {
            return rn_dims_overflow(dims);
        }
    }
    return list.count == 0 ? rn_dim_int(constant) : intern_terms(dims, list, constant);
}

static bool is_same_atom(const void *item, const void *key)
{
    const rn_atom *atom = item;
    const rn_atom *wanted = key;

    if (atom->kind != wanted->kind || atom->kind == RN_ATOM_OPAQUE) {
        return false;
    }
    if (atom->name != NULL && wanted->name != NULL) {
        return strcmp(atom->name, wanted->name) == 0;
    }
    return rn_dim_same(atom->left, wanted->left) && rn_dim_same(atom->right, wanted->right);
}

static rn_atom *add_atom(rn_dims *dims, const rn_atom *wanted, uint64_t hash)
{
    rn_atom *atom = rn_arena_copy(&dims->arena, wanted, 1, sizeof *atom);
    if (atom == NULL) {
        return NULL;
    }

    atom->owner = dims;
    atom->serial = dims->atom_count++;
    atom->summary.depth++;
    atom->summary.weight++;

    if (wanted->name != NULL) {
        atom->name = rn_arena_copy_string(&dims->arena, wanted->name);
        if (atom->name == NULL) {
            return NULL;
        }
    }
    return rn_table_add(&dims->atoms, &dims->arena, hash, atom) ? atom : NULL;
}

static rn_dim intern_atom(rn_dims *dims, const rn_atom *wanted, uint64_t hash)
{
    rn_atom *atom = rn_table_find(&dims->atoms, hash, is_same_atom, wanted);
    if (atom == NULL) {
        atom = add_atom(dims, wanted, hash);
    }
    if (atom == NULL) {
        return out_of_memory(dims);
    }

    rn_term term = {.coefficient = 1, .degree = 1, .factors = {atom}};
    return intern_terms(dims, (term_list){&term, 1}, 0);
}

rn_dim rn_dim_symbol(rn_dims *dims, const char *name)
{
    rn_atom symbol = {.kind = RN_ATOM_SYMBOL, .name = name, .summary.highest = RN_MAX_SYMBOL};
    return intern_atom(dims, &symbol, rn_hash_text(0, name));
}

static rn_dim opaque(rn_dims *dims, int64_t lowest)
{
    rn_atom atom = {
        .kind = RN_ATOM_OPAQUE,
        .summary = {.lowest = lowest, .highest = INT64_MAX, .is_opaque = true},
    };
    return intern_atom(dims, &atom, rn_hash(0, &dims->atom_count, sizeof dims->atom_count));
}

rn_dim rn_dim_opaque_size(rn_dims *dims)
{
    return opaque(dims, 0);
}

rn_dim rn_dim_opaque_int(rn_dims *dims)
{
    return opaque(dims, INT64_MIN);
}

rn_dim rn_dims_operation(rn_dims *dims, rn_atom_kind kind, rn_dim left, rn_dim right)
{
    rn_atom atom = {.kind = kind, .left = left, .right = right};
    rn_atom_bound(&atom);

    const rn_dim operands[] = {left, right};
    for (size_t i = 0; i < RN_COUNT_OF(operands); i++) {
        if (operands[i].sum != NULL) {
            absorb(&atom.summary, &operands[i].sum->summary);
        }
    }

    /* Where a pointer has 32 bits, an rn_dim has padding, which must not be hashed. */
    const uint64_t key[] = {(uint64_t)left.constant, (uintptr_t)left.sum, (uint64_t)right.constant,
                            (uintptr_t)right.sum};
    return intern_atom(dims, &atom, rn_hash(kind, key, sizeof key));
}
