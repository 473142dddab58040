/* Bounds on formulas, and the comparisons that they prove. */
#include "runtime/base/integer.h"
#include "runtime/dim/poly.h"
#include "runtime/dim/scaling.h"

/* How many nested case splits one proof may make. */
enum {
    PROOF_DEPTH = 6
};

/* An end at INT64_MIN or INT64_MAX is no end at all. */
typedef struct {
    int64_t lowest;
    int64_t highest;
} interval;

static bool is_infinite(int64_t end)
{
    return end == INT64_MIN || end == INT64_MAX;
}

static int64_t multiply_ends(int64_t left, int64_t right)
{
    if (left == 0 || right == 0) {
        return 0;
    }

    int64_t product = 0;
    if (is_infinite(left) || is_infinite(right) || __builtin_mul_overflow(left, right, &product)) {
        return (left < 0) == (right < 0) ? INT64_MAX : INT64_MIN;
    }
    return product;
}

static interval multiply(interval left, interval right)
{
    const int64_t corners[] = {
        multiply_ends(left.lowest, right.lowest),
        multiply_ends(left.lowest, right.highest),
        multiply_ends(left.highest, right.lowest),
        multiply_ends(left.highest, right.highest),
    };

    interval product = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < RN_COUNT_OF(corners); i++) {
        product.lowest = RN_MIN(product.lowest, corners[i]);
        product.highest = RN_MAX(product.highest, corners[i]);
    }
    return product;
}

static int64_t add_lowest(int64_t left, int64_t right)
{
    int64_t sum = 0;
    bool unbounded = left == INT64_MIN || right == INT64_MIN;
    return unbounded || __builtin_add_overflow(left, right, &sum) ? INT64_MIN : sum;
}

/* Takes each term at its own worst, as if the terms had nothing to do with each other. */
static int64_t lowest_by_terms(const rn_poly *poly)
{
    int64_t lowest = 0;
    for (int i = 0; i < poly->count; i++) {
        const rn_term *term = &poly->terms[i];

        interval range = {term->coefficient, term->coefficient};
        for (int j = 0; j < term->degree; j++) {
            const rn_dim_summary *factor = &term->factors[j]->summary;
            range = multiply(range, (interval){factor->lowest, factor->highest});
        }
        lowest = add_lowest(lowest, range.lowest);
    }
    return lowest;
}

static int64_t lowest_of(const rn_poly *poly, int depth);

/* The bound when term `index` has its atom replaced by dividend / divisor. */
static int64_t lowest_replacing(const rn_poly *poly, int index, rn_dim dividend, int64_t divisor,
                                int depth)
{
    rn_poly replaced = *poly;
    rn_poly_remove_term(&replaced, index);
    rn_poly_scale(&replaced, divisor);
    rn_poly_add_scaled(&replaced, dividend, poly->terms[index].coefficient);

    int64_t lowest = lowest_of(&replaced, depth - 1);
    return lowest == INT64_MIN ? INT64_MIN : rn_ceil_div(lowest, divisor);
}

/* Opens up the atom of term `index`, so that what is inside can cancel against the other terms. */
static int64_t lowest_by_cases(const rn_poly *poly, int index, int depth)
{
    const rn_atom *atom = poly->terms[index].factors[0];
    bool is_added = poly->terms[index].coefficient > 0;

    if (atom->kind == RN_ATOM_FLOOR_DIV) {
        /* Rounding down loses between 0 and divisor - 1 from the dividend. */
        rn_dim dividend = atom->left;
        dividend.constant -= is_added ? atom->right.constant - 1 : 0;
        return lowest_replacing(poly, index, dividend, atom->right.constant, depth);
    }

    int64_t with_left = lowest_replacing(poly, index, atom->left, 1, depth);
    int64_t with_right = lowest_replacing(poly, index, atom->right, 1, depth);
    bool takes_the_larger = atom->kind == (is_added ? RN_ATOM_MAX : RN_ATOM_MIN);
    return takes_the_larger ? RN_MAX(with_left, with_right) : RN_MIN(with_left, with_right);
}

static bool can_be_opened(const rn_term *term)
{
    if (term->degree != 1) {
        return false;
    }

    const rn_atom *atom = term->factors[0];
    if (atom->kind == RN_ATOM_FLOOR_DIV) {
        return rn_dim_is_int(atom->right);
    }
    return atom->kind == RN_ATOM_MIN || atom->kind == RN_ATOM_MAX ||
           atom->kind == RN_ATOM_BROADCAST;
}

static int64_t lowest_of(const rn_poly *poly, int depth)
{
    if (!rn_poly_is_exact(poly)) {
        return INT64_MIN;
    }

    /* Later atoms may hold earlier ones, so the last is opened first. */
    int64_t lowest = lowest_by_terms(poly);
    for (int i = poly->count - 1; i >= 0 && depth > 0; i--) {
        if (can_be_opened(&poly->terms[i])) {
            int64_t by_cases = lowest_by_cases(poly, i, depth);
            return RN_MAX(lowest, by_cases);
        }
    }
    return lowest;
}

