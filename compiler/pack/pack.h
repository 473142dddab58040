/* Getting a finished graph's constants ready to be run with. */
#ifndef RN_PACK_PACK_H
#define RN_PACK_PACK_H

#include "compiler/pack/originals.h"
#include "runtime/graph/graph.h"

typedef struct {
    rn_originals *originals;
    const rn_graph *main; /* whose packed weights a variant may share; NULL for that graph itself */
    const rn_machine *machine;
    rn_arena *arena; /* for what is packed */
    rn_arena *work;
} rn_packing;

/*
 * Has each operator pack its constant operands, once for all the nodes that would pack the same,
 * and aligns the constants that a run reads as they are. The memory of the constants that no run
 * reads is given back on the way.
 */
RN_MUST_CHECK rn_status rn_graph_prepare(rn_graph *graph, const rn_packing *packing);

#endif
