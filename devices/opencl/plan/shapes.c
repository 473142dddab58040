/* Tables for walks, and the sizes of teams. */
#include "devices/opencl/plan/shapes.h"

enum {
    WALKED_OPERANDS = 2,

    /* A team is no larger than leaves each member this many elements. */
    LEAST_SHARE = 4,

    /* Across columns, this many teams read neighbouring elements, which fill a line of the cache.
     */
    NEIGHBOURS = 32,
};

ocl_value *ocl_walk_table(ocl_plan *plan, rn_walk *walk, ocl_walk *description)
{
    rn_walk_merge(walk);
    *description = (ocl_walk){(int)rn_walk_count(walk), walk->rank};

    size_t count = (size_t)walk->rank * (1 + WALKED_OPERANDS);
    int *table = ocl_plan_allocate(plan, count, sizeof *table);
    int *entry = table;
    for (int axis = 0; table != NULL && axis < walk->rank; axis++) {
        *entry++ = (int)walk->shape[axis];
        for (int i = 0; i < WALKED_OPERANDS; i++) {
            *entry++ = (int)walk->strides[i][axis];
        }
    }
    return ocl_table(plan, RN_I32, table, count);
}

ocl_sequences ocl_sequences_in(const ocl_plan *plan, size_t outer, size_t length, size_t inner)
{
    size_t most = (size_t)ocl_group_size(plan) / RN_MIN(RN_MAX(inner, 1), NEIGHBOURS);
    size_t team_size = 1;
    while (2 * team_size <= most && 2 * team_size * LEAST_SHARE <= length) {
        team_size *= 2;
    }

    return (ocl_sequences){
        .count = (int)(outer * inner),
        .length = (int)length,
        .inner = (int)inner,
        .team_size = (int)team_size,
        .parts = 1,
        .part_length = (int)length,
    };
}

ocl_sequences ocl_sequences_of(const ocl_plan *plan, const rn_tensor *tensor, int first, int end)
{
    return ocl_sequences_in(plan, rn_tensor_extent(tensor, 0, first),
                            rn_tensor_extent(tensor, first, end),
                            rn_tensor_extent(tensor, end, tensor->rank));
}

size_t ocl_groups_for_teams(const ocl_plan *plan, ocl_sequences sequences)
{
    size_t teams = (size_t)sequences.count * (size_t)sequences.parts;
    return rn_size_pieces(teams, (size_t)(ocl_group_size(plan) / sequences.team_size));
}
