/* Reverse-mode differentiation, as a rewrite of Gradient nodes into ordinary ones. */
#ifndef RN_GRADIENT_SWEEP_H
#define RN_GRADIENT_SWEEP_H

#include "runtime/graph/graph.h"

/*
 * Replaces the Gradient nodes of an inferred graph, and the operators that are defined by others.
 * Nothing is folded or fused, so weights are still values, and nodes mean what ONNX says.
 */
RN_MUST_CHECK rn_status rn_graph_expand(rn_graph *graph, const rn_machine *machine);

/* The same, but it leaves a graph without Gradient nodes as it is. */
RN_MUST_CHECK rn_status rn_graph_differentiate(rn_graph *graph, const rn_machine *machine);

#endif
