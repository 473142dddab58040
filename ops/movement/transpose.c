/* Transpose: the same axes in another order. */
#include "ops/shared/params.h"

#include "ops/movement/copy.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

static const rn_attr_spec transpose_attrs[] = {
    RN_ATTR_INT_LIST(rn_transpose_params, perm),
    {0},
};

static rn_status transpose_infer(rn_infer *ctx)
{
    const rn_transpose_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];

    RN_REQUIRE(ctx, params->perm.count == 0 || params->perm.count == input->rank,
               "perm has %d axes, but the input has %d", params->perm.count, input->rank);
    rn_axis_list distinct;
    RN_TRY(rn_infer_distinct_axes(ctx, &params->perm, input->rank, &distinct));

    rn_dim shape[RN_MAX_RANK];
    for (int axis = 0; axis < input->rank; axis++) {
        int source_axis = rn_transpose_source_axis(params, input->rank, axis);
        RN_REQUIRE(ctx, source_axis >= 0, "perm has the negative axis %d", source_axis);
        shape[axis] = input->shape[source_axis];
    }
    return rn_infer_output(ctx, 0, input->dtype, shape, input->rank);
}

static rn_status transpose_plan(rn_plan *ctx)
{
    rn_layout input = rn_layout_of(ctx->inputs[0]);
    rn_region region = rn_region_of(ctx->outputs[0]);

    for (int axis = 0; axis < region.rank; axis++) {
        int source_axis = rn_transpose_source_axis(ctx->params, region.rank, axis);
        region.source.strides[axis] = input.strides[source_axis];
    }
    return rn_plan_rearrangement(ctx, &region);
}

/* A frame stays as it is when only time, and axes of size 1, change places. */
static rn_status transpose_stream(rn_timing *ctx)
{
    const rn_fact *input = ctx->infer->inputs[0];
    int last = -1;
    ctx->is_alias = ctx->fold == 1;

    for (int axis = 0; axis < input->rank; axis++) {
        int source = rn_transpose_source_axis(ctx->infer->params, input->rank, axis);
        if (source != ctx->receptive_fields[0].axis && !rn_dim_is(input->shape[source], 1)) {
            ctx->is_alias &= source > last;
            last = source;
        }
    }
    return rn_stream_each_frame(ctx);
}

const rn_op rn_op_transpose = {
    .id = RN_ID(transpose),
    .name = "Transpose",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED}),
    RN_OP_PARAMS(rn_transpose_params, transpose_attrs),
    .infer = transpose_infer,
    .plan = transpose_plan,
    .run = rn_run_rearrangement,
    .stream = transpose_stream,
};
