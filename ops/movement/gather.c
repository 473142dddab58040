/* Gather, GatherElements and GatherND: the parts of a tensor that indices pick. */
#include "ops/movement/gather.h"

#include "ops/movement/indexing.h"
#include "ops/shared/operators.h"

enum {
    CACHED_POSITIONS = 2048
};

static const rn_attr_spec gather_attrs[] = {
    RN_ATTR_INT(rn_gather_params, axis, 0),
    {0},
};

/* Picks blocks, each the axes from `first_whole_axis` on, at the positions in the scratch. */
static rn_picking describe_picking(const rn_run *ctx, int first_whole_axis, size_t position_count)
{
    const rn_tensor *data = ctx->inputs[0];
    return (rn_picking){
        .target = ctx->outputs[0]->data,
        .source = data->data,
        .positions = (const size_t *)ctx->scratch,
        .position_count = position_count,
        .group_count = 1,
        .block_size =
            rn_tensor_extent(data, first_whole_axis, data->rank) * rn_dtype_size(data->dtype),
    };
}

static rn_status gather_infer(rn_infer *ctx)
{
    const rn_gather_params *params = ctx->params;
    const rn_fact *data = ctx->inputs[0];
    const rn_fact *indices = ctx->inputs[1];

    int gathered_axis = 0;
    RN_TRY(rn_infer_axis(ctx, params->axis, data->rank, &gathered_axis));

    rn_dim shape[2 * RN_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < data->rank; axis++) {
        if (axis != gathered_axis) {
            shape[rank++] = data->shape[axis];
            continue;
        }
        for (int i = 0; i < indices->rank; i++) {
            shape[rank++] = indices->shape[i];
        }
    }
    return rn_infer_output(ctx, 0, data->dtype, shape, rank);
}

/* There is a plan only for evenly spaced indices, which make a strided copy or even a view. */
static rn_status gather_plan(rn_plan *ctx)
{
    const rn_gather_params *params = ctx->params;
    const rn_tensor *data = ctx->inputs[0];
    int axis = rn_axis(params->axis, data->rank);
    int index_rank = ctx->inputs[1]->rank;
    RN_TRY(rn_plan_positions(ctx));

    /* Other operators could not read a view of a table that lies unaligned in its file. */
    rn_layout lattice;
    if (!rn_is_aligned(ctx->infer->inputs[0]->data, data->dtype) ||
        !rn_plan_finds_lattice(ctx, index_rank, axis, 1, &lattice)) {
        return RN_OK;
    }

    rn_layout whole = rn_layout_of(data);
    rn_region region = rn_region_of(ctx->outputs[0]);
    region.source.offset = lattice.offset;
    for (int i = 0; i < region.rank; i++) {
        if (i >= axis && i < axis + index_rank) {
            region.source.strides[i] = lattice.strides[i - axis];
        } else {
            region.source.strides[i] = whole.strides[i < axis ? i : i - index_rank + 1];
        }
    }
    return rn_plan_rearrangement(ctx, &region);
}

static rn_status gather_run(const rn_run *ctx)
{
    if (ctx->plan != NULL) {
        return rn_run_rearrangement(ctx);
    }

    const rn_gather_params *params = ctx->params;
    const rn_tensor *data = ctx->inputs[0];
    int axis = rn_axis(params->axis, data->rank);
    RN_TRY(rn_locate_along_axis(ctx, axis, (size_t *)ctx->scratch));

    rn_picking picking = describe_picking(ctx, axis + 1, rn_tensor_count(ctx->inputs[1]));
    picking.group_count = rn_tensor_extent(data, 0, axis);
    picking.source_group_blocks = (size_t)data->shape[axis];
    rn_pick(ctx->machine->workers, &picking);
    return RN_OK;
}

/* Along time it can pick fixed frames, all counted from the start or all from the end. */
static rn_status gather_stream(rn_timing *ctx)
{
    const rn_gather_params *params = ctx->infer->params;
    const rn_fact *data = ctx->infer->inputs[0];
    const rn_fact *indices = ctx->infer->inputs[1];
    int time = ctx->receptive_fields[0].axis;
    if (time != rn_axis(params->axis, data->rank)) {
        return rn_stream_each_frame(ctx);
    }

    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
    for (int64_t i = 0; indices->data != NULL && i < rn_fact_count(indices); i++) {
        lowest = RN_MIN(lowest, rn_fact_int(indices, i));
        highest = RN_MAX(highest, rn_fact_int(indices, i));
    }
    if (lowest > highest || (lowest < 0 && highest >= 0) || lowest < -RN_MAX_SYMBOL ||
        highest > RN_MAX_SYMBOL) {
        return rn_refuse_indices_along_time(ctx);
    }

    rn_timing_window(ctx, 0, 0, 0, lowest < 0 ? -lowest - 1 : highest);
    if (lowest < 0) {
        ctx->receptive_fields[0].shift =
            rn_dim_affine(ctx->infer->dims, data->shape[time], 1, lowest);
        ctx->waits_for_end = true;
    }
    return RN_OK;
}

