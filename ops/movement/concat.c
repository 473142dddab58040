/* Concat: tensors joined along one axis. */
#include "ops/movement/concat.h"

#include "ops/kernels/transpose.h"
#include "ops/movement/copy.h"
#include "ops/shared/operators.h"
#include "runtime/graph/graph.h"

static const rn_attr_spec concat_attrs[] = {
    RN_ATTR_REQUIRED_INT(rn_concat_params, axis),
    {0},
};

/*
 * Of two formulas for one axis, that of a piece which is not empty, since an empty one need not
 * fit. `length` is that of the pieces so far, and `added` that of the next.
 */
static rn_dim filled_size(rn_dims *dims, rn_dim known, rn_dim length, rn_dim size, rn_dim added)
{
    if (rn_dim_lowest(length) > 0) {
        return known;
    }
    if (rn_dim_lowest(added) > 0) {
        return size;
    }
    if (rn_dim_is_opaque(added)) {
        return known;
    }

    /* As a maximum, the choice is a single factor in later formulas, and divides out of them. */
    rn_dim is_filled = rn_dim_min(dims, added, rn_dim_int(1));
    rn_dim is_empty = rn_dim_affine(dims, is_filled, -1, 1);
    return rn_dim_max(dims, rn_dim_mul(dims, known, is_empty), rn_dim_mul(dims, size, is_filled));
}

/* Takes in a piece's sizes along the other axes, keeping the better known of each. */
static rn_status match_piece(rn_infer *ctx, int index, int joined_axis, rn_dim length,
                             rn_fact *output)
{
    const rn_dim *shape = ctx->inputs[index]->shape;
    for (int axis = 0; axis < output->rank; axis++) {
        rn_dim size = shape[axis];
        rn_dim *known = &output->shape[axis];
        if (axis == joined_axis || rn_dim_same(*known, size)) {
            continue;
        }

        RN_REQUIRE(ctx, rn_infer_may_equal(ctx, *known, size),
                   "input %d differs from the others along axis %d", index, axis);
        if (rn_dim_is_opaque(*known) && rn_dim_is_opaque(size)) {
            *known = rn_dim_opaque_size(ctx->dims);
        } else if (rn_dim_is_int(size) || rn_dim_is_opaque(*known)) {
            *known = size;
        } else if (!rn_dim_is_int(*known) && !rn_dim_is_opaque(size)) {
            *known = filled_size(ctx->dims, *known, length, size, shape[joined_axis]);
        }
    }
    return RN_OK;
}

/*
 * A piece that adds nothing need not fit, as when a detector has found nothing. But if this very
 * piece gave the output a fixed size at load, or the only known one, other nodes are built on that.
 */
static rn_status check_empty_piece(rn_infer *ctx, int index, int joined_axis, const rn_fact *output)
{
    if (ctx->is_loading) {
        return RN_OK;
    }

    const rn_fact *piece = &ctx->node->inputs[index]->fact;
    const rn_fact *expected = &ctx->node->outputs[0]->fact;
    for (int axis = 0; axis < RN_MIN(piece->rank, expected->rank); axis++) {
        bool is_relied_on =
            axis != joined_axis && rn_dim_same(piece->shape[axis], expected->shape[axis]);
        RN_REQUIRE(ctx,
                   !is_relied_on || rn_infer_may_equal(ctx, ctx->inputs[index]->shape[axis],
                                                       output->shape[axis]),
                   "input %d differs from the others along axis %d", index, axis);
    }
    return RN_OK;
}

static rn_status concat_infer(rn_infer *ctx)
{
    const rn_concat_params *params = ctx->params;
    rn_fact output = *ctx->inputs[0];

    int axis = 0;
    rn_dim length = rn_dim_int(0);
    RN_TRY(rn_infer_axis(ctx, params->axis, output.rank, &axis));

    for (int i = 0; i < ctx->input_count; i++) {
        const rn_fact *piece = ctx->inputs[i];
        RN_REQUIRE(ctx, piece->rank == output.rank,
                   "input %d has rank %d, but the first has rank %d", i, piece->rank, output.rank);
        if (!rn_dim_is(piece->shape[axis], 0)) {
            output = rn_dim_is(length, 0) ? *piece : output;
            RN_TRY(match_piece(ctx, i, axis, length, &output));
            length = rn_dim_add(ctx->dims, length, piece->shape[axis]);
        }
    }

    for (int i = 0; i < ctx->input_count; i++) {
        if (rn_dim_is(ctx->inputs[i]->shape[axis], 0)) {
            RN_TRY(check_empty_piece(ctx, i, axis, &output));
        }
    }
    output.shape[axis] = length;
    return rn_infer_output_like(ctx, 0, &output);
}

/* Whether it takes one 32-bit element from each of two pieces in turn. */
static bool zips(const rn_plan *ctx, int axis)
{
    const rn_tensor *output = ctx->outputs[0];
    return ctx->input_count == 2 && rn_dtype_size(output->dtype) == sizeof(float) &&
           ctx->inputs[0]->shape[axis] == 1 && rn_tensor_extent(output, axis, output->rank) == 2 &&
           rn_tensor_extent(output, 0, axis) > 1;
}

/* The plan is one list of copies for each input. There is none for a Concat that zips. */
static rn_status concat_plan(rn_plan *ctx)
{
    const rn_concat_params *params = ctx->params;
    const rn_tensor *output = ctx->outputs[0];
    int axis = rn_axis(params->axis, output->rank);
    if (zips(ctx, axis)) {
        return RN_OK;
    }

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

static void zip_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    ctx->machine->kernels->transpose->zip((float *)ctx->outputs[0]->data + 2 * begin,
                                          (const float *)ctx->inputs[0]->data + begin,
                                          (const float *)ctx->inputs[1]->data + begin, end - begin);
}

static rn_status concat_run(const rn_run *ctx)
{
    rn_copies *const *pieces = ctx->plan;
    if (pieces == NULL) {
        rn_workers_for(ctx->machine->workers, rn_tensor_count(ctx->inputs[0]),
                       RN_COPY_GRAIN_BYTES / (2 * sizeof(float)), zip_range, (void *)ctx);
        return RN_OK;
    }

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
