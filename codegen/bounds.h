/* Refusing a model that a compiled one cannot hold. Each message names the node in the way. */
#ifndef RN_CODEGEN_BOUNDS_H
#define RN_CODEGEN_BOUNDS_H

#include "runtime/exec/executor.h"

/* Fails unless the graph and its bodies have only Runnel's own operators, on numbers. */
RN_MUST_CHECK rn_status rn_check_compilable(const rn_graph *graph);

/*
 * After a rehearsal of every branch: fails if other data could take more memory than that did, in
 * the executor or in its bodies.
 */
RN_MUST_CHECK rn_status rn_check_bounded(const rn_executor *executor, bool shapes_vary);

#endif
