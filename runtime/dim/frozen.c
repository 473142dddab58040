/* The members of a formula. */
#include "runtime/dim/frozen.h"

#include "runtime/dim/poly.h"
#include "runtime/dim/signal.h"

static void list_summary(rn_members *members, const void *object)
{
    const rn_dim_summary *summary = object;
    RN_LIST_NUMBER(members, summary, lowest);
    RN_LIST_NUMBER(members, summary, highest);
    RN_LIST_NUMBER(members, summary, depth);
    RN_LIST_NUMBER(members, summary, weight);
    RN_LIST_NUMBER(members, summary, is_opaque);
}

static const rn_type summary_type = RN_STRUCT_TYPE(rn_dim_summary, list_summary);

static void list_atom(rn_members *members, const void *object)
{
    const rn_atom *atom = object;
    RN_LIST_NUMBER(members, atom, kind);
    RN_LIST_TEXT(members, atom, name);
    RN_LIST_MEMBER(members, atom, left, &rn_dim_type);
    RN_LIST_MEMBER(members, atom, right, &rn_dim_type);
    RN_LIST_NOT(atom, owner);
    RN_LIST_NUMBER(members, atom, serial);
    RN_LIST_MEMBER(members, atom, summary, &summary_type);
}

static const rn_type atom_type = RN_STRUCT_TYPE(rn_atom, list_atom);
static const rn_type factor_type = RN_POINTER_TYPE(rn_atom *, &atom_type);

static void list_term(rn_members *members, const void *object)
{
    const rn_term *term = object;
    RN_LIST_NUMBER(members, term, coefficient);
    RN_LIST_NUMBER(members, term, degree);
    RN_LIST_ARRAY(members, term, factors, &factor_type, term->degree);
}

static const rn_type term_type = RN_STRUCT_TYPE(rn_term, list_term);

static void list_sum(rn_members *members, const void *object)
{
    const rn_dim_sum *sum = object;
    RN_LIST_MEMBER(members, sum, summary, &summary_type);
    RN_LIST_NOT(sum, serial);
    RN_LIST_NUMBER(members, sum, count);
    RN_LIST_ARRAY(members, sum, terms, &term_type, sum->count);
}

static const rn_type sum_type = RN_STRUCT_TYPE(rn_dim_sum, list_sum);

static void list_dim(rn_members *members, const void *object)
{
    const rn_dim *dim = object;
    RN_LIST_NUMBER(members, dim, constant);
    RN_LIST_POINTER(members, dim, sum, &sum_type, 1);
}

const rn_type rn_dim_type = RN_STRUCT_TYPE(rn_dim, list_dim);

static const rn_type requirement_type;

static void list_requirement(rn_members *members, const void *object)
{
    const rn_requirement *requirement = object;
    RN_LIST_MEMBER(members, requirement, left, &rn_dim_type);
    RN_LIST_MEMBER(members, requirement, right, &rn_dim_type);
    RN_LIST_NOT(requirement, node);
    RN_LIST_POINTER(members, requirement, next, &requirement_type, 1);
}

static const rn_type requirement_type = RN_STRUCT_TYPE(rn_requirement, list_requirement);

static void list_dims(rn_members *members, const void *object)
{
    const rn_dims *dims = object;
    RN_LIST_NOT(dims, arena);
    RN_LIST_NOT(dims, atoms);
    RN_LIST_NOT(dims, sums);
    RN_LIST_NOT(dims, atom_count);
    RN_LIST_NOT(dims, length_symbol);
    RN_LIST_POINTER(members, dims, requirements, &requirement_type, 1);
    RN_LIST_NOT(dims, failure);
    RN_LIST_NOT(dims, failure_reason);
}

const rn_type rn_dims_type = RN_STRUCT_TYPE(rn_dims, list_dims);
