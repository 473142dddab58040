/* Fuses a residual Add, and an activation such as Relu, into the Conv or MatMul before them. */
#include "compiler/rules/product.h"
#include "ops/elementwise/params.h"

enum {
    PRODUCT,
    RESIDUAL
};

static bool takes_residual(const rn_match *match)
{
    const rn_value *output = match->values[PRODUCT];
    const rn_value *residual = match->values[RESIDUAL];

    return rn_product_can_fuse(output) && output->producer->inputs[RN_PRODUCT_RESIDUAL] == NULL &&
           residual != output && rn_fact_same_shape(&residual->fact, &output->fact);
}

static rn_value *fuse_residual(rn_rewrite *rewrite)
{
    rn_product product = rn_product_copy(rewrite->values[PRODUCT]->producer);
    rn_fused *fused = rn_product_fused(&product);

    fused->residual_last = fused->activation.kind != RN_ACTIVATION_NONE;
    product.inputs[RN_PRODUCT_RESIDUAL] = rewrite->values[RESIDUAL];
    return rn_product_emit(rewrite, &product);
}

static rn_value *fuse_activation(rn_rewrite *rewrite)
{
    const rn_value *output = rewrite->values[PRODUCT];
    rn_product product = rn_product_copy(output->producer);
    rn_activation *activation = &rn_product_fused(&product)->activation;

    if (!rn_product_can_fuse(output) || activation->kind != RN_ACTIVATION_NONE ||
        !rn_node_activation(rewrite->root, activation)) {
        return NULL;
    }
    return rn_product_emit(rewrite, &product);
}

RN_NAMED_PATTERN(any_product, RN_PRODUCT_AS(PRODUCT, RN_ANY));

const rn_rule rn_epilogue_rules[] = {
    {
        .name = "residual-into-product",
        .pattern = RN_EITHER(RN_OP(add, &any_product, RN_VAR(RESIDUAL)),
                             RN_OP(sum, &any_product, RN_VAR(RESIDUAL))),
        .where = takes_residual,
        .build = fuse_residual,
    },
    {
        .name = "activation-into-product",
        .pattern = RN_ANY_OP_AS(RN_NO_SLOT, &any_product, RN_REST),
        .build = fuse_activation,
    },
    {0},
};
