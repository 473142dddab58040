/*
 * Undoes the flattening of a batch into rows that exporters put around a Gemm, which hides its
 * epilogue.
 */
#include "compiler/rules/emit.h"
#include "compiler/rules/product.h"

enum {
    PRODUCT,
    ROWS,
    SOURCE,
    WEIGHTS
};

static bool only_regroups_rows(const rn_match *match)
{
    const rn_node *product = match->values[PRODUCT]->producer;
    const rn_matmul_params *params = product->params;
    const rn_fact *before = &match->values[PRODUCT]->fact;
    const rn_fact *after = &match->root->outputs[0]->fact;

    return match->values[WEIGHTS]->fact.rank == 2 && !params->transpose_left &&
           product->inputs[RN_PRODUCT_RESIDUAL] == NULL && after->rank > 0 &&
           rn_dim_same(before->shape[before->rank - 1], after->shape[after->rank - 1]) &&
           rn_dim_lowest(after->shape[after->rank - 1]) > 0;
}

static rn_value *multiply_unflattened(rn_rewrite *rewrite)
{
    const rn_fact *rows = &rewrite->values[ROWS]->fact;
    rn_fact input = rewrite->root->outputs[0]->fact;
    input.shape[input.rank - 1] = rows->shape[rows->rank - 1];

    rn_product product = rn_product_copy(rewrite->values[PRODUCT]->producer);
    product.inputs[RN_PRODUCT_INPUT] =
        rn_emit_reshape(rewrite, rewrite->values[SOURCE], input.shape, input.rank);
    return rn_product_emit(rewrite, &product);
}

#define FLATTENED RN_SHARED_OP_AS(ROWS, reshape, RN_VAR(SOURCE), RN_REST)

const rn_rule rn_row_rules[] = {
    {
        .name = "matmul-through-reshapes",
        .pattern = RN_OP(reshape, RN_OP_AS(PRODUCT, matmul, FLATTENED, RN_CONST(WEIGHTS), RN_REST),
                         RN_REST),
        .where = only_regroups_rows,
        .build = multiply_unflattened,
    },
    {0},
};
