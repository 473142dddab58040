/* Handing a device the nodes of an optimized graph that it can run. */
#ifndef RN_COMPILER_REGIONS_H
#define RN_COMPILER_REGIONS_H

#include "runtime/exec/model.h"

typedef struct {
    const rn_device *device;
    const rn_machine *machine;
    rn_executable *executable; /* which then owns the regions */
    rn_arena *work;
} rn_delegation;

/*
 * Replaces those nodes with as few regions as their order allows, which the device prepares, and
 * notes on every other node why it stays. The graph must not be inferred again afterwards.
 */
RN_MUST_CHECK rn_status rn_graph_make_regions(rn_graph *graph, const rn_delegation *job);

#endif
