/* CDist: the distance from each row of one matrix to each row of another. */
#include "ops/linalg/matmul.h"
#include "ops/reduce/reduce.h"
#include "ops/shared/expand.h"

typedef enum {
    METRIC_SQUARED,
    METRIC_EUCLIDEAN,
} distance_metric;

typedef struct {
    distance_metric metric;
} distance_params;

static const char *const metric_names[] = {"sqeuclidean", "euclidean", NULL};

static const rn_attr_spec distance_attrs[] = {
    RN_ATTR_CHOICE(distance_params, metric, metric_names),
    {0},
};

static rn_value *emit_squared_lengths(rn_rewrite *rewrite, rn_value *rows, bool is_column)
{
    return RN_EMIT(rewrite, reduce_sum_square, &(rn_reduce_params){.keepdims = is_column}, rows,
                   RN_EMIT_INTS(rewrite, 1));
}

/* |a|^2 + |b|^2 - 2 a b, which makes the work one product. Rounding can take it below zero. */
static rn_value *expand_distance(rn_rewrite *rewrite)
{
    rn_value *const *inputs = rewrite->root->inputs;
    RN_EXPAND_REQUIRE(rewrite, inputs[0]->fact.rank == 2 && inputs[1]->fact.rank == 2,
                      RN_INVALID_MODEL, "A and B must be matrices");

    rn_gemm_params product = {.alpha = -2, .beta = 1, .trans_b = true};
    rn_value *squares = RN_EMIT(rewrite, gemm, &product, inputs[0], inputs[1],
                                emit_squared_lengths(rewrite, inputs[1], false));
    squares = rn_emit_add(rewrite, squares, emit_squared_lengths(rewrite, inputs[0], true));
    squares = RN_EMIT(rewrite, relu, NULL, squares);

    bool takes_root = ((const distance_params *)rewrite->root->params)->metric == METRIC_EUCLIDEAN;
    return takes_root ? RN_EMIT(rewrite, sqrt, NULL, squares) : squares;
}

const rn_op rn_op_cdist = {
    .id = RN_ID(cdist),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "CDist",
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE}),
    RN_OP_PARAMS(distance_params, distance_attrs),
    .expand = expand_distance,
};