const rn_op rn_op_gather = {
    .id = RN_ID(gather),
    .name = "Gather",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED | RN_UNALIGNED}, {RN_INDICES, 0}),
    RN_OP_PARAMS(rn_gather_params, gather_attrs),
    .infer = gather_infer,
    .plan = gather_plan,
    .run = gather_run,
    .stream = gather_stream,
};

static rn_status gather_elements_infer(rn_infer *ctx)
{
    const rn_gather_params *params = ctx->params;
    const rn_fact *indices = ctx->inputs[1];

    RN_TRY(rn_infer_element_indices(ctx, params->axis));
    return rn_infer_output(ctx, 0, ctx->inputs[0]->dtype, indices->shape, indices->rank);
}

static rn_status gather_elements_run(const rn_run *ctx)
{
    const rn_gather_params *params = ctx->params;
    int rank = ctx->inputs[0]->rank;
    size_t count = rn_tensor_count(ctx->inputs[1]);
    int axis = rn_axis(params->axis, rank);

    /* One thread picks positions while they are in its cache. Several share them all. */
    bool is_alone = rn_workers_count(ctx->machine->workers) == 1;
    size_t done = is_alone ? rn_pick_plain_elements(ctx, axis) : 0;
    size_t batch = is_alone ? CACHED_POSITIONS : count;

    for (size_t first = done; first < count; first += batch) {
        size_t end = RN_MIN(first + batch, count);
        RN_TRY(rn_locate_elements(ctx, axis, first, end, (size_t *)ctx->scratch));

        rn_picking picking = describe_picking(ctx, rank, end - first);
        picking.target = (char *)picking.target + first * picking.block_size;
        rn_pick(ctx->machine->workers, &picking);
    }
    return RN_OK;
}

static rn_status gather_elements_stream(rn_timing *ctx)
{
    const rn_gather_params *params = ctx->infer->params;
    int axis = rn_axis(params->axis, ctx->infer->inputs[0]->rank);

    /* Along other axes an index stands for its own position, so the data must move with it. */
    int time = ctx->receptive_fields[1].axis;
    if (ctx->receptive_fields[0].axis != (time == axis ? RN_NO_AXIS : time)) {
        return rn_refuse_indices_along_time(ctx);
    }
    return rn_stream_each_frame(ctx);
}

const rn_op rn_op_gather_elements = {
    .id = RN_ID(gather_elements),
    .name = "GatherElements",
    .first_opset = 11,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED | RN_UNALIGNED}, {RN_INDICES, 0}),
    RN_OP_PARAMS(rn_gather_params, gather_attrs),
    .infer = gather_elements_infer,
    .plan = rn_plan_positions,
    .run = gather_elements_run,
    .stream = gather_elements_stream,
};

typedef struct {
    int64_t batch_dims;
} gather_nd_params;

static const rn_attr_spec gather_nd_attrs[] = {
    RN_ATTR_INT(gather_nd_params, batch_dims, 0),
    {0},
};

static rn_status gather_nd_infer(rn_infer *ctx)
{
    const gather_nd_params *params = ctx->params;

    rn_fact slices;
    RN_TRY(rn_infer_slices(ctx, params->batch_dims, 1, &slices));
    return rn_infer_output_like(ctx, 0, &slices);
}

static rn_status gather_nd_run(const rn_run *ctx)
{
    const gather_nd_params *params = ctx->params;
    const rn_tensor *indices = ctx->inputs[1];
    RN_TRY(rn_locate_slices(ctx, (int)params->batch_dims, (size_t *)ctx->scratch));

    int first_free = (int)(params->batch_dims + indices->shape[indices->rank - 1]);
    rn_picking picking =
        describe_picking(ctx, first_free, rn_tensor_extent(indices, 0, indices->rank - 1));
    rn_pick(ctx->machine->workers, &picking);
    return RN_OK;
}

static rn_status gather_nd_stream(rn_timing *ctx)
{
    const gather_nd_params *params = ctx->infer->params;
    const rn_fact *indices = ctx->infer->inputs[1];
    int time = ctx->receptive_fields[0].axis;

    int64_t first_free = params->batch_dims + indices->shape[indices->rank - 1].constant;
    if (time >= params->batch_dims && time < first_free) {
        return rn_refuse_indices_along_time(ctx);
    }
    return rn_stream_each_frame(ctx);
}

const rn_op rn_op_gather_nd = {
    .id = RN_ID(gather_nd),
    .name = "GatherND",
    .first_opset = 11,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED | RN_UNALIGNED}, {RN_INDICES, 0}),
    RN_OP_PARAMS(gather_nd_params, gather_nd_attrs),
    .infer = gather_nd_infer,
    .plan = rn_plan_positions,
    .run = gather_nd_run,
    .stream = gather_nd_stream,
};
