/* Recognizes the core of attention: a product, a scale, a mask, a softmax and another product. */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/attention/fused.h"
#include "ops/linalg/matmul.h"
#include "ops/norm/params.h"

#include <math.h>

enum {
    QUERY,
    KEY,
    VALUE,
    SCORES,
    SCALED,
    FACTOR,
    ADDED,
    SHOWN,
    HIDDEN,
    FILL,
    WEIGHTS,
    GUARD,
};

/* If `value` is another times or over a number, folds that into `scale` and returns the other. */
static rn_value *take_factor(const rn_value *value, double *scale)
{
    const rn_node *node = value->producer;
    bool is_product = node != NULL && node->op->id == RN_ID(mul);
    if (!is_product && (node == NULL || node->op->id != RN_ID(div))) {
        return NULL;
    }

    int index = is_product && node->inputs[0]->fact.data != NULL ? 0 : 1;
    const rn_fact *number = &node->inputs[index]->fact;
    rn_value *other = node->inputs[1 - index];
    if (number->data == NULL || rn_fact_count(number) != 1 || number->rank > other->fact.rank) {
        return NULL;
    }

    *scale = is_product ? *scale * rn_fact_real(number, 0) : *scale / rn_fact_real(number, 0);
    return other;
}

static rn_value *take_factors(rn_value *value, double *scale)
{
    for (rn_value *other = value; other != NULL; other = take_factor(value, scale)) {
        value = other;
    }
    return value;
}

static bool is_bare_product(const rn_node *node)
{
    const rn_matmul_params *params = node->params;
    return !params->transpose_left && params->fused.activation.kind == RN_ACTIVATION_NONE;
}

/* The kernel broadcasts along the batch and the rows, but has only as many heads as the queries. */
static bool has_attention_shapes(const rn_match *match)
{
    const rn_fact *query = &match->values[QUERY]->fact;
    const rn_fact *weights = &match->values[WEIGHTS]->fact;
    const rn_fact *value = &match->values[VALUE]->fact;
    const rn_fact *output = &match->root->outputs[0]->fact;
    int rank = output->rank;
    if (rank < 3 || rank > 4 || query->rank != rank || value->rank != rank ||
        match->values[KEY]->fact.rank != rank || weights->rank != rank) {
        return false;
    }

    return rank == 4 ? rn_dim_same(query->shape[1], output->shape[1])
                     : rn_dim_is_int(query->shape[2]) && rn_dim_is_int(value->shape[2]);
}

static bool is_attention(const rn_match *match)
{
    rn_value *const *values = match->values;
    const rn_fact *weights = &values[WEIGHTS]->fact;
    const rn_softmax_params *softmax = values[WEIGHTS]->producer->params;
    const rn_matmul_params *last = match->root->params;

    return weights->dtype == RN_F32 && has_attention_shapes(match) &&
           rn_axis(softmax->axis, weights->rank) == weights->rank - 1 &&
           (values[FACTOR] == NULL || rn_fact_count(&values[FACTOR]->fact) == 1) &&
           (values[FILL] == NULL || rn_fact_count(&values[FILL]->fact) == 1) &&
           is_bare_product(values[SCORES]->producer) && is_bare_product(match->root) &&
           !last->transpose_right && !last->has_scale;
}

static rn_value *emit_mask(rn_rewrite *rewrite, int rank)
{
    rn_value *const *values = rewrite->values;
    rn_value *mask = values[ADDED] != NULL ? values[ADDED] : values[SHOWN];
    if (values[HIDDEN] != NULL) {
        mask = RN_EMIT(rewrite, not, NULL, values[HIDDEN]);
    }
    if (mask == NULL || rank == 4 || mask->fact.rank < 3) {
        return mask;
    }

    const rn_dim *shape = mask->fact.shape;
    return rn_emit_reshape(rewrite, mask, (rn_dim[]){shape[0], rn_dim_int(1), shape[1], shape[2]},
                           4);
}

