/* Getting Gradient nodes into a graph: those of a file, and those that options ask for. */
#ifndef RN_IMPORT_GRADIENT_NODES_H
#define RN_IMPORT_GRADIENT_NODES_H

#include "compiler/import/namespace.h"
#include "compiler/import/upgrade.h"
#include "compiler/source/options.h"

/* Adds to a description the nodes, outputs and seed inputs of the gradients in `options`. */
RN_MUST_CHECK rn_status rn_add_gradients(rn_source *source, const rn_options *options,
                                         const rn_machine *machine);

/* Gives a Gradient node the values that its attributes name, as ops/training/gradient.h has it. */
RN_MUST_CHECK rn_status rn_link_gradient(rn_namespace *scope, rn_draft *draft);

#endif
