/* Sorted polynomials under construction. */
#include "runtime/dim/poly.h"

#include <string.h>

/* Symbols come first, by name, so that formulas print alike however they were built. */
static int compare_atoms(const rn_atom *left, const rn_atom *right)
{
    if (left == right) {
        return 0;
    }
    if (left->name != NULL && right->name != NULL) {
        return strcmp(left->name, right->name);
    }
    if (left->name != NULL || right->name != NULL) {
        return left->name != NULL ? -1 : 1;
    }
    return left->serial < right->serial ? -1 : 1;
}

/* Graded lexicographic order, which multiplication preserves, as long division needs. */
static int compare_products(const rn_term *left, const rn_term *right)
{
    if (left->degree != right->degree) {
        return left->degree > right->degree ? -1 : 1;
    }

    for (int i = 0; i < left->degree; i++) {
        int order = compare_atoms(left->factors[i], right->factors[i]);
        if (order != 0) {
            return order;
        }
    }
    return 0;
}

void rn_poly_remove_term(rn_poly *poly, int index)
{
    poly->count--;
    memmove(&poly->terms[index], &poly->terms[index + 1],
            (size_t)(poly->count - index) * sizeof(rn_term));
}

void rn_poly_add_term(rn_poly *poly, const rn_term *term)
{
    if (term->coefficient == 0) {
        return;
    }

    int index = 0;
    while (index < poly->count && compare_products(&poly->terms[index], term) < 0) {
        index++;
    }

    rn_term *slot = poly->terms + index;
    if (index < poly->count && compare_products(slot, term) == 0) {
        poly->overflowed |=
            __builtin_add_overflow(slot->coefficient, term->coefficient, &slot->coefficient);
        if (slot->coefficient == 0) {
            rn_poly_remove_term(poly, index);
        }
    } else if (poly->count == RN_DIM_MAX_TERMS) {
        poly->too_large = true;
    } else {
        memmove(slot + 1, slot, (size_t)(poly->count - index) * sizeof(rn_term));
        *slot = *term;
        poly->count++;
    }
}

static void add_term_product(rn_poly *poly, const rn_term *left, const rn_term *right)
{
    rn_term product = {.degree = left->degree + right->degree};
    if (product.degree > RN_DIM_MAX_DEGREE) {
        poly->too_large = true;
        return;
    }

    poly->overflowed |=
        __builtin_mul_overflow(left->coefficient, right->coefficient, &product.coefficient);

    int i = 0;
    int j = 0;
    while (i + j < product.degree) {
        bool left_is_next =
            j == right->degree ||
            (i < left->degree && compare_atoms(left->factors[i], right->factors[j]) <= 0);
        rn_atom **next = &product.factors[i + j];
        *next = left_is_next ? left->factors[i++] : right->factors[j++];
    }
    rn_poly_add_term(poly, &product);
}

void rn_poly_add_product(rn_poly *poly, rn_dim dim, const rn_term *term)
{
    for (int i = 0; dim.sum != NULL && i < dim.sum->count; i++) {
        add_term_product(poly, &dim.sum->terms[i], term);
    }
    add_term_product(poly, &(rn_term){.coefficient = dim.constant}, term);
}

void rn_poly_add_scaled(rn_poly *poly, rn_dim dim, int64_t scale)
{
    rn_poly_add_product(poly, dim, &(rn_term){.coefficient = scale});
}

void rn_poly_set(rn_poly *poly, rn_dim dim, int64_t scale)
{
    poly->count = 0;
    poly->overflowed = false;
    poly->too_large = false;
    rn_poly_add_scaled(poly, dim, scale);
}

void rn_poly_scale(rn_poly *poly, int64_t scale)
{
    for (int i = 0; i < poly->count; i++) {
        int64_t *coefficient = &poly->terms[i].coefficient;
        poly->overflowed |= __builtin_mul_overflow(*coefficient, scale, coefficient);
    }
}

rn_atom *rn_term_atom(const rn_term *term)
{
    return term->degree == 1 && term->coefficient == 1 ? term->factors[0] : NULL;
}

rn_atom *rn_dim_atom(rn_dim dim)
{
    bool is_one_term = dim.sum != NULL && dim.sum->count == 1 && dim.constant == 0;
    return is_one_term ? rn_term_atom(&dim.sum->terms[0]) : NULL;
}
