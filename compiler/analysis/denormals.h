/*
 * Finds the nodes of a stream that must not flush denormals.
 *
 * Processors can take a hundred times as long over denormals, and a signal that dies away is full
 * of them, so a stream takes them for zeros. That changes a result by 1e-38 at the most, unless an
 * operator magnifies the difference, as the logarithm does in log(x * x + 1e-40).
 */
#ifndef RN_ANALYSIS_DENORMALS_H
#define RN_ANALYSIS_DENORMALS_H

#include "runtime/graph/graph.h"

/* Sets `keeps_denormals` in an optimized graph and its bodies, before their weights are packed. */
RN_MUST_CHECK rn_status rn_graph_find_denormal_nodes(rn_graph *graph);

#endif
