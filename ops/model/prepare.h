/* Getting a finished graph's constants ready to be run with. */
#ifndef RN_MODEL_PREPARE_H
#define RN_MODEL_PREPARE_H

#include "ops/model/source.h"
#include "runtime/base/table.h"
#include "runtime/graph/graph.h"

typedef struct {
    const rn_source *source;
    const rn_machine *machine;
    rn_arena *work;
    rn_table packed; /* nodes on offer; starts as all zeros */
} rn_packing;

/* Lets graphs that are prepared later share what a finished one has packed. */
RN_MUST_CHECK rn_status rn_packing_offer(rn_packing *packing, const rn_graph *graph);

/*
 * Has each operator pack its constant operands, and aligns the constants that a run reads as they
 * are. Pages of the source's files that were read for this are given back.
 */
RN_MUST_CHECK rn_status rn_graph_prepare(rn_graph *graph, const rn_packing *packing);

#endif
