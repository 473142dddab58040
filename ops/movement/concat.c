/* Concat: tensors joined along one axis. */
#include "ops/movement/concat.h"

#include "ops/movement/copy.h"
#include "ops/shared/operators.h"

static const rn_attr_spec concat_attrs[] = {
    RN_ATTR_REQUIRED_INT(rn_concat_params, axis),
    {0},
};

static rn_status append_input(rn_infer *ctx, int index, int joined_axis, rn_fact *output)
{
    const rn_fact *input = ctx->inputs[index];
    RN_REQUIRE(ctx, input->rank == output->rank, "input %d has rank %d, but the first has rank %d",
               index, input->rank, output->rank);

    for (int axis = 0; axis < output->rank; axis++) {
        rn_dim size = input->shape[axis];
        rn_dim *joined = &output->shape[axis];
        if (axis == joined_axis) {
            *joined = rn_dim_add(ctx->dims, *joined, size);
            continue;
        }

        RN_REQUIRE(ctx, rn_infer_may_equal(ctx, *joined, size),
                   "input %d differs from the others along axis %d", index, axis);
        if (rn_dim_is_int(size) || rn_dim_is_opaque(*joined)) {
            *joined = size;
        }
    }
    return RN_OK;
}

static rn_status concat_infer(rn_infer *ctx)
{
    const rn_concat_params *params = ctx->params;
    rn_fact output = *ctx->inputs[0];

    int axis = 0;
    RN_TRY(rn_infer_axis(ctx, params->axis, output.rank, &axis));
    for (int i = 1; i < ctx->input_count; i++) {
        RN_TRY(append_input(ctx, i, axis, &output));
    }
    return rn_infer_output_like(ctx, 0, &output);
}

/* The plan is one list of copies for each input. */
static rn_status concat_plan(rn_plan *ctx)
{
    const rn_concat_params *params = ctx->params;
    const rn_tensor *output = ctx->outputs[0];
    int axis = rn_axis(params->axis, output->rank);

    rn_copies **pieces = RN_PLAN_NEW(ctx, rn_copies *, (size_t)ctx->input_count);
    if (pieces == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_region region = rn_region_of(output);
    for (int i = 0; i < ctx->input_count; i++) {
        region.shape[axis] = ctx->inputs[i]->shape[axis];
        region.source = rn_layout_of(ctx->inputs[i]);
        RN_TRY(rn_copies_add(&pieces[i], ctx, &region, output->dtype));
        region.target.offset += region.shape[axis] * region.target.strides[axis];
    }

    ctx->plan = pieces;
    ctx->is_join = rn_tensor_extent(output, 0, axis) == 1;
    return RN_OK;
}

static rn_status concat_run(const rn_run *ctx)
{
    rn_copies *const *pieces = ctx->plan;
    for (int i = 0; i < ctx->input_count; i++) {
        rn_copies_run(pieces[i], ctx->machine, ctx->outputs[0]->data, ctx->inputs[i]->data);
    }
    return RN_OK;
}

/* Along time, each piece starts where those before it end. */
static rn_status concat_stream(rn_timing *ctx)
{
    const rn_concat_params *params = ctx->infer->params;
    int axis = rn_axis(params->axis, ctx->infer->outputs[0].rank);
    if (axis != ctx->output_axis) {
        return rn_stream_each_frame(ctx);
    }

    rn_dim shift = rn_dim_int(0);
    for (int i = 0; i < ctx->infer->input_count; i++) {
        if (ctx->receptive_fields[i].axis != RN_NO_AXIS && ctx->receptive_fields[i].axis != axis) {
            return RN_CANNOT_STREAM("input %d does not fit the others at every length of signal: "
                                    "export the model with a dynamic time axis",
                                    i);
        }

        rn_timing_window(ctx, i, 1, 0, 0);
        ctx->receptive_fields[i].axis = axis;
        ctx->receptive_fields[i].shift = shift;
        shift = rn_dim_sub(ctx->infer->dims, shift, ctx->infer->inputs[i]->shape[axis]);
    }

    ctx->may_end_early = true;
    return RN_OK;
}

const rn_op rn_op_concat = {
    .id = RN_ID(concat),
    .name = "Concat",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_VARIADIC | RN_SAME_DTYPE | RN_MOVED}),
    RN_OP_PARAMS(rn_concat_params, concat_attrs),
    .infer = concat_infer,
    .plan = concat_plan,
    .run = concat_run,
    .stream = concat_stream,
};
