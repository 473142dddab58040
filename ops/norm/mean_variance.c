/* MeanVarianceNormalization: brings the mean over some axes to 0, and the variance to 1. */
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "runtime/tensor/walker.h"

#include <math.h>
#include <string.h>

typedef struct {
    rn_int_list axes;
    float epsilon; /* added to the standard deviation, not to the variance */

    /* Of the experimental form, before opset 9. */
    bool across_channels;
    bool normalize_variance;
} standardize_params;

static const rn_attr_spec standardize_attrs[] = {
    RN_ATTR_INT_LIST(standardize_params, axes),
    RN_ATTR_FLOAT(standardize_params, epsilon, 1e-9f),
    RN_ATTR_BOOL(standardize_params, across_channels, false),
    RN_ATTR_BOOL(standardize_params, normalize_variance, true),
    {0},
};

static rn_status infer_axes(rn_infer *ctx, rn_axis_list *axes)
{
    static const rn_int_list all_but_channels = {.count = 3, .at = {0, 2, 3}};
    const standardize_params *params = ctx->params;
    rn_int_list given =
        params->axes.is_given || params->across_channels ? params->axes : all_but_channels;

    RN_TRY(rn_infer_drop_repeats(ctx, ctx->inputs[0]->rank, &given));
    return rn_infer_axes_or_all(ctx, &given, axes);
}

static rn_status standardize_infer(rn_infer *ctx)
{
    rn_axis_list axes;
    RN_TRY(infer_axes(ctx, &axes));
    return rn_infer_output_like(ctx, 0, ctx->inputs[0]);
}

/* A group is the elements that are normalized together. Its moments are in the scratch. */
typedef struct {
    double sum;
    double squares; /* of the deviations from the mean */
} moments;

typedef struct {
    rn_walk walk; /* gives each element's group */
    size_t group_count;
} standardize_plan;

static rn_status plan_groups(rn_plan *ctx)
{
    rn_axis_list axes;
    RN_TRY(infer_axes(ctx->infer, &axes));
    standardize_plan *plan = RN_PLAN_NEW(ctx, standardize_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_tensor groups = *ctx->inputs[0];
    for (int i = 0; i < axes.count; i++) {
        groups.shape[axes.at[i]] = 1;
    }

    rn_walk_init(&plan->walk, ctx->inputs[0]->shape, groups.rank);
    rn_walk_add_broadcast(&plan->walk, groups.shape, groups.rank);
    rn_walk_merge(&plan->walk);
    plan->group_count = rn_tensor_count(&groups);
    rn_plan_scratch(ctx, rn_size_mul(plan->group_count, sizeof(moments)));
    ctx->plan = plan;
    return RN_OK;
}

typedef enum {
    FIND_MEANS,
    FIND_VARIANCES,
    NORMALIZE,
} sweep_kind;

static void sweep(const rn_run *ctx, sweep_kind kind)
{
    const standardize_plan *plan = ctx->plan;
    const standardize_params *params = ctx->params;
    const double *input = ctx->inputs[0]->data;
    double *output = ctx->outputs[0]->data;
    size_t count = rn_walk_count(&plan->walk);
    size_t stride = (size_t)rn_walk_row_stride(&plan->walk, 0);
    double members = (double)count / (double)plan->group_count;

    rn_cursor row;
    for (rn_cursor_start(&row, &plan->walk, 0, count); row.length > 0; rn_cursor_next(&row)) {
        for (size_t i = 0; i < row.length; i++) {
            moments *group = (moments *)ctx->scratch + row.offsets[0] + i * stride;
            double element = input[row.position + i];
            double deviation = element - group->sum / members;

            if (kind == FIND_MEANS) {
                group->sum += element;
            } else if (kind == FIND_VARIANCES) {
                group->squares += deviation * deviation;
            } else {
                double spread = sqrt(group->squares / members) + params->epsilon;
                output[row.position + i] =
                    params->normalize_variance ? deviation / spread : deviation;
            }
        }
    }
}

static rn_status standardize_run(const rn_run *ctx)
{
    const standardize_plan *plan = ctx->plan;
    memset(ctx->scratch, 0, plan->group_count * sizeof(moments));

    sweep(ctx, FIND_MEANS);
    sweep(ctx, FIND_VARIANCES);
    sweep(ctx, NORMALIZE);
    return RN_OK;
}

static rn_status standardize_stream(rn_timing *ctx)
{
    rn_axis_list axes;
    RN_TRY(infer_axes(ctx->infer, &axes));
    return rn_stream_outside_list(ctx, &axes);
}

const rn_op rn_op_mean_variance_normalization = {
    .id = RN_ID(mean_variance_normalization),
    .name = "MeanVarianceNormalization",
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_DOUBLE,
    RN_OP_INPUTS({RN_FLOATS, RN_IN_PLACE}),
    RN_OP_PARAMS(standardize_params, standardize_attrs),
    .infer = standardize_infer,
    .plan = plan_groups,
    .run = standardize_run,
    .stream = standardize_stream,
};
