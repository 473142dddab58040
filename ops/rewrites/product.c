/* Copies and rebuilds a Conv, ConvTranspose or MatMul. */
#include "ops/rewrites/product.h"

#include <string.h>

rn_product rn_product_copy(const rn_node *node)
{
    rn_product product = {.op = node->op};
    memcpy(&product.params, node->params, node->op->params_size);
    memcpy(product.inputs, node->inputs, sizeof product.inputs);
    return product;
}

rn_fused *rn_product_fused(rn_product *product)
{
    return product->op == &rn_op_matmul ? &product->params.matmul.fused
                                        : &product->params.conv.fused;
}

rn_value *rn_product_emit(rn_rewrite *rewrite, const rn_product *product)
{
    return rn_rewrite_emit(rewrite, product->op, &product->params, product->inputs,
                           RN_PRODUCT_INPUT_COUNT);
}

bool rn_product_can_fuse(const rn_value *output)
{
    return rn_dtype_wide(output->fact.dtype) == RN_F32 && output->fact.rank != RN_RANK_UNKNOWN;
}
