/* The prover, which holds the formulas and the assumptions that elements are worked out with. */
#include "compiler/analysis/element.h"

rn_prover rn_prover_open(rn_graph *graph)
{
    return (rn_prover){.graph_dims = graph->dims, .dims.arena.allocator = graph->arena->allocator};
}

rn_status rn_prover_close(rn_prover *prover)
{
    bool has_run_out = prover->dims.failure == RN_OUT_OF_MEMORY;
    rn_arena_release(&prover->dims.arena);
    return has_run_out ? RN_FAIL_MEMORY() : RN_OK;
}

rn_dim rn_prover_dim(rn_prover *prover, rn_dim dim)
{
    rn_dims *dims = &prover->dims;
    if (prover->symbol == NULL || rn_dim_is_int(dim)) {
        return rn_dim_import(dims, dim);
    }

    rn_dim raised = rn_dim_affine(dims, rn_dim_symbol(dims, prover->symbol), !prover->is_just_least,
                                  prover->least);
    return rn_dim_substitute(dims, dim, prover->symbol, raised);
}

void rn_prover_assume_not_empty(rn_prover *prover, rn_dim size)
{
    rn_dim_assume_size(rn_dim_affine(&prover->dims, rn_prover_dim(prover, size), 1, -1));
}

rn_index rn_prover_any_index(rn_prover *prover)
{
    rn_index index;
    for (int axis = 0; axis < RN_MAX_RANK; axis++) {
        index.at[axis] = rn_dim_opaque_size(&prover->dims);
    }
    return index;
}
