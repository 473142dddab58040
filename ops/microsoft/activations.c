/* ONNX Runtime's spellings of GELU, which rules lower. */
#include "ops/operators.h"

static rn_status activation_infer(rn_infer *ctx)
{
    return rn_infer_output_like(ctx, 0, ctx->inputs[0]);
}

const rn_op rn_op_microsoft_gelu = {
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "Gelu",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_FLOATS, 0}),
    .infer = activation_infer,
};
