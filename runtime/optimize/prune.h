/* Removing nodes that are dead, constant, or the same as an earlier one. */
#ifndef RN_OPTIMIZE_PRUNE_H
#define RN_OPTIMIZE_PRUNE_H

#include "runtime/base/table.h"
#include "runtime/graph/graph.h"

/* Removes `node` if nothing uses its outputs, and so on back through its producers. */
void rn_prune_dead(rn_graph *graph, rn_node *node);

/* What folding may still do. A few bytes of a file could otherwise ask for any amount of either. */
typedef struct {
    size_t bytes; /* read and made */
    double flops;
} rn_fold_allowance;

rn_fold_allowance rn_fold_allowance_for(size_t stored_bytes);

/* Makes constants of a node's outputs if they can be had now. `ctx` is its fresh inference. */
RN_MUST_CHECK rn_status rn_prune_constant(rn_graph *graph, rn_node *node, rn_infer *ctx,
                                          rn_fold_allowance *allowance);

/* What one walk through a graph has passed. Set the arena's allocator and zero the rest. */
typedef struct {
    rn_arena arena;
    rn_table constants;
    rn_table nodes;
} rn_seen;

/* Removes `node` if one that was seen computes the same. Gives the hash that it looked up. */
RN_MUST_CHECK rn_status rn_prune_duplicate(rn_graph *graph, rn_node *node, rn_seen *seen,
                                           uint64_t *hash);

/* Offers `node` to the nodes after it, under the hash from rn_prune_duplicate. */
RN_MUST_CHECK rn_status rn_seen_add(rn_seen *seen, rn_node *node, uint64_t hash);

#endif
