/*
 * Keeping the formulas of a stream simple. There, one symbol is the length of a signal that is
 * usually long, and that is known at the end. So a formula may give way to a simpler one that is
 * the same for long signals, and a *requirement* records that the two must agree for the actual
 * one.
 *
 * All of this is off while the `length_symbol` of an rn_dims is NULL.
 */
#ifndef RN_DIM_SIGNAL_H
#define RN_DIM_SIGNAL_H

#include "runtime/dim/dim.h"

struct rn_requirement {
    rn_dim left;
    rn_dim right;
    const struct rn_node *node; /* whose inference made it, or NULL */
    rn_requirement *next;
};

/* Records that two formulas, neither of them opaque, were taken to be equal. */
void rn_dims_require(rn_dims *dims, rn_dim left, rn_dim right);

/* Whether a symbol that is none of these stands in `dim`. This needs no `length_symbol`. */
bool rn_dim_mentions_others(rn_dim dim, const char *const *names, size_t count);

/* Whether `dim` is a formula of the signal's length alone, and rises without a bound. */
bool rn_dim_grows(const rn_dims *dims, rn_dim dim);

/* Whether left <= right is proved for every long signal. This records nothing. */
bool rn_dim_is_at_most_when_long(rn_dims *dims, rn_dim left, rn_dim right);

/* `dim` without the minima and maxima that only matter to short signals. This records nothing. */
rn_dim rn_dim_when_long(rn_dims *dims, rn_dim dim);

/*
 * As rn_dim_less_equal. But where that cannot tell the sign of a size that grows, this takes the
 * signal to be long, with a requirement.
 */
rn_answer rn_dim_decide_less_equal(rn_dims *dims, rn_dim left, rn_dim right);

/* A formula that is 0 where `dim` is, and else 1. Only a stream needs one that is no integer. */
bool rn_dim_truth(rn_dims *dims, rn_dim dim, rn_dim *truth);

/* Gives `dim`, or near the limits of a formula its form for long signals, with a requirement. */
rn_dim rn_dim_keep_simple(rn_dims *dims, rn_dim dim);

#endif
