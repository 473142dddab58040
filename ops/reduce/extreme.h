/* Finding where the extremes of sequences are. A NaN is more extreme than any number. */
#ifndef RN_REDUCE_EXTREME_H
#define RN_REDUCE_EXTREME_H

#include "ops/shared/axis_split.h"

typedef struct {
    const rn_kernels *kernels;
    const rn_tensor *input; /* of a wide dtype */
    rn_axis_split split;    /* with a length of at least 1 */
    bool wants_max;
    bool wants_last; /* among equals */
} rn_extreme_search;

/* Fills `places` for the sequences of one tile. */
void rn_find_extremes(const rn_extreme_search *search, size_t first, size_t count, int64_t *places);

#endif
