/* Copies and rebuilds a product of any kind. */
#include "compiler/rules/product.h"

#include <string.h>

rn_product rn_product_copy(const rn_node *node)
{
    rn_product product = {.op = node->op};
    memcpy(&product.params, node->params, node->op->params_size);
    memcpy(product.inputs, node->inputs, (size_t)node->input_count * sizeof(rn_value *));
    return product;
}

rn_fused *rn_product_fused(rn_product *product)
{
    if (product->op == &rn_op_block_matmul) {
        return &product->params.blocks.fused;
    }
    return product->op == &rn_op_matmul ? &product->params.matmul.fused
                                        : &product->params.conv.fused;
}

rn_value *rn_product_emit(rn_rewrite *rewrite, const rn_product *product)
{
    return rn_rewrite_emit(rewrite, product->op, &product->params, product->inputs,
                           product->op->input_count);
}

int rn_product_channel_axis(const rn_value *output)
{
    const rn_op *op = output->producer->op;
    int rank = output->fact.rank;
    bool has_window = op == &rn_op_conv || op == &rn_op_conv_transpose || op == &rn_op_integer_conv;
    return has_window ? rn_window_channel_axis(output->producer->params, rank) : rank - 1;
}

bool rn_product_can_fuse(const rn_value *output)
{
    return rn_dtype_wide(output->fact.dtype) == RN_F32 && output->fact.rank != RN_RANK_UNKNOWN;
}
