/* Chain: several f32 elementwise nodes as one, which passes over memory once. */
#include "ops/elementwise/chain.h"

#include "runtime/base/members.h"

#include <string.h>

rn_chain_params rn_chain_of(const rn_node *node, rn_chain_link *only)
{
    if (node->op->id == RN_ID(chain)) {
        return *(const rn_chain_params *)node->params;
    }

    *only = (rn_chain_link){node->op, node->params, {0, 1, 2}, node->input_count};
    return (rn_chain_params){only, 1};
}

static rn_status chain_infer(rn_infer *ctx)
{
    const rn_chain_params *params = ctx->params;
    const rn_elementwise *last = params->links[params->link_count - 1].op->data;
    return rn_elementwise_infer_as(ctx, last->gives_bool ? RN_BOOL : RN_F32);
}

static rn_status chain_plan(rn_plan *ctx)
{
    const rn_chain_params *params = ctx->params;
    rn_function_link links[RN_MOST_CHAIN_LINKS];

    for (int i = 0; i < params->link_count; i++) {
        const rn_chain_link *link = &params->links[i];
        links[i] =
            (rn_function_link){link->op->data, link->params, .operand_count = link->operand_count};
        memcpy(links[i].operands, link->operands, sizeof link->operands);
    }
    return rn_chain_plan(ctx, links, params->link_count, RN_F32);
}

static void list_link(rn_members *members, const void *object)
{
    const rn_chain_link *link = object;
    RN_LIST_POINTER(members, link, op, &rn_operator_type, 1);
    RN_LIST_POINTER(members, link, params, &rn_bytes_type, link->op->params_size);
    RN_LIST_NUMBERS(members, link, operands, link->operand_count);
    RN_LIST_NUMBER(members, link, operand_count);
}

static const rn_type link_type = RN_STRUCT_TYPE(rn_chain_link, list_link);

static void list_chain(rn_members *members, const void *object)
{
    const rn_chain_params *params = object;
    RN_LIST_POINTER(members, params, links, &link_type, params->link_count);
    RN_LIST_NUMBER(members, params, link_count);
}

static const rn_type chain_type = RN_STRUCT_TYPE(rn_chain_params, list_chain);

const rn_op rn_op_chain = {
    .id = RN_ID(chain),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "Chain",
    .flags = RN_OP_PURE | RN_OP_ELEMENTWISE,
    RN_OP_INPUTS({RN_SET(RN_F32) | RN_SET(RN_BOOL), RN_VARIADIC | RN_IN_PLACE}),
    .params_size = sizeof(rn_chain_params),
    .params_type = RN_IF_FREEZING(&chain_type),
    .infer = chain_infer,
    .plan = chain_plan,
    .run = rn_elementwise_run,
};
