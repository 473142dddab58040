/* The ten Reduce operators: their axes and shapes. */
#include "ops/reduce/reduce.h"

static const rn_attr_spec reduce_attrs[] = {
    RN_ATTR_BOOL(rn_reduce_params, keepdims, true),
    RN_ATTR_BOOL(rn_reduce_params, noop_with_empty_axes, false),
    {0},
};

rn_status rn_reduce_axes(rn_infer *ctx, unsigned *mask, bool *is_known)
{
    const rn_reduce_params *params = ctx->params;
    int rank = ctx->inputs[0]->rank;

    rn_dim_list axes;
    RN_TRY(rn_infer_list(ctx, 1, &axes));
    *is_known = rn_dim_list_is_ints(&axes);
    *mask = axes.count == 0 && !params->noop_with_empty_axes ? (1U << rank) - 1 : 0;

    for (int i = 0; i < axes.count && *is_known; i++) {
        int axis = 0;
        RN_TRY(rn_infer_axis(ctx, axes.at[i].constant, rank, &axis));
        *mask |= 1U << axis;
    }
    return RN_OK;
}

static rn_status infer_without_axes(rn_infer *ctx)
{
    const rn_reduce_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];

    /* Of several axes, some may be the same. */
    bool drops_one = rn_fact_count(ctx->inputs[1]) == 1 && input->rank > 0;
    if (!params->keepdims && !drops_one) {
        return rn_infer_output_unranked(ctx, 0, input->dtype);
    }

    rn_dim shape[RN_MAX_RANK];
    int rank = params->keepdims ? input->rank : input->rank - 1;
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = rn_dim_opaque_size(ctx->dims);
    }
    return rn_infer_output(ctx, 0, input->dtype, shape, rank);
}

typedef rn_dim size_fold(rn_dims *dims, rn_dim left, rn_dim right);

static size_fold *size_fold_of(const rn_op *op)
{
    switch (op->id) {
    case RN_ID(reduce_sum):
        return rn_dim_add;
    case RN_ID(reduce_prod):
        return rn_dim_mul;
    case RN_ID(reduce_max):
        return rn_dim_max;
    case RN_ID(reduce_min):
        return rn_dim_min;
    default:
        return NULL;
    }
}

/* The sum, product or extreme of a list of sizes is a formula too. */
static rn_status fold_sizes(rn_infer *ctx)
{
    size_fold *fold = size_fold_of(ctx->op);
    const rn_fact *input = ctx->inputs[0];

    bool is_narrow_float = rn_dtype_traits_of(input->dtype)->format != NULL;
    bool has_sizes = input->data == NULL && input->values != NULL && rn_fact_count(input) > 0;
    if (fold == NULL || !has_sizes || is_narrow_float || rn_fact_count(&ctx->outputs[0]) != 1) {
        return RN_OK;
    }
    RN_TRY(rn_dims_status(ctx->dims));

    rn_dim result = input->values[0];
    for (int64_t i = 1; i < rn_fact_count(input); i++) {
        result = fold(ctx->dims, result, input->values[i]);
    }

    /* After an overflow the node is just left to run. */
    return rn_dims_status(ctx->dims) == RN_OK ? rn_infer_output_values(ctx, 0, &result) : RN_OK;
}

static rn_status reduce_infer(rn_infer *ctx)
{
    const rn_reduce_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];

    unsigned mask = 0;
    bool is_known = false;
    RN_TRY(rn_reduce_axes(ctx, &mask, &is_known));
    if (!is_known) {
        return infer_without_axes(ctx);
    }

    rn_dim shape[RN_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < input->rank; axis++) {
        if (!(mask >> axis & 1)) {
            shape[rank++] = input->shape[axis];
        } else if (params->keepdims) {
            shape[rank++] = rn_dim_int(1);
        }
    }

    RN_TRY(rn_infer_output(ctx, 0, input->dtype, shape, rank));
    return fold_sizes(ctx);
}

/* The last arguments are the fields of an rn_reduction. */
#define REDUCE(definition, onnx_name, dtypes, ...)              \
    const rn_op rn_op_##definition = {                          \
        .id = RN_ID(definition),                                \
        .name = (onnx_name),                                    \
        .flags = RN_OP_PURE,                                    \
        .compute = RN_COMPUTE_WIDE,                             \
        RN_OP_INPUTS({(dtypes), 0}, {RN_INDICES, RN_OPTIONAL}), \
        RN_OP_PARAMS(rn_reduce_params, reduce_attrs),           \
        .data = &(const rn_reduction){__VA_ARGS__},             \
        .infer = reduce_infer,                                  \
        .plan = rn_reduce_plan,                                 \
        .run = rn_reduce_run,                                   \
        .stream = rn_stream_each_frame,                         \
    }

REDUCE(reduce_sum, "ReduceSum", RN_NUMBERS, .fold = RN_FOLD_SUM);
REDUCE(reduce_mean, "ReduceMean", RN_NUMBERS, .fold = RN_FOLD_SUM, .finish = RN_FINISH_MEAN);
REDUCE(reduce_prod, "ReduceProd", RN_NUMBERS, .is_product = true);
REDUCE(reduce_min, "ReduceMin", RN_NUMBERS | RN_SET(RN_BOOL), .fold = RN_FOLD_MIN);
REDUCE(reduce_max, "ReduceMax", RN_NUMBERS | RN_SET(RN_BOOL), .fold = RN_FOLD_MAX);
REDUCE(reduce_sum_square, "ReduceSumSquare", RN_NUMBERS, .fold = RN_FOLD_SUM_SQUARES);
REDUCE(reduce_l1, "ReduceL1", RN_NUMBERS, .fold = RN_FOLD_SUM_ABS);
REDUCE(reduce_l2, "ReduceL2", RN_NUMBERS, .fold = RN_FOLD_SUM_SQUARES, .finish = RN_FINISH_SQRT);
REDUCE(reduce_log_sum, "ReduceLogSum", RN_NUMBERS, .fold = RN_FOLD_SUM, .finish = RN_FINISH_LOG);
REDUCE(reduce_log_sum_exp, "ReduceLogSumExp", RN_NUMBERS, .fold = RN_FOLD_LOG_SUM_EXP);
