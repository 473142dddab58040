/* Reductions of one sequence at a time, for what has no kernel. */
#ifndef RN_REDUCE_PLAIN_H
#define RN_REDUCE_PLAIN_H

#include "ops/reduce/reduce.h"

/* `length` elements of a tensor of a wide dtype, `stride` apart. */
typedef struct {
    const rn_tensor *tensor;
    size_t first;
    size_t length;
    size_t stride;
} rn_sequence;

/* The fold in double precision, not yet finished. The sequence may be empty. */
double rn_reduce_real(const rn_reduction *reduction, rn_sequence sequence);

/* The fold of two sequences, one after the other, from the folds of each. */
double rn_reduce_join(const rn_reduction *reduction, double first, double second);

/* Turns the folds of `count` sequences of `length` elements into results, in place. */
void rn_reduce_finish_reals(const rn_reduction *reduction, double *folds, size_t count,
                            size_t length);

/* Whether the reduction keeps to integers, so that rn_reduce_whole can do it exactly. */
bool rn_reduce_is_whole(const rn_reduction *reduction);

/* The finished result, which wraps. `dtype` is the one that the elements were widened from. */
uint64_t rn_reduce_whole(const rn_reduction *reduction, rn_sequence sequence, rn_dtype dtype);

#endif
