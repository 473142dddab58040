/* Reading an elementwise node as a chain of links. */
#ifndef RN_ELEMENTWISE_CHAIN_H
#define RN_ELEMENTWISE_CHAIN_H

#include "ops/elementwise/chain_plan.h"
#include "runtime/graph/graph.h"

/* Bounds the work of one joining, and the buffers that a block needs. */
enum {
    RN_MOST_CHAIN_LINKS = 16
};

/* A Chain's links. Any other elementwise node is a chain of one link, which is kept in `only`. */
rn_chain_params rn_chain_of(const rn_node *node, rn_chain_link *only);

#endif
