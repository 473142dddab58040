/* Reading an elementwise node as a chain of steps. */
#ifndef RN_RULES_CHAINS_H
#define RN_RULES_CHAINS_H

#include "ops/elementwise/chain_plan.h"
#include "runtime/graph/graph.h"

/* Bounds the work of one joining, and the buffers that a block needs. */
enum {
    RN_MOST_CHAIN_STEPS = 16
};

/* A Chain's steps. Any other elementwise node is a chain of one step, which is kept in `only`. */
rn_chain_params rn_tap_range_of(const rn_node *node, rn_chain_link *only);

#endif
