/*
 * A chain: links that are all run on one block of the output before the next block is begun, so
 * that what passes between them stays in the cache. A plain operator is a chain of one link.
 */
#ifndef RN_ELEMENTWISE_CHAIN_PLAN_H
#define RN_ELEMENTWISE_CHAIN_PLAN_H

#include "ops/elementwise/elementwise.h"

enum {
    RN_NO_OPERAND = -1
};

typedef struct {
    const rn_elementwise *function;
    const void *params;

    /* Each counts the node's inputs first, and then the results of the links; or is absent. */
    int operands[RN_MAX_OPERANDS];
    int operand_count;
} rn_function_link;

/*
 * Plans for rn_elementwise_run. The last link gives the output. Inputs are brought to `dtype`, but
 * for bools beside inputs of another type, which are conditions and stay as they are.
 */
RN_MUST_CHECK rn_status rn_chain_plan(rn_plan *ctx, const rn_function_link *links, int link_count,
                                      rn_dtype dtype);

#endif
