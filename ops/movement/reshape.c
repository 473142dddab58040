/* Reshape: the same elements under another shape. */
#include "ops/movement/reshape.h"

#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

static const rn_attr_spec reshape_attrs[] = {
    RN_ATTR_BOOL(rn_reshape_params, allowzero, false),
    {0},
};

typedef struct {
    rn_dim_list sizes;
    bool is_copied[RN_COUNT_OF(((rn_dim_list *)NULL)->at)];
    int open_axis; /* where the -1 stands, or -1 */
} target_shape;

static rn_status refuse_count(rn_infer *ctx, const rn_dim_list *requested)
{
    char buffer[256] = "";
    rn_text text = rn_text_over(buffer, sizeof buffer);
    for (int axis = 0; axis < requested->count; axis++) {
        rn_text_append(&text, "%s", axis > 0 ? ", " : "");
        rn_text_append_dim(&text, requested->at[axis]);
    }

    RN_REQUIRE(ctx, false, "the input's elements do not fit the shape [%s]", buffer);
    return RN_OK;
}

static rn_status read_entry(rn_infer *ctx, int axis, target_shape *target)
{
    const rn_reshape_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];
    rn_dim *size = &target->sizes.at[axis];

    if (rn_dim_is(*size, -1)) {
        RN_REQUIRE(ctx, target->open_axis < 0, "the shape has more than one -1");
        target->open_axis = axis;
        *size = rn_dim_int(1);
    } else if (rn_dim_is(*size, 0) && !params->allowzero) {
        bool is_ranked = input->rank != RN_RANK_UNKNOWN;
        RN_REQUIRE(ctx, !is_ranked || axis < input->rank,
                   "the shape has a 0 at axis %d, but the input has no such axis to copy", axis);
        target->is_copied[axis] = true;
        *size = is_ranked ? input->shape[axis] : rn_dim_opaque_size(ctx->dims);
    } else if (rn_dim_is_opaque(*size) && rn_dim_lowest(*size) < 0) {
        /* It may turn out to be 0 or -1. */
        *size = rn_dim_opaque_size(ctx->dims);
    } else {
        RN_REQUIRE(ctx, !rn_dim_is_int(*size) || size->constant >= 0,
                   "the shape has the size %" PRId64, size->constant);
    }
    return RN_OK;
}

/* Leaving copied axes out of both products is what lets [0, -1] work on an empty batch. */
static rn_dim product_of_uncopied(rn_dims *dims, const target_shape *target, const rn_dim *shape,
                                  int rank)
{
    rn_dim product = rn_dim_int(1);
    for (int axis = 0; axis < rank; axis++) {
        if (!target->is_copied[axis]) {
            product = rn_dim_mul(dims, product, shape[axis]);
        }
    }
    return product;
}

/* Settles the -1, if there is one. False when the counts are sure to differ. */
static bool fit_count(rn_infer *ctx, target_shape *target)
{
    const rn_fact *input = ctx->inputs[0];
    rn_dim_list *sizes = &target->sizes;

    if (target->open_axis < 0) {
        return input->rank == RN_RANK_UNKNOWN ||
               rn_infer_may_equal(ctx, rn_dim_product(ctx->dims, input->shape, input->rank),
                                  rn_dim_product(ctx->dims, sizes->at, sizes->count));
    }
    if (input->rank == RN_RANK_UNKNOWN) {
        sizes->at[target->open_axis] = rn_dim_opaque_size(ctx->dims);
        return true;
    }

    rn_dim count = product_of_uncopied(ctx->dims, target, input->shape, input->rank);
    rn_dim taken = product_of_uncopied(ctx->dims, target, sizes->at, sizes->count);
    if (rn_dim_is(taken, 0)) {
        return false;
    }

    /* Floor division cancels common factors, so it is exact wherever a formula can be. */
    sizes->at[target->open_axis] = rn_dim_floor_div(ctx->dims, count, taken);
    return !rn_dim_is_int(count) || !rn_dim_is_int(taken) || count.constant % taken.constant == 0;
}

static rn_status reshape_infer(rn_infer *ctx)
{
    rn_dim_list requested;
    RN_TRY(rn_infer_list(ctx, 1, &requested));
    if (requested.count < 0) {
        return rn_infer_output_unsized(ctx, RN_RANK_UNKNOWN);
    }

    target_shape target = {.sizes = requested, .open_axis = -1};
    for (int axis = 0; axis < requested.count; axis++) {
        RN_TRY(read_entry(ctx, axis, &target));
    }

    if (!fit_count(ctx, &target)) {
        return refuse_count(ctx, &requested);
    }
    return rn_infer_output(ctx, 0, ctx->inputs[0]->dtype, target.sizes.at, target.sizes.count);
}

/* Only for axes that are not time, whose sizes are integers. */
static int64_t extent_of(const rn_timing *ctx, const rn_fact *fact, int first, int end)
{
    return rn_dim_product(ctx->infer->dims, fact->shape + first, end - first).constant;
}

/* Time may take in axes that follow it, or give some up; axes before it may be folded into it. */
static rn_status reshape_stream(rn_timing *ctx)
{
    const rn_fact *input = ctx->infer->inputs[0];
    const rn_fact *output = &ctx->infer->outputs[0];
    int from = ctx->receptive_fields[0].axis;
    int to = ctx->output_axis;
    if (from == RN_NO_AXIS || to == RN_NO_AXIS) {
        return RN_CANNOT_STREAM(
            "its shape is fixed to one length of signal: export the model with a "
            "dynamic time axis");
    }

    int64_t outer_before = ctx->fold * extent_of(ctx, input, 0, from);
    int64_t outer_after = extent_of(ctx, output, 0, to);
    int64_t inner_before = extent_of(ctx, input, from + 1, input->rank);
    int64_t inner_after = extent_of(ctx, output, to + 1, output->rank);
    if (outer_before * inner_before == 0 || outer_after * inner_after == 0 ||
        outer_before % outer_after != 0) {
        return RN_CANNOT_STREAM(RN_NEEDS_ALL_OF_TIME(
            "it cuts the signal into parts whose places depend on its total length",
            "cut it into parts of a fixed size, with their number as the outer axis"));
    }

    ctx->receptive_fields[1].is_shape = true;
    ctx->output_fold = outer_before / outer_after;
    ctx->is_alias = inner_before == inner_after;

    int64_t common = rn_gcd(inner_before, inner_after);
    rn_timing_window(ctx, 0, inner_after / common, 0, inner_after / common - 1);
    ctx->receptive_fields[0].divisor = inner_before / common;
    ctx->receptive_fields[0].is_exact = true;
    ctx->multiple = inner_before / common;
    return RN_OK;
}

const rn_op rn_op_reshape = {
    .id = RN_ID(reshape),
    .name = "Reshape",
    .flags = RN_OP_PURE | RN_OP_VIEW | RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED}, {RN_INDICES, 0}),
    RN_OP_PARAMS(rn_reshape_params, reshape_attrs),
    .infer = reshape_infer,
    .stream = reshape_stream,
};
