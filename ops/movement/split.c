/* Split: a tensor cut into pieces along one axis. */
#include "ops/movement/split.h"

#include "ops/movement/copy.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

static const rn_attr_spec split_attrs[] = {
    RN_ATTR_INT(rn_split_params, axis, 0),
    RN_ATTR_INT(rn_split_params, num_outputs, RN_ATTR_ABSENT),
    {0},
};

/* `listed` is how many sizes the second input has: 0 for none, and -1 while that is not known. */
static rn_dim piece_size(rn_infer *ctx, int index, rn_dim whole, int64_t listed)
{
    const rn_split_params *params = ctx->params;
    rn_dim count = rn_dim_int(ctx->output_count);

    if (listed != 0) {
        return listed > 0 ? rn_infer_element(ctx, 1, index) : rn_dim_opaque_size(ctx->dims);
    }
    if (params->num_outputs == RN_ATTR_ABSENT) {
        return rn_dim_floor_div(ctx->dims, whole, count);
    }

    /* With num_outputs, the last piece may be smaller than the others. */
    rn_dim full = rn_dim_ceil_div(ctx->dims, whole, count);
    if (index < ctx->output_count - 1) {
        return full;
    }
    return rn_dim_sub(ctx->dims, whole, rn_dim_affine(ctx->dims, full, index, 0));
}

static rn_status split_infer(rn_infer *ctx)
{
    const rn_split_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];

    int axis = 0;
    RN_TRY(rn_infer_axis(ctx, params->axis, input->rank, &axis));

    int64_t listed = ctx->inputs[1] != NULL ? rn_fact_count(ctx->inputs[1]) : 0;
    int64_t asked = listed > 0 ? listed : params->num_outputs;
    RN_REQUIRE(ctx, asked == RN_ATTR_ABSENT || asked == ctx->output_count,
               "it asks for %" PRId64 " pieces, but has %d outputs", asked, ctx->output_count);

    rn_fact piece = *input;
    rn_dim total = rn_dim_int(0);
    for (int i = 0; i < ctx->output_count; i++) {
        piece.shape[axis] = piece_size(ctx, i, input->shape[axis], listed);
        RN_REQUIRE(ctx, rn_infer_may_be_at_most(ctx, rn_dim_int(0), piece.shape[axis]),
                   "piece %d would have a negative size", i);
        RN_TRY(rn_infer_output_like(ctx, i, &piece));

        /* Many unknown sizes would add up to a formula of as many terms, which proves nothing. */
        if (!rn_dim_is_opaque(total)) {
            total = rn_dim_add(ctx->dims, total, piece.shape[axis]);
        }
    }

    RN_REQUIRE(ctx, rn_dim_is_opaque(total) || rn_infer_may_equal(ctx, total, input->shape[axis]),
               "the sizes of the %d pieces do not add up to that of axis %d", ctx->output_count,
               axis);
    return RN_OK;
}

/* The plan is one list of copies for each output. */
static rn_status split_plan(rn_plan *ctx)
{
    const rn_split_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[0];
    int axis = rn_axis(params->axis, input->rank);

    rn_copies **pieces = RN_PLAN_NEW(ctx, rn_copies *, (size_t)ctx->output_count);
    if (pieces == NULL) {
        return RN_FAIL_MEMORY();
    }

    ctx->plan = pieces;
    ctx->is_view = rn_tensor_extent(input, 0, axis) == 1;

    rn_layout source = rn_layout_of(input);
    for (int i = 0; i < ctx->output_count; i++) {
        /* The pieces of a view have no gaps between them. */
        ctx->is_view &= ctx->outputs[i] != NULL;

        if (ctx->outputs[i] != NULL) {
            rn_region region = rn_region_of(ctx->outputs[i]);
            region.source = source;
            RN_TRY(rn_copies_add(&pieces[i], ctx, &region, input->dtype));
        }
        source.offset += ctx->infer->outputs[i].shape[axis].constant * source.strides[axis];
    }
    return RN_OK;
}

static rn_status split_run(const rn_run *ctx)
{
    rn_copies *const *pieces = ctx->plan;
    for (int i = 0; i < ctx->output_count; i++) {
        if (ctx->outputs[i] != NULL) {
            rn_copies_run(pieces[i], ctx->machine, ctx->outputs[i]->data, ctx->inputs[0]->data);
        }
    }
    return RN_OK;
}

static rn_status split_stream(rn_timing *ctx)
{
    const rn_split_params *params = ctx->infer->params;
    int axis = rn_axis(params->axis, ctx->infer->inputs[0]->rank);
    return rn_stream_outside_axes(ctx, axis, axis + 1);
}

const rn_op rn_op_split = {
    .id = RN_ID(split),
    .name = "Split",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED}, {RN_INDICES, RN_OPTIONAL}),
    .max_outputs = RN_ANY_COUNT,
    RN_OP_PARAMS(rn_split_params, split_attrs),
    .infer = split_infer,
    .plan = split_plan,
    .run = split_run,
    .stream = split_stream,
};
