/* Reading, inverting and comparing permutations. */
#include "compiler/analysis/permutation.h"

#include "ops/shared/params.h"

#include <string.h>

rn_permutation rn_permutation_of(const rn_node *transpose)
{
    rn_permutation permutation = {.rank = transpose->inputs[0]->fact.rank};
    for (int axis = 0; axis < permutation.rank; axis++) {
        int source = rn_transpose_source_axis(transpose->params, permutation.rank, axis);
        permutation.at[axis] = rn_axis(source, permutation.rank);
    }
    return permutation;
}

rn_permutation rn_permutation_swap_last(int rank)
{
    rn_permutation swap = {.rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        swap.at[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
    }
    return swap;
}

rn_permutation rn_permutation_channels_last(int rank)
{
    rn_permutation permutation = {.rank = rank};
    for (int axis = 1; axis < rank; axis++) {
        permutation.at[axis] = axis + 1 < rank ? axis + 1 : 1;
    }
    return permutation;
}

rn_permutation rn_permutation_inverse(const rn_permutation *permutation)
{
    rn_permutation inverse = {.rank = permutation->rank};
    for (int axis = 0; axis < permutation->rank; axis++) {
        inverse.at[permutation->at[axis]] = axis;
    }
    return inverse;
}

bool rn_permutation_same(const rn_permutation *one, const rn_permutation *other)
{
    return one->rank == other->rank &&
           memcmp(one->at, other->at, (size_t)one->rank * sizeof one->at[0]) == 0;
}

bool rn_permutation_is_free(const rn_permutation *permutation, const rn_fact *source)
{
    int last = -1;
    for (int axis = 0; axis < permutation->rank; axis++) {
        int from = permutation->at[axis];
        if (!rn_dim_is(source->shape[from], 1)) {
            if (from < last) {
                return false;
            }
            last = from;
        }
    }
    return true;
}
