/* Reading an elementwise node as a chain of links. */
#ifndef RN_ELEMENTWISE_CHAIN_H
#define RN_ELEMENTWISE_CHAIN_H

#include "ops/elementwise/chain_plan.h"
#include "runtime/graph/graph.h"

/* Bounds the work of one joining, and the buffers that a block needs. */
enum {
    RN_MOST_CHAIN_LINKS = 16
};

/* An rn_function_link that names an elementwise operator, and so can be frozen. */
typedef struct {
    const rn_op *op;
    const void *params;
    int operands[RN_MAX_OPERANDS];
    int operand_count;
} rn_chain_link;

/* The params of the private operator Chain, whose links all compute in f32. */
typedef struct {
    const rn_chain_link *links;
    int link_count;
} rn_chain_params;

/* A Chain's links. Any other elementwise node is a chain of one link, which is kept in `only`. */
rn_chain_params rn_chain_of(const rn_node *node, rn_chain_link *only);

#endif
