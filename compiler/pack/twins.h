/* Finding the nodes that would pack the same weights in the same way. */
#ifndef RN_PACK_TWINS_H
#define RN_PACK_TWINS_H

#include "runtime/base/table.h"
#include "runtime/graph/graph.h"

/* Set `arena` and zero the rest to make an empty one. */
typedef struct {
    rn_arena *arena;
    rn_table known;
} rn_twins;

/*
 * Adds a node whose operator has a packer. If an earlier node is its twin, `*tag` is replaced by
 * the tag of the first such node. The constants of all the nodes must still be there to be read.
 */
RN_MUST_CHECK rn_status rn_twins_add(rn_twins *twins, const rn_node *node, void **tag);

#endif
