/* Chain: several f32 elementwise nodes as one, which passes over memory once. */
#include "ops/elementwise/chain.h"

rn_chain_params rn_chain_of(const rn_node *node, rn_chain_link *only)
{
    if (node->op->id == RN_ID(chain)) {
        return *(const rn_chain_params *)node->params;
    }

    *only = (rn_chain_link){node->op->data, node->params, {0, 1, 2}, node->input_count};
    return (rn_chain_params){only, 1};
}

static rn_status chain_infer(rn_infer *ctx)
{
    const rn_chain_params *params = ctx->params;
    const rn_elementwise *last = params->links[params->link_count - 1].function;
    return rn_elementwise_infer_as(ctx, last->gives_bool ? RN_BOOL : RN_F32);
}

static rn_status chain_plan(rn_plan *ctx)
{
    const rn_chain_params *params = ctx->params;
    return rn_chain_plan(ctx, params->links, params->link_count, RN_F32);
}

const rn_op rn_op_chain = {
    .id = RN_ID(chain),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "Chain",
    .flags = RN_OP_PURE | RN_OP_ELEMENTWISE,
    RN_OP_INPUTS({RN_SET(RN_F32) | RN_SET(RN_BOOL), RN_VARIADIC | RN_IN_PLACE}),
    .params_size = sizeof(rn_chain_params),
    .infer = chain_infer,
    .plan = chain_plan,
    .run = rn_elementwise_run,
};
