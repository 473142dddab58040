/* Rules that do work once for each row of a table, in place of once for each token. */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/linalg/matmul.h"
#include "ops/movement/concat.h"
#include "ops/shared/params.h"

#include <math.h>
#include <string.h>

enum {
    INDICES,
    CLASSES,
    TABLE,
    ROWS,
    OPERAND,
};

enum {
    /* A table that stays in the cache, and is quick to make. */
    LARGEST_TABLE = 128 * 1024,

    /* How many rows a Gather is taken to pick, where the file leaves that open. */
    USUAL_PICKS = 256,
};

/* Whether a constant has no more axes than `rank`, and all of its elements along the last. */
static bool is_one_row(const rn_fact *constant, int rank)
{
    int64_t length = constant->rank > 0 ? constant->shape[constant->rank - 1].constant : 1;
    return constant->rank <= rank && rn_fact_count(constant) == length;
}

static bool counts_from_zero(const rn_fact *classes)
{
    for (int64_t i = 0; i < rn_fact_count(classes); i++) {
        if (rn_fact_int(classes, i) != i) {
            return false;
        }
    }
    return true;
}

/* A product would spread an infinity or a NaN to every row, since zero times either is NaN. */
static bool is_finite(const rn_fact *table)
{
    for (int64_t i = 0; i < rn_fact_count(table); i++) {
        if (!isfinite(rn_fact_real(table, i))) {
            return false;
        }
    }
    return true;
}

static bool picks_rows(const rn_match *match)
{
    const rn_fact *indices = &match->values[INDICES]->fact;
    const rn_fact *classes = &match->values[CLASSES]->fact;
    const rn_fact *table = &match->values[TABLE]->fact;

    return (indices->dtype == RN_I32 || indices->dtype == RN_I64) && indices->rank > 0 &&
           rn_dim_is(indices->shape[indices->rank - 1], 1) && is_one_row(classes, indices->rank) &&
           table->rank == 2 && rn_fact_count(table) > 0 &&
           rn_dim_is(table->shape[0], rn_fact_count(classes)) && counts_from_zero(classes) &&
           is_finite(table);
}

/* An index that is no class is clipped to -1 or to the count, which both name a row of zeros. */
static rn_value *gather_rows(rn_rewrite *rewrite)
{
    rn_value *indices = rewrite->values[INDICES];
    rn_value *table = rewrite->values[TABLE];

    void *zeros = NULL;
    int64_t row_shape[] = {1, table->fact.shape[1].constant};
    rn_value *nothing = rn_rewrite_constant(rewrite, table->fact.dtype, row_shape, 2, &zeros);
    if (nothing == NULL) {
        return NULL;
    }
    memset(zeros, 0, (size_t)row_shape[1] * rn_dtype_size(table->fact.dtype));

    rn_dtype dtype = indices->fact.dtype;
    rn_value *clipped =
        RN_EMIT(rewrite, clip, NULL,
                rn_emit_reshape(rewrite, indices, indices->fact.shape, indices->fact.rank - 1),
                rn_rewrite_scalar(rewrite, dtype, -1),
                rn_rewrite_scalar(rewrite, dtype, (double)table->fact.shape[0].constant));
    rn_value *extended = RN_EMIT(rewrite, concat, &(rn_concat_params){0}, table, nothing);
    return RN_EMIT(rewrite, gather, NULL, extended, clipped);
}

static bool treats_rows_alike(const rn_match *match)
{
    const rn_node *node = match->root;
    const rn_fact *table = &match->values[TABLE]->fact;
    const rn_value *operand = match->values[OPERAND];
    const rn_value *rows = match->values[ROWS];
    const rn_gather_params *params = rows->producer->params;

    return (node->op->flags & RN_OP_ELEMENTWISE) != 0 && (node->op->flags & RN_OP_PURE) != 0 &&
           node->output_count == 1 && table->rank == 2 && rn_axis(params->axis, 2) == 0 &&
           table->dtype == RN_F32 && node->outputs[0]->fact.dtype == RN_F32 &&
           rn_fact_count(table) <= LARGEST_TABLE &&
           rn_fact_same_shape(&rows->fact, &node->outputs[0]->fact) &&
           (operand == NULL || is_one_row(&operand->fact, RN_MAX_RANK));
}

