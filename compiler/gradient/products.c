/* The gradients of MatMul, Gemm and GroupedMatMul. */
#include "compiler/gradient/rule.h"
#include "ops/linalg/matmul.h"
#include "ops/movement/concat.h"
#include "ops/movement/scatter.h"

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

    bool flips_left = rn_gemm_product(params, inputs[0]->fact.rank).transpose_left;
    if (back->index == 0) {
        rn_gemm_params product = {.alpha = params->alpha, .trans_b = !params->trans_b};
        rn_value *share = RN_EMIT(back->rewrite, gemm, &product, back->gradient, inputs[1]);
        return flips_left ? transposed(back, share) : share;
    }

    /* The factors swap if the operand was transposed. */
    rn_value *factors[] = {
        as_one_matrix(back, flips_left ? transposed(back, inputs[0]) : inputs[0]),
        as_one_matrix(back, back->gradient)};
    rn_gemm_params product = {.alpha = params->alpha, .trans_a = true};
    return RN_EMIT(back->rewrite, gemm, &product, factors[params->trans_b],
                   factors[!params->trans_b]);
}

/* Each selection goes back through its own group, as a row with one selection. */
static rn_value *grouped_input_share(rn_backward *back, rn_value *groups)
{
    rn_rewrite *rewrite = back->rewrite;
    rn_matmul_params params = *(const rn_matmul_params *)back->node->params;
    params.transpose_right = !params.transpose_right;

    rn_value *column =
        RESHAPE(groups, rn_back_extent(rewrite, groups, 0, 2), RN_EMIT_INTS(rewrite, 1));
    rn_value *shares =
        RN_EMIT(rewrite, grouped_matmul, &params, as_one_matrix(back, back->gradient),
                back->node->inputs[RN_PRODUCT_WEIGHTS], column);
    shares = RESHAPE(shares, rn_back_sizes(rewrite, groups, 0, 2),
                     rn_back_sizes(rewrite, back->x, 1, 2));
    return REDUCE(sum, shares, rn_axes_between(1, 2));
}

static rn_value *grouped_matmul_share(rn_backward *back)
{
    rn_rewrite *rewrite = back->rewrite;
    rn_value *weights = back->node->inputs[RN_PRODUCT_WEIGHTS];
    rn_value *groups = back->node->inputs[RN_GROUPED_INDICES];
    if (back->index == RN_PRODUCT_INPUT) {
        return grouped_input_share(back, groups);
    }

    /* [rows, groups, columns]: what each row's selections have given to each group. */
    rn_value *shape = RN_EMIT(
        rewrite, concat, &(rn_concat_params){.axis = 0}, rn_back_sizes(rewrite, back->y, 0, 1),
        rn_back_sizes(rewrite, weights, 0, 1), rn_back_sizes(rewrite, back->y, 2, 3));
    rn_value *places =
        rn_back_expand_like(rewrite, APPLY(unsqueeze, groups, RN_EMIT_INTS(rewrite, 2)), back->y);
    rn_value *spread = RN_EMIT(rewrite, scatter_elements, (&(rn_scatter_params){1, RN_SCATTER_ADD}),
                               APPLY(expand, NUMBER(0), shape), places, back->gradient);
    if (back->index == RN_GROUPED_BIAS) {
        return REDUCE(sum, spread, rn_axes_between(0, 1));
    }

    rn_value *shares =
        APPLY(matmul, transposed(back, back->x), rn_emit_move_axis(rewrite, spread, 3, 1, 0));
    return ((const rn_matmul_params *)back->node->params)->transpose_right
               ? transposed(back, shares)
               : shares;
}

const rn_gradient_rule rn_product_gradients[] = {
    RN_GRADIENT(gemm, gemm_share),
    RN_GRADIENT(grouped_matmul, grouped_matmul_share),
    RN_GRADIENT(matmul, matmul_share),
    {0},
};
