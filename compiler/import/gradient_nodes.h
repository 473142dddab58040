/* The Gradient nodes that options ask for. */
#ifndef RN_IMPORT_GRADIENT_NODES_H
#define RN_IMPORT_GRADIENT_NODES_H

#include "compiler/source/options.h"
#include "compiler/source/source.h"

/* Adds to a description the nodes, outputs and seed inputs of the gradients in `options`. */
RN_MUST_CHECK rn_status rn_add_gradients(rn_source *source, const rn_options *options,
                                         const rn_machine *machine);

#endif
