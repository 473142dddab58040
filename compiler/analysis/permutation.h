/* The permutations behind Transposes. */
#ifndef RN_ANALYSIS_PERMUTATION_H
#define RN_ANALYSIS_PERMUTATION_H

#include "runtime/graph/graph.h"

/* Axis i of the result is axis at[i] of the source. */
typedef struct {
    int rank;
    int at[RN_MAX_RANK];
} rn_permutation;

/* That of a Transpose node whose input has a known rank. */
rn_permutation rn_permutation_of(const rn_node *transpose);

/* Has the last two of at least two axes change places. */
rn_permutation rn_permutation_swap_last(int rank);

/* Moves axis 1 to the end. */
rn_permutation rn_permutation_channels_last(int rank);

rn_permutation rn_permutation_inverse(const rn_permutation *permutation);
bool rn_permutation_same(const rn_permutation *one, const rn_permutation *other);

/* Whether it moves only axes of size 1 of `source`, and so no elements. */
bool rn_permutation_is_free(const rn_permutation *permutation, const rn_fact *source);

#endif