static rn_value *compute_on_table(rn_rewrite *rewrite)
{
    rn_value *operand = rewrite->values[OPERAND];
    rn_value *inputs[] = {rewrite->values[TABLE], NULL};
    if (operand != NULL) {
        rn_dim length = rn_dim_int(rn_fact_count(&operand->fact));
        inputs[1] = rn_emit_reshape(rewrite, operand, &length, 1);
    }

    const rn_node *node = rewrite->root;
    rn_value *table =
        rn_rewrite_emit(rewrite, node->op, node->params, inputs, 1 + (operand != NULL));
    return RN_EMIT(rewrite, gather, NULL, table, rewrite->values[INDICES]);
}

/* Relative positions are so scored: each query meets many copies of a few rows. */
static bool multiplies_repeated_rows(const rn_match *match)
{
    const rn_matmul_params *product = match->root->params;
    const rn_gather_params *gather = match->values[ROWS]->producer->params;
    const rn_fact *table = &match->values[TABLE]->fact;
    const rn_fact *left = &match->values[OPERAND]->fact;
    const rn_fact *indices = &match->values[INDICES]->fact;
    if (!product->transpose_right || table->dtype != RN_F32 || table->rank != 2 ||
        rn_axis(gather->axis, 2) != 0 || indices->rank < 1 || left->rank != indices->rank + 1) {
        return false;
    }

    bool fits = true;
    for (int axis = 0; fits && axis < indices->rank - 1; axis++) {
        fits = rn_dim_same(left->shape[axis], indices->shape[axis]);
    }

    rn_dim picks = indices->shape[indices->rank - 1];
    return fits &&
           table->shape[0].constant <= (rn_dim_is_int(picks) ? picks.constant : USUAL_PICKS);
}

static rn_value *gather_products(rn_rewrite *rewrite)
{
    const rn_fact *output = &rewrite->root->outputs[0]->fact;
    rn_dim shape[RN_MAX_RANK];
    memcpy(shape, output->shape, (size_t)output->rank * sizeof *shape);
    shape[output->rank - 2] = rn_dim_int(1);

    rn_value *row = rn_emit_reshape(rewrite, rewrite->values[INDICES], shape, output->rank);
    rn_value *indices =
        RN_EMIT(rewrite, expand, NULL, row, rn_rewrite_dims(rewrite, output->shape, output->rank));
    rn_value *products = RN_EMIT(rewrite, matmul, rewrite->root->params, rewrite->values[OPERAND],
                                 rewrite->values[TABLE]);
    return RN_EMIT(rewrite, gather_elements, &(rn_gather_params){output->rank - 1}, products,
                   indices);
}

RN_NAMED_PATTERN(one_hot, RN_OP(cast, RN_OP(equal, RN_VAR(INDICES), RN_CONST(CLASSES))));
RN_NAMED_PATTERN(table_rows, RN_OP_AS(ROWS, gather, RN_CONST(TABLE), RN_VAR(INDICES)));

const rn_rule rn_one_hot_rules[] = {
    {
        .name = "one-hot-product-to-gather",
        .pattern = RN_OP(matmul, &one_hot, RN_CONST(TABLE)),
        .where = picks_rows,
        .build = gather_rows,
    },
    {0},
};

const rn_rule rn_table_rules[] = {
    {
        .name = "elementwise-into-table",
        .pattern = RN_EITHER(RN_ANY_OP_AS(RN_NO_SLOT, &table_rows),
                             RN_ANY_OP_AS(RN_NO_SLOT, &table_rows, RN_CONST(OPERAND))),
        .where = treats_rows_alike,
        .build = compute_on_table,
    },
    {0},
};

const rn_rule rn_table_product_rules[] = {
    {
        .name = "product-before-gather",
        .pattern = RN_OP(matmul, RN_VAR(OPERAND), &table_rows),
        .where = multiplies_repeated_rows,
        .build = gather_products,
        .changes_rounding = true,
        .cannot_stream = true,
    },
    {0},
};
