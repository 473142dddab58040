/* Expand and Tile: a tensor repeated, by broadcasting or as a whole. */
#include "ops/movement/copy.h"
#include "ops/movement/fill.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

static rn_status expand_infer(rn_infer *ctx)
{
    rn_dim_list sizes;
    RN_TRY(rn_infer_sizes(ctx, 1, &sizes));
    if (sizes.count < 0) {
        return rn_infer_output_unsized(ctx, RN_RANK_UNKNOWN);
    }

    rn_fact output = *ctx->inputs[0];
    RN_TRY(rn_infer_broadcast(ctx, output.shape, &output.rank, sizes.at, sizes.count));
    return rn_infer_output_like(ctx, 0, &output);
}

static rn_status expand_plan(rn_plan *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    rn_layout dense = rn_layout_of(input);
    rn_region region = rn_region_of(ctx->outputs[0]);

    int64_t *strides = region.source.strides + (region.rank - input->rank);
    for (int axis = 0; axis < input->rank; axis++) {
        strides[axis] = input->shape[axis] == 1 ? 0 : dense.strides[axis];
    }
    return rn_plan_rearrangement(ctx, &region);
}

const rn_op rn_op_expand = {
    .id = RN_ID(expand),
    .name = "Expand",
    .first_opset = 8,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED}, {RN_INDICES, 0}),
    .infer = expand_infer,
    .plan = expand_plan,
    .run = rn_run_rearrangement,
    .stream = rn_fill_stream,
};

static rn_status tile_infer(rn_infer *ctx)
{
    rn_fact output = *ctx->inputs[0];

    rn_dim_list repeats;
    RN_TRY(rn_infer_sizes(ctx, 1, &repeats));
    if (repeats.count < 0) {
        return rn_infer_output_unsized(ctx, output.rank);
    }

    RN_REQUIRE(ctx, repeats.count == output.rank, "it has %d repeats for a tensor of rank %d",
               repeats.count, output.rank);
    for (int axis = 0; axis < output.rank; axis++) {
        output.shape[axis] = rn_dim_mul(ctx->dims, output.shape[axis], repeats.at[axis]);
    }
    return rn_infer_output_like(ctx, 0, &output);
}

/* Each axis becomes two: the repeats, which stay in place, and within them the axis itself. */
static rn_status tile_plan(rn_plan *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    rn_layout dense = rn_layout_of(input);

    rn_region region = {0};
    for (int axis = 0; axis < input->rank; axis++) {
        region.shape[region.rank++] = ctx->outputs[0]->shape[axis] / input->shape[axis];
        region.source.strides[region.rank] = dense.strides[axis];
        region.shape[region.rank++] = input->shape[axis];
    }
    return rn_plan_rearrangement(ctx, &region);
}

/* Along time, only one frame can be repeated: the rest would have to be kept for the next round. */
static rn_status tile_stream(rn_timing *ctx)
{
    RN_TRY(rn_fill_stream(ctx));

    rn_dim before = ctx->infer->inputs[0]->shape[RN_MAX(ctx->output_axis, 0)];
    if (ctx->output_axis != RN_NO_AXIS && rn_dim_highest(before) != 1 &&
        !rn_dim_same(before, ctx->length)) {
        return RN_CANNOT_STREAM(
            RN_NEEDS_ALL_OF_TIME("it repeats the whole signal",
                                 "repeat each frame instead, or repeat outside the model"));
    }
    return RN_OK;
}

const rn_op rn_op_tile = {
    .id = RN_ID(tile),
    .name = "Tile",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED}, {RN_INDICES, 0}),
    .infer = tile_infer,
    .plan = tile_plan,
    .run = rn_run_rearrangement,
    .stream = tile_stream,
};
