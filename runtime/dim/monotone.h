/* Taking apart formulas that only rise with their symbols, so that chains of them stay short. */
#ifndef RN_DIM_MONOTONE_H
#define RN_DIM_MONOTONE_H

#include "runtime/dim/dim.h"

/*
 * Whether `dim` is max(*large, *small), where `small` has the lower upper bound. It looks through
 * added constants, and through divisions by positive ones.
 */
bool rn_dim_split_max(rn_dims *dims, rn_dim dim, rn_dim *large, rn_dim *small);

/* Whether the form of `dim` shows that it never falls as a symbol rises. */
bool rn_dim_never_falls(rn_dim dim);

/* A formula that is 1 where dim >= value, and else 0. False unless `dim` rises with one symbol. */
bool rn_dim_reaches(rn_dims *dims, rn_dim dim, int64_t value, rn_dim *indicator);

#endif
