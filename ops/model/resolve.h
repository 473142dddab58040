/* Finding what a source's nodes call: an operator, or one of the model's own functions. */
#ifndef RN_MODEL_RESOLVE_H
#define RN_MODEL_RESOLVE_H

#include "ops/model/options.h"
#include "ops/model/source.h"
#include "runtime/graph/op.h"

/* Far above what exporters write, and low enough for a small stack. */
enum {
    RN_MAX_NESTING = 48
};

/* Exactly one of `op` and `function` is set, or neither when Runnel lacks the operator. */
typedef struct {
    const rn_op *op;
    const rn_source_function *function;
    int64_t opset;  /* 0 when the node's domain is not imported */
    bool is_custom; /* the program's own operator, which serves every opset */
} rn_callee;

/* `within` is the function whose body holds the node, or NULL. */
rn_callee rn_resolve(const rn_source *source, const rn_options *options,
                     const rn_source_function *within, const rn_source_node *node);

/*
 * Checks that every node can be resolved, and fails with one message that lists all the operators
 * that cannot. Counts the nodes of the graph and its subgraphs. `work` is for temporary memory.
 */
RN_MUST_CHECK rn_status rn_resolve_all(const rn_source *source, const rn_options *options,
                                       rn_arena *work, size_t *node_count);

#endif
