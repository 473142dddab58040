/*
 * Symbolic dimensions: integer formulas over named sizes, such as `past + seq`.
 *
 * Formulas live in an rn_dims, which one thread uses at a time. Building one cannot fail on the
 * spot: an overflow, a division by zero or a lack of memory is remembered in the rn_dims, so a
 * chain of calls needs one check of rn_dims_status at its end.
 */
#ifndef RUNNEL_DIM_H
#define RUNNEL_DIM_H

#include "runnel/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct rn_dims rn_dims;

/* An integer or a formula, passed by value. Its members are not for callers. */
typedef struct rn_dim {
    int64_t constant;
    const struct rn_dim_sum *sum;
} rn_dim;

/* A question about formulas may hold for some sizes and not for others, or be too hard. */
typedef enum rn_answer {
    RN_NO = 0,
    RN_YES = 1,
    RN_UNKNOWN = 2,
} rn_answer;

/* Free it with rn_dims_free. */
RN_API RN_MUST_CHECK rn_status rn_dims_create(rn_dims **dims);

/* Frees every formula built in `dims`. NULL is allowed. */
RN_API void rn_dims_free(rn_dims *dims);

/* Reports the first failure since the last call, and forgets it. */
RN_API RN_MUST_CHECK rn_status rn_dims_status(rn_dims *dims);

RN_API rn_dim rn_dim_int(int64_t value);

/* The size called `name`, which proofs take to lie between 0 and 2^31 - 1. The name is copied. */
RN_API rn_dim rn_dim_symbol(rn_dims *dims, const char *name);

/* Rebuilds in `dims` a formula that lives elsewhere, such as one of a model's. */
RN_API rn_dim rn_dim_import(rn_dims *dims, rn_dim dim);

/* Operands must be integers or live in `dims`. */
RN_API rn_dim rn_dim_add(rn_dims *dims, rn_dim left, rn_dim right);
RN_API rn_dim rn_dim_sub(rn_dims *dims, rn_dim left, rn_dim right);
RN_API rn_dim rn_dim_mul(rn_dims *dims, rn_dim left, rn_dim right);
RN_API rn_dim rn_dim_floor_div(rn_dims *dims, rn_dim dividend, rn_dim divisor);
RN_API rn_dim rn_dim_ceil_div(rn_dims *dims, rn_dim dividend, rn_dim divisor);
RN_API rn_dim rn_dim_min(rn_dims *dims, rn_dim left, rn_dim right);
RN_API rn_dim rn_dim_max(rn_dims *dims, rn_dim left, rn_dim right);

/* What floor division leaves, so it has the divisor's sign. */
RN_API rn_dim rn_dim_mod(rn_dims *dims, rn_dim dividend, rn_dim divisor);

/*
 * Finds the formula and the smallest positive integer for which dividend / divisor is exactly
 * quotient / denominator: 13S / 4S is 13 over 4. Returns false when there is none, as for
 * (S + 1) / 4S. Dividing by zero returns false too, and is a failure of `dims`.
 */
RN_API bool rn_dim_divide(rn_dims *dims, rn_dim dividend, rn_dim divisor, rn_dim *quotient,
                          int64_t *denominator);

/* Puts `replacement` wherever the symbol called `name` stands in `dim`. */
RN_API rn_dim rn_dim_substitute(rn_dims *dims, rn_dim dim, const char *name, rn_dim replacement);

/* RN_YES and RN_NO hold for all sizes. */
RN_API rn_answer rn_dim_equal(rn_dims *dims, rn_dim left, rn_dim right);
RN_API rn_answer rn_dim_less_equal(rn_dims *dims, rn_dim left, rn_dim right);

/* The next three only read a formula, so any thread may call them on one of a model's. */

/* Whether `dim` is a plain integer, which is then stored in `value` unless that is NULL. */
RN_API bool rn_dim_get_int(rn_dim dim, int64_t *value);

/* The value of `dim` when the symbol names[i] is values[i]. Fails when it needs another symbol. */
RN_API RN_MUST_CHECK rn_status rn_dim_evaluate(rn_dim dim, const char *const *names,
                                               const int64_t *values, size_t count,
                                               int64_t *result);

/*
 * Writes the formula as snprintf would, and returns its whole length. `?` is a size that no formula
 * gives, such as one that depends on data.
 */
RN_API size_t rn_dim_print(rn_dim dim, char *buffer, size_t capacity);

#endif
