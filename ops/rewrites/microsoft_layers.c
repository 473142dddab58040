/* Lowers ONNX Runtime's activations to ONNX's. */
#include "ops/rewrites/rules.h"

static rn_value *lower_gelu(rn_rewrite *rewrite)
{
    return RN_EMIT(rewrite, gelu, NULL, rewrite->root->inputs[0]);
}

const rn_rule rn_microsoft_layer_rules[] = {
    {
        .name = "microsoft-activation",
        .pattern = RN_OP(microsoft_gelu, RN_REST),
        .build = lower_gelu,
        .takes_unranked = true,
    },
    {0},
};
