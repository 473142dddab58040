/* Refusing a model that a compiled one cannot hold. Each message names the node in the way. */
#ifndef RN_CODEGEN_BOUNDS_H
#define RN_CODEGEN_BOUNDS_H

#include "codegen/choices.h"

/* Fails unless the graph and its bodies have only Runnel's own operators, on numbers. */
RN_MUST_CHECK rn_status rn_check_compilable(const rn_graph *graph);

/* Whether the shapes of its outputs follow from those of the model's inputs. */
bool rn_has_known_sizes(const rn_node *node);

typedef struct {
    bool shapes_vary;
    const rn_choosing *choosing; /* if each of its combinations is rehearsed */
} rn_rehearsed;

/*
 * After a rehearsal of every branch: fails if other data could take more memory than that did, in
 * the executor or in its bodies.
 */
RN_MUST_CHECK rn_status rn_check_bounded(const rn_executor *executor, rn_rehearsed rehearsed);

#endif
