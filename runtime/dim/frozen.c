/* The members of a formula. */
#include "runtime/dim/frozen.h"

#include "runtime/dim/poly.h"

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
