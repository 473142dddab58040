/*
 * How a formula is stored; private to this folder.
 *
 * A dim is a constant plus a sum of terms, a term is an integer times a product of atoms, and an
 * atom is what polynomials cannot express. Atoms and sums are interned, and factors and terms are
 * kept sorted, so that equal polynomials are the same pointer.
 */
#ifndef RN_DIM_POLY_H
#define RN_DIM_POLY_H

#include "runtime/dim/dim.h"

/* A formula past one of these limits becomes opaque, which costs proofs but refuses nothing. */
enum {
    RN_DIM_MAX_DEGREE = 8,
    RN_DIM_MAX_TERMS = 24,
    RN_DIM_MAX_DEPTH = 16,
    RN_DIM_MAX_WEIGHT = 1024,
};

typedef enum {
    RN_ATOM_SYMBOL,
    RN_ATOM_OPAQUE,
    RN_ATOM_FLOOR_DIV,
    RN_ATOM_MIN,
    RN_ATOM_MAX,
    RN_ATOM_BROADCAST,
    RN_ATOM_ROUNDING, /* what float32 adds to a size times a fraction; see scaling.c */
} rn_atom_kind;

/* What is known of a whole atom or sum without walking it. */
typedef struct {
    int64_t lowest;
    int64_t highest;
    int depth;
    int weight; /* how many atoms a walk would visit */
    bool is_opaque;
} rn_dim_summary;

typedef struct {
    rn_atom_kind kind;
    const char *name; /* a symbol's */
    rn_dim left;      /* an operation's */
    rn_dim right;

    const rn_dims *owner;
    size_t serial;
    rn_dim_summary summary;
} rn_atom;

/* Factors past the degree are NULL. */
typedef struct {
    int64_t coefficient;
    int64_t degree;
    rn_atom *factors[RN_DIM_MAX_DEGREE];
} rn_term;

typedef struct rn_dim_sum {
    rn_dim_summary summary;
    size_t serial;
    int count;
    rn_term terms[];
} rn_dim_sum;

/* A polynomial being worked on: highest degree first, and its constant as a term of degree 0. */
typedef struct {
    int count;
    bool overflowed;
    bool too_large;
    rn_term terms[RN_DIM_MAX_TERMS];
} rn_poly;

/* Sets `poly` to dim * scale. */
void rn_poly_set(rn_poly *poly, rn_dim dim, int64_t scale);

void rn_poly_add_term(rn_poly *poly, const rn_term *term);

/* Adds dim * scale, or dim * term. */
void rn_poly_add_scaled(rn_poly *poly, rn_dim dim, int64_t scale);
void rn_poly_add_product(rn_poly *poly, rn_dim dim, const rn_term *term);

/* `scale` is not 0. */
void rn_poly_scale(rn_poly *poly, int64_t scale);

void rn_poly_remove_term(rn_poly *poly, int index);

static inline bool rn_poly_is_exact(const rn_poly *poly)
{
    return !poly->overflowed && !poly->too_large;
}

/* The atom that `dim` or `term` is, when it is no more than that; else NULL. */
rn_atom *rn_dim_atom(rn_dim dim);
rn_atom *rn_term_atom(const rn_term *term);

/* The interned dim for a polynomial, or for an operation that could not be simplified. */
rn_dim rn_dims_intern(rn_dims *dims, const rn_poly *poly);
rn_dim rn_dims_operation(rn_dims *dims, rn_atom_kind kind, rn_dim left, rn_dim right);

/* Records a failure, and returns a harmless stand-in for the result. */
rn_dim rn_dims_fail(rn_dims *dims, rn_status status, const char *reason);
rn_dim rn_dims_overflow(rn_dims *dims);

/* rn_dim_broadcast for any values of the symbols, with no requirement. */
bool rn_dim_broadcast_exactly(rn_dims *dims, rn_dim left, rn_dim right, rn_dim *result);

rn_dim rn_dim_rounding(rn_dims *dims, rn_dim size, rn_dim fraction);

/* Computes an atom's operation on other operands. `kind` is neither a symbol nor opaque. */
rn_dim rn_dim_apply(rn_dims *dims, rn_atom_kind kind, rn_dim left, rn_dim right);

/* Bounds an operation from its operands. */
void rn_atom_bound(rn_atom *atom);

#endif
