/* Lowers Gemm to MatMul, and has MatMul take over the transposing and scaling of its operands. */
#include "compiler/rules/emit.h"
#include "compiler/rules/product.h"

#include <math.h>

enum {
    CHANGED,
    OPERAND,
    FACTOR
};

static bool computes_in_float(const rn_match *match)
{
    return rn_product_can_fuse(match->root->outputs[0]);
}

static rn_value *lower_gemm(rn_rewrite *rewrite)
{
    const rn_gemm_params *gemm = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;
    const rn_fact *output = &rewrite->root->outputs[0]->fact;

    rn_matmul_params params = rn_gemm_product(gemm, output->rank);
    bool scales_afterwards = gemm->alpha != 1.0f && rn_rewrite_must_stay_exact(rewrite);
    if (gemm->alpha != 1.0f && !scales_afterwards) {
        rn_matmul_scale_by(&params, gemm->alpha);
    }

    rn_value *addend = gemm->beta != 0.0f ? inputs[RN_PRODUCT_BIAS] : NULL;
    rn_dim columns = output->shape[output->rank - 1];
    bool is_bias = addend == NULL || (addend->fact.rank == 1 && rn_dim_is_int(columns) &&
                                      rn_dim_same(addend->fact.shape[0], columns));
    if (addend != NULL && gemm->beta != 1.0f) {
        addend = RN_EMIT(rewrite, mul, NULL, addend,
                         rn_rewrite_scalar(rewrite, output->dtype, gemm->beta));
    }

    if (scales_afterwards) {
        rn_value *scaled =
            RN_EMIT(rewrite, mul, NULL, RN_EMIT(rewrite, matmul, &params, inputs[0], inputs[1]),
                    rn_rewrite_scalar(rewrite, output->dtype, gemm->alpha));
        return addend != NULL ? RN_EMIT(rewrite, add, NULL, scaled, addend) : scaled;
    }

    rn_value *product =
        RN_EMIT(rewrite, matmul, &params, inputs[0], inputs[1], is_bias ? addend : NULL);
    return is_bias ? product : RN_EMIT(rewrite, add, NULL, product, addend);
}

const rn_rule rn_gemm_rules[] = {
    {
        .name = "gemm-to-matmul",
        .pattern = RN_OP(gemm, RN_REST),
        .where = computes_in_float,
        .build = lower_gemm,
    },
    {0},
};

/* Has the copy read OPERAND in place of CHANGED, and returns which input that is. */
static int bypass(const rn_rewrite *rewrite, rn_product *product)
{
    int index = product->inputs[0] == rewrite->values[CHANGED] ? 0 : 1;
    product->inputs[index] = rewrite->values[OPERAND];
    return index;
}

static bool swaps_last_axes(const rn_match *match)
{
    rn_permutation actual = rn_permutation_of(match->values[CHANGED]->producer);
    if (actual.rank < 2) {
        return false;
    }

    rn_permutation swap = rn_permutation_swap_last(actual.rank);
    return rn_permutation_same(&actual, &swap);
}

static rn_value *absorb_transpose(rn_rewrite *rewrite)
{
    rn_product product = rn_product_copy(rewrite->root);
    rn_matmul_params *params = &product.params.matmul;

    bool *flag =
        bypass(rewrite, &product) == 0 ? &params->transpose_left : &params->transpose_right;
    *flag = !*flag;
    return rn_product_emit(rewrite, &product);
}

static double factor_of(rn_value *const *values)
{
    double number = rn_fact_real(&values[FACTOR]->fact, 0);
    return values[CHANGED]->producer->op->id == RN_ID(mul) ? number : 1 / number;
}

static bool scales_uniformly(const rn_match *match)
{
    const rn_fact *factor = &match->values[FACTOR]->fact;
    return computes_in_float(match) && rn_fact_count(factor) == 1 &&
           factor->rank <= match->values[OPERAND]->fact.rank &&
           isfinite((float)factor_of(match->values));
}

static rn_value *absorb_scale(rn_rewrite *rewrite)
{
    rn_product product = rn_product_copy(rewrite->root);
    bypass(rewrite, &product);
    rn_matmul_scale_by(&product.params.matmul, factor_of(rewrite->values));
    return rn_product_emit(rewrite, &product);
}

bool rn_transposes_weights(const rn_node *node)
{
    enum {
        FEWEST_WEIGHTS = 1 << 16
    };

    if (node->op->id != RN_ID(transpose) || node->outputs[0]->use_count != 1) {
        return false;
    }

    const rn_fact *weights = &node->inputs[0]->fact;
    const rn_use *use = node->outputs[0]->uses;
    return weights->data != NULL && weights->rank == 2 && rn_dtype_is_float(weights->dtype) &&
           rn_fact_count(weights) >= FEWEST_WEIGHTS && use->index == RN_PRODUCT_WEIGHTS &&
           (use->node->op->id == RN_ID(matmul) || use->node->op->id == RN_ID(gemm));
}

static bool swaps_axes_of_weights(const rn_match *match)
{
    return rn_transposes_weights(match->values[CHANGED]->producer) && swaps_last_axes(match);
}

/* This comes before folding, which would copy the weights only for packing to copy them again. */
const rn_rule rn_transposed_weight_rules[] = {
    {
        .name = "transpose-into-matmul",
        .pattern = RN_OP(matmul, RN_ANY, RN_OP_AS(CHANGED, transpose, RN_CONST(OPERAND)), RN_REST),
        .where = swaps_axes_of_weights,
        .build = absorb_transpose,
    },
    {0},
};

#define EITHER_OPERAND(operand) \
    RN_EITHER(RN_OP(matmul, operand, RN_REST), RN_OP(matmul, RN_ANY, operand, RN_REST))

const rn_rule rn_matmul_rules[] = {
    {
        .name = "transpose-into-matmul",
        .pattern = EITHER_OPERAND(RN_OP_AS(CHANGED, transpose, RN_VAR(OPERAND))),
        .where = swaps_last_axes,
        .build = absorb_transpose,
    },
    {
        .name = "operand-scale-into-matmul",
        .pattern =
            EITHER_OPERAND(RN_EITHER(RN_OP_AS(CHANGED, mul, RN_VAR(OPERAND), RN_CONST(FACTOR)),
                                     RN_OP_AS(CHANGED, div, RN_VAR(OPERAND), RN_CONST(FACTOR)))),
        .where = scales_uniformly,
        .build = absorb_scale,
        .changes_rounding = true,
    },
    {0},
};
