/* Copies and rebuilds a product of any kind. */
#include "compiler/rules/product.h"

#include <string.h>

rn_product rn_product_copy(const rn_node *node)
{
    rn_product product = {.op = node->op->id};
    memcpy(&product.params, node->params, node->op->params_size);
    memcpy(product.inputs, node->inputs, (size_t)node->input_count * sizeof(rn_value *));
    return product;
}

rn_fused *rn_product_fused(rn_product *product)
{
    if (product->op == RN_ID(block_matmul)) {
        return &product->params.blocks.fused;
    }
    return product->op == RN_ID(matmul) ? &product->params.matmul.fused
                                        : &product->params.conv.fused;
}

rn_value *rn_product_emit(rn_rewrite *rewrite, const rn_product *product)
{
    const rn_op *op = rn_rewrite_need(rewrite, product->op);
    return op != NULL
               ? rn_rewrite_emit(rewrite, op, &product->params, product->inputs, op->input_count)
               : NULL;
}

int rn_product_channel_axis(const rn_value *output)
{
    const rn_op *op = output->producer->op;
    int rank = output->fact.rank;
    bool has_window =
        op->id == RN_ID(conv) || op->id == RN_ID(conv_transpose) || op->id == RN_ID(integer_conv);
    return has_window ? rn_window_channel_axis(output->producer->params, rank) : rank - 1;
}

bool rn_product_can_fuse(const rn_value *output)
{
    return rn_dtype_wide(output->fact.dtype) == RN_F32 && output->fact.rank != RN_RANK_UNKNOWN;
}

bool rn_list_holds_only(const rn_int_list *list, int64_t value)
{
    for (int i = 0; i < list->count; i++) {
        if (list->at[i] != value) {
            return false;
        }
    }
    return true;
}

bool rn_conv_is_pointwise(const rn_node *conv)
{
    const rn_window *window = conv->params;
    const rn_fact *weights = &conv->inputs[RN_PRODUCT_WEIGHTS]->fact;

    bool fits = rn_fact_is_fixed(weights) && rn_fact_count(weights) > 0 &&
                rn_list_holds_only(&window->strides, 1) && rn_list_holds_only(&window->pads, 0);
    for (int axis = 2; fits && axis < weights->rank; axis++) {
        fits = rn_dim_is(weights->shape[axis], 1);
    }
    return fits;
}
