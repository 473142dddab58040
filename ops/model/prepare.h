/* Getting a finished graph's constants ready to be run with. */
#ifndef RN_MODEL_PREPARE_H
#define RN_MODEL_PREPARE_H

#include "ops/model/readers.h"
#include "ops/model/source.h"
#include "runtime/base/table.h"
#include "runtime/graph/graph.h"

typedef struct {
    const rn_source *source;
    const rn_machine *machine;
    rn_arena *arena; /* for what is packed */
    rn_arena *work;

    /* These start as all zeros. */
    rn_table packed; /* nodes on offer */
    rn_readers readers;
    size_t total;    /* bytes of the constants to pack */
    size_t resident; /* bytes read since the files' pages were last given back */
} rn_packing;

/* Lets graphs that are prepared later share what a finished one has packed. */
RN_MUST_CHECK rn_status rn_packing_offer(rn_packing *packing, const rn_graph *graph);

/*
 * Has each operator pack its constant operands, and aligns the constants that a run reads as they
 * are. Pages of the source's files that were read for this are given back, and constants that the
 * optimizer made are freed unless a run reads them.
 */
RN_MUST_CHECK rn_status rn_graph_prepare(rn_graph *graph, rn_packing *packing);

#endif
