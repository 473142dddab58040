/* The inputs of a Gradient node, which a file names in attributes. */
#ifndef RN_IMPORT_GRADIENT_INPUTS_H
#define RN_IMPORT_GRADIENT_INPUTS_H

#include "compiler/import/namespace.h"
#include "compiler/import/upgrade.h"

/* Gives a Gradient node the values that its attributes name, as ops/training/gradient.h has it. */
RN_MUST_CHECK rn_status rn_link_gradient(rn_namespace *scope, rn_draft *draft);

#endif