static rn_value *fuse_attention(rn_rewrite *rewrite)
{
    rn_value *const *values = rewrite->values;
    const rn_matmul_params *product = values[SCORES]->producer->params;
    int rank = values[QUERY]->fact.rank;

    double scale = product->has_scale ? product->scale : 1.0;
    rn_value *query = take_factors(values[QUERY], &scale);
    rn_value *key = take_factors(values[KEY], &scale);
    if (values[SCALED] != NULL) {
        take_factor(values[SCALED], &scale);
    }
    if (!product->transpose_right) {
        rn_permutation swap = rn_permutation_swap_last(rank);
        key = rn_emit_transpose(rewrite, key, &swap);
    }

    rn_attention_params params = {.output_is_token_major = rank == 3};
    params.scoring.scale = (float)scale;
    params.scoring.zeroes_nan = values[GUARD] != NULL;
    if (values[FILL] != NULL) {
        params.scoring.mask_fill = (float)rn_fact_real(&values[FILL]->fact, 0);
    }

    /* Rank 3 is the token-major form of one head. */
    for (int i = 0; rank == 3 && i < RN_ATTENTION_MASK; i++) {
        rn_dim size = values[i == RN_ATTENTION_VALUE ? VALUE : QUERY]->fact.shape[2];
        params.operands[i] = (rn_attention_operand){true, .heads = 1, .size = size.constant};
    }

    if (!isfinite(params.scoring.scale)) {
        return NULL;
    }
    rn_value *mask = emit_mask(rewrite, rank);
    return RN_EMIT(rewrite, fused_attention, &params, query, key, values[VALUE], mask);
}

/* PyTorch transposes keys with their leading axes merged into one, and then parts those again. */
static bool only_swaps_last_axes(const rn_match *match)
{
    const rn_fact *source = &match->values[KEY]->fact;
    const rn_node *transpose = match->values[SCORES]->producer;
    const rn_fact *merged = &transpose->inputs[0]->fact;
    const rn_fact *output = &match->root->outputs[0]->fact;
    if (source->rank < 2 || merged->rank < 2 || output->rank != source->rank) {
        return false;
    }

    rn_permutation actual = rn_permutation_of(transpose);
    rn_permutation merged_swap = rn_permutation_swap_last(merged->rank);
    rn_permutation swap = rn_permutation_swap_last(source->rank);

    bool fits = rn_permutation_same(&actual, &merged_swap);
    for (int axis = 0; axis < source->rank; axis++) {
        fits &= rn_dim_same(output->shape[axis], source->shape[swap.at[axis]]);
    }
    for (int back = 1; back <= 2; back++) {
        fits &= rn_dim_same(merged->shape[merged->rank - back], source->shape[source->rank - back]);
    }
    return fits;
}

static rn_value *swap_directly(rn_rewrite *rewrite)
{
    rn_permutation swap = rn_permutation_swap_last(rewrite->values[KEY]->fact.rank);
    return rn_emit_transpose(rewrite, rewrite->values[KEY], &swap);
}

RN_NAMED_PATTERN(scores, RN_OP_AS(SCORES, matmul, RN_VAR(QUERY), RN_VAR(KEY)));

RN_NAMED_PATTERN(scaled_scores, &scores, RN_OP_AS(SCALED, mul, &scores, RN_CONST(FACTOR)),
                 RN_OP_AS(SCALED, div, &scores, RN_CONST(FACTOR)));

RN_NAMED_PATTERN(masked_scores, &scaled_scores, RN_OP(add, &scaled_scores, RN_VAR(ADDED)),
                 RN_OP(where, RN_VAR(SHOWN), &scaled_scores, RN_CONST(FILL)),
                 RN_OP(where, RN_VAR(HIDDEN), RN_CONST(FILL), &scaled_scores));

#define SOFTMAX RN_OP_AS(WEIGHTS, softmax, &masked_scores)

#define GUARDED_SOFTMAX \
    RN_OP_AS(GUARD, where, RN_OP(is_nan, RN_VAR(WEIGHTS)), RN_NUMBER(0), SOFTMAX)

const rn_rule rn_key_transpose_rules[] = {
    {
        .name = "transpose-between-reshapes",
        .pattern = RN_OP(reshape, RN_OP_AS(SCORES, transpose, RN_OP(reshape, RN_VAR(KEY), RN_REST)),
                         RN_REST),
        .where = only_swaps_last_axes,
        .build = swap_directly,
    },
    {0},
};

const rn_rule rn_attention_rules[] = {
    {
        .name = "attention",
        .pattern = RN_OP(matmul, RN_EITHER(SOFTMAX, GUARDED_SOFTMAX), RN_VAR(VALUE)),
        .where = is_attention,
        .build = fuse_attention,
    },
    {0},
};
