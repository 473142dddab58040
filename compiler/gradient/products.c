/* The gradients of MatMul and Gemm. */
#include "compiler/gradient/rule.h"
#include "ops/linalg/matmul.h"

static rn_value *transposed(rn_backward *back, rn_value *matrices)
{
    if (matrices == NULL) {
        return NULL;
    }

    int rank = matrices->fact.rank;
    return rn_emit_move_axis(back->rewrite, matrices, rank, rank - 1, rank - 2);
}

static rn_value *as_one_matrix(rn_backward *back, rn_value *matrices)
{
    if (matrices == NULL) {
        return NULL;
    }

    int last = matrices->fact.rank - 1;
    return RESHAPE(matrices, rn_back_extent(back->rewrite, matrices, 0, last),
                   rn_back_sizes(back->rewrite, matrices, last, last + 1));
}

static rn_value *matmul_share(rn_backward *back)
{
    enum {
        MATRIX_AXES = 2
    };

    rn_rewrite *rewrite = back->rewrite;
    rn_value *left = back->node->inputs[0];
    rn_value *right = back->node->inputs[1];
    rn_value *gradient = back->gradient;
    bool right_has_batch = right->fact.rank > MATRIX_AXES;

    /* A vector is a column on the right, and a row on the left. */
    if (right->fact.rank == 1) {
        right = APPLY(unsqueeze, right, RN_EMIT_INTS(rewrite, -1));
        gradient = APPLY(unsqueeze, gradient, RN_EMIT_INTS(rewrite, -1));
    }
    if (left->fact.rank == 1) {
        left = APPLY(unsqueeze, left, RN_EMIT_INTS(rewrite, -2));
        gradient = APPLY(unsqueeze, gradient, RN_EMIT_INTS(rewrite, -2));
    }

    if (back->index == 0) {
        rn_value *shares = APPLY(matmul, gradient, transposed(back, right));
        return rn_back_unbroadcast(rewrite, shares, left, MATRIX_AXES);
    }

    /* One product then sums over the batch too, without a matrix for each of its items. */
    if (!right_has_batch) {
        left = as_one_matrix(back, left);
        gradient = as_one_matrix(back, gradient);
    }
    rn_value *shares = APPLY(matmul, transposed(back, left), gradient);
    return rn_back_unbroadcast(rewrite, shares, right, MATRIX_AXES);
}

static rn_value *gemm_share(rn_backward *back)
{
    const rn_gemm_params *params = back->node->params;
    rn_value *const *inputs = back->node->inputs;

    if (back->index == RN_PRODUCT_BIAS) {
        rn_value *sums =
            rn_back_unbroadcast(back->rewrite, back->gradient, inputs[RN_PRODUCT_BIAS], 0);
        return MUL(sums, NUMBER(params->beta));
    }

    /* The gradient takes the operand's place. The factors swap if that operand was transposed. */
    rn_value *factors[] = {inputs[0], inputs[1]};
    bool flips[] = {!params->trans_a, !params->trans_b};
    bool swaps = !flips[back->index];
    factors[back->index] = back->gradient;
    flips[back->index] = false;

    rn_gemm_params product = {
        .alpha = params->alpha,
        .trans_a = flips[swaps] != swaps,
        .trans_b = flips[!swaps] != swaps,
    };
    return RN_EMIT(back->rewrite, gemm, &product, factors[swaps], factors[!swaps]);
}

const rn_gradient_rule rn_product_gradients[] = {
    RN_GRADIENT(gemm, gemm_share),
    RN_GRADIENT(matmul, matmul_share),
    {0},
};
