/* Identity: its input, under another name. */
#include "ops/shared/operators.h"

static rn_status identity_infer(rn_infer *ctx)
{
    return rn_infer_output_like(ctx, 0, ctx->inputs[0]);
}

const rn_op rn_op_identity = {
    .id = RN_ID(identity),
    .name = "Identity",
    .flags = RN_OP_PURE | RN_OP_VIEW | RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_ANY_VALUE, 0}),
    .infer = identity_infer,
};