static int64_t lowest_difference(rn_dim left, rn_dim right)
{
    rn_poly difference;
    rn_poly_set(&difference, left, 1);
    rn_poly_add_scaled(&difference, right, -1);
    return lowest_of(&difference, PROOF_DEPTH);
}

int64_t rn_dim_lowest(rn_dim dim)
{
    if (rn_dim_is_int(dim)) {
        return dim.constant;
    }

    int64_t proved = lowest_difference(dim, rn_dim_int(0));
    int64_t assumed = add_lowest(dim.sum->summary.lowest, dim.constant);
    return RN_MAX(proved, assumed);
}

int64_t rn_dim_highest(rn_dim dim)
{
    if (rn_dim_is_int(dim)) {
        return dim.constant;
    }

    int64_t negated = lowest_difference(rn_dim_int(0), dim);
    return negated == INT64_MIN ? INT64_MAX : -negated;
}

void rn_dim_assume_size(rn_dim dim)
{
    if (rn_dim_is_int(dim) || dim.constant == INT64_MIN) {
        return;
    }

    rn_dim_summary *summary = &((rn_dim_sum *)dim.sum)->summary;
    summary->lowest = RN_MAX(summary->lowest, -dim.constant);

    rn_atom *atom = rn_dim_atom((rn_dim){.sum = dim.sum});
    if (atom != NULL) {
        atom->summary.lowest = RN_MAX(atom->summary.lowest, summary->lowest);
    }
}

static interval quotient_range(interval dividend, interval divisor)
{
    if (divisor.lowest > 0 && divisor.lowest == divisor.highest) {
        int64_t by = divisor.lowest;
        return (interval){
            is_infinite(dividend.lowest) ? INT64_MIN : rn_floor_div(dividend.lowest, by),
            is_infinite(dividend.highest) ? INT64_MAX : rn_floor_div(dividend.highest, by),
        };
    }
    if (dividend.lowest >= 0 && divisor.lowest >= 0) {
        return (interval){0, dividend.highest};
    }
    return (interval){INT64_MIN, INT64_MAX};
}

/* Up to the last drifting size, the float32 is off by no more than half the scale. */
static int64_t most_rounding(int64_t fraction)
{
    return fraction / RN_FRACTION_BASE / (fraction % RN_FRACTION_BASE) / 2 + 2;
}

void rn_atom_bound(rn_atom *atom)
{
    interval left = {rn_dim_lowest(atom->left), rn_dim_highest(atom->left)};
    interval right = {rn_dim_lowest(atom->right), rn_dim_highest(atom->right)};
    interval range = {RN_MIN(left.lowest, right.lowest), RN_MAX(left.highest, right.highest)};

    if (atom->kind == RN_ATOM_FLOOR_DIV) {
        range = quotient_range(left, right);
    } else if (atom->kind == RN_ATOM_MIN) {
        range.highest = RN_MIN(left.highest, right.highest);
    } else if (atom->kind == RN_ATOM_MAX) {
        range.lowest = RN_MAX(left.lowest, right.lowest);
    } else if (atom->kind == RN_ATOM_ROUNDING) {
        range.highest = most_rounding(atom->right.constant);
        range.lowest = -range.highest;
    }

    atom->summary.lowest = range.lowest;
    atom->summary.highest = range.highest;
}

/* A bound on left - right that also uses what is known of each side alone. */
static int64_t lowest_gap(rn_dim left, rn_dim right)
{
    int64_t highest = rn_dim_highest(right);
    int64_t apart = is_infinite(highest) ? INT64_MIN : add_lowest(rn_dim_lowest(left), -highest);
    int64_t together = lowest_difference(left, right);
    return RN_MAX(apart, together);
}

rn_answer rn_dim_less_equal(rn_dims *dims, rn_dim left, rn_dim right)
{
    (void)dims;
    if (left.sum == right.sum) {
        return left.constant <= right.constant ? RN_YES : RN_NO;
    }

    /* Slices that run to the end compare sizes with these, which any 64-bit value lies between. */
    if (rn_dim_is(right, INT64_MAX) || rn_dim_is(left, INT64_MIN) || lowest_gap(right, left) >= 0) {
        return RN_YES;
    }
    return lowest_gap(left, right) > 0 ? RN_NO : RN_UNKNOWN;
}

rn_answer rn_dim_equal(rn_dims *dims, rn_dim left, rn_dim right)
{
    if (left.sum == right.sum) {
        return left.constant == right.constant ? RN_YES : RN_NO;
    }

    rn_answer at_most = rn_dim_less_equal(dims, left, right);
    rn_answer at_least = rn_dim_less_equal(dims, right, left);
    if (at_most == RN_NO || at_least == RN_NO) {
        return RN_NO;
    }
    return at_most == RN_YES && at_least == RN_YES ? RN_YES : RN_UNKNOWN;
}
