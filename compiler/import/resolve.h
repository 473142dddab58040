/* Finding what a source's nodes call: an operator, or one of the model's own functions. */
#ifndef RN_IMPORT_RESOLVE_H
#define RN_IMPORT_RESOLVE_H

#include "compiler/source/options.h"
#include "compiler/source/source.h"
#include "runtime/graph/op.h"

/* Exactly one of `op` and `function` is set, or neither when Runnel lacks the operator. */
typedef struct {
    const rn_op *op;
    rn_op_id id; /* set even where the build leaves the operator out */
    const rn_source_function *function;
    int64_t opset;   /* 0 when the model imports none, or the domain is not known */
    bool is_retired; /* `op` is its successor */
    bool is_custom;  /* the program's own operator, which serves every opset */
} rn_callee;

/* Call it once, before rn_resolve. Of two functions with one name, the first counts. */
RN_MUST_CHECK rn_status rn_index_functions(rn_source *source);

/* `within` is the function whose body holds the node, or NULL. */
rn_callee rn_resolve(const rn_source *source, const rn_options *options,
                     const rn_source_function *within, const rn_source_node *node);

#endif
