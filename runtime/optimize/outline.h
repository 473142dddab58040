/* Making a body of nodes that a rule has emitted. */
#ifndef RN_OPTIMIZE_OUTLINE_H
#define RN_OPTIMIZE_OUTLINE_H

#include "runtime/optimize/rewrite.h"

/* The inputs come from rn_rewrite_body_input. The nodes are all those that depend on one. */
typedef struct {
    rn_value *const *inputs;
    int input_count;
    rn_value *const *outputs;
    int output_count;
} rn_outline;

/* A value to emit the nodes of a body on. It is left unused if the rule comes to nothing. */
rn_value *rn_rewrite_body_input(rn_rewrite *rewrite, const rn_fact *fact);

/* Emits a node with one output, and moves the outlined nodes into its body. */
rn_value *rn_rewrite_emit_with_body(rn_rewrite *rewrite, const rn_node_spec *spec,
                                    const rn_outline *outline);

#endif
