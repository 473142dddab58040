/* Applying any operator to tensors. The rules of runnel/scope.h hold. */
#ifndef RUNNEL_APPLY_H
#define RUNNEL_APPLY_H

#include "runnel/attributes.h"
#include "runnel/scope.h"

/*
 * Runs an operator and returns its first output. The default domain, "", follows
 * rn_options_set_opset, and any other its newest opset. A NULL input is an optional one that is
 * left out. Operators that work on a graph, such as Loop and Gradient, run only in models.
 */
RN_API rn_tensor *rn_apply(rn_scope *scope, const char *domain, const char *name, rn_tensors inputs,
                           rn_attributes attributes);

/* The same with `output_count` outputs, which are stored in `outputs`. */
RN_API void rn_apply_many(rn_scope *scope, const char *domain, const char *name, rn_tensors inputs,
                          rn_attributes attributes, rn_tensor **outputs, size_t output_count);

#endif
