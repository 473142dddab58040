/* Running a graph whose inputs are all known, one node after another, without a plan. */
#ifndef RN_EAGER_EXECUTE_H
#define RN_EAGER_EXECUTE_H

#include "eager/scope.h"
#include "runtime/graph/graph.h"

/*
 * Computes a graph of one node on constants, and stores its outputs as results of the scope. The
 * graph may be rewritten on the way.
 */
RN_MUST_CHECK rn_status rn_execute(rn_scope *scope, rn_graph *graph, rn_tensor **outputs);

/* Replaces the operators that are defined by others with those. */
RN_MUST_CHECK rn_status rn_expand_operators(rn_graph *graph, const rn_machine *machine);

#endif
