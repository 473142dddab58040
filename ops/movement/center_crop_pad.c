/* CenterCropPad: brings axes to given sizes, by cutting or adding zeros evenly at both ends. */
#include "ops/movement/copy.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

#include <string.h>

typedef struct {
    rn_int_list axes;
} center_params;

static const rn_attr_spec center_attrs[] = {
    RN_ATTR_INT_LIST(center_params, axes),
    {0},
};

static rn_status center_infer(rn_infer *ctx)
{
    const center_params *params = ctx->params;

    rn_axis_list axes;
    rn_dim_list sizes;
    RN_TRY(rn_infer_axes_or_all(ctx, &params->axes, &axes));
    RN_TRY(rn_infer_exact_sizes(ctx, 1, axes.count, &sizes));

    rn_fact output = *ctx->inputs[0];
    for (int i = 0; i < axes.count; i++) {
        output.shape[axes.at[i]] = sizes.at[i];
    }
    return rn_infer_output_like(ctx, 0, &output);
}

static rn_status center_plan(rn_plan *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    const rn_tensor *output = ctx->outputs[0];
    rn_region region = rn_region_of(output);
    region.source = rn_layout_of(input);

    for (int axis = 0; axis < input->rank; axis++) {
        int64_t common = RN_MIN(input->shape[axis], output->shape[axis]);
        region.shape[axis] = common;
        region.source.offset += (input->shape[axis] - common) / 2 * region.source.strides[axis];
        region.target.offset += (output->shape[axis] - common) / 2 * region.target.strides[axis];
    }

    rn_copies *copies = NULL;
    RN_TRY(rn_copies_add(&copies, ctx, &region, output->dtype));
    ctx->plan = copies;
    return RN_OK;
}

static rn_status center_run(const rn_run *ctx)
{
    memset(ctx->outputs[0]->data, 0, rn_tensor_bytes(ctx->outputs[0]));
    rn_copies_run(ctx->plan, ctx->machine, ctx->outputs[0]->data, ctx->inputs[0]->data);
    return RN_OK;
}

static rn_status center_stream(rn_timing *ctx)
{
    const center_params *params = ctx->infer->params;

    rn_axis_list axes;
    RN_TRY(rn_infer_axes_or_all(ctx->infer, &params->axes, &axes));
    return rn_stream_outside_list(ctx, &axes);
}

const rn_op rn_op_center_crop_pad = {
    .id = RN_ID(center_crop_pad),
    .name = "CenterCropPad",
    .first_opset = 18,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED}, {RN_INDICES, 0}),
    RN_OP_PARAMS(center_params, center_attrs),
    .infer = center_infer,
    .plan = center_plan,
    .run = center_run,
    .stream = center_stream,
};
