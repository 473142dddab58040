/* MaxUnpool: puts pooled elements back where MaxPool found them, with zeros in between. */
#include "ops/conv/window.h"
#include "ops/movement/operands.h"
#include "ops/operators.h"

#include <string.h>

enum {
    POOLED,
    INDICES,
    OUTPUT_SHAPE,
};

static const rn_attr_spec unpool_attrs[] = {
    RN_ATTR_INT_LIST(rn_window, kernel_shape),
    RN_ATTR_INT_LIST(rn_window, strides),
    RN_ATTR_INT_LIST(rn_window, pads),
    {0},
};

/*
 * The shape that the windows cover, which is the one that the indices count in. A stated output
 * shape only adds zeros to the ends of its axes.
 */
static rn_status infer_covered(rn_infer *ctx, rn_fact *covered)
{
    const rn_window *window = ctx->params;
    *covered = *ctx->inputs[POOLED];
    RN_REQUIRE(ctx, covered->rank >= 3,
               "the input needs a batch axis, a channel axis and a spatial axis");

    rn_taps taps;
    RN_TRY(rn_window_taps(window, covered->rank - 2, NULL, &taps));
    for (int axis = 0; axis < taps.rank; axis++) {
        int64_t pads = window->pads.at[axis] + window->pads.at[taps.rank + axis];
        int64_t stride = taps.strides[axis];
        rn_dim *size = &covered->shape[2 + axis];
        *size = rn_dim_affine(ctx->dims, *size, stride, taps.kernel[axis] - stride - pads);
    }
    return RN_OK;
}

static rn_status unpool_infer(rn_infer *ctx)
{
    const rn_fact *pooled = ctx->inputs[POOLED];
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[INDICES], pooled->shape, pooled->rank),
               "the input and the indices differ in shape");

    rn_fact covered;
    RN_TRY(infer_covered(ctx, &covered));
    if (ctx->inputs[OUTPUT_SHAPE] == NULL) {
        return rn_infer_output_like(ctx, 0, &covered);
    }

    rn_dim_list sizes;
    RN_TRY(rn_infer_exact_sizes(ctx, OUTPUT_SHAPE, covered.rank, &sizes));
    for (int axis = 0; axis < covered.rank; axis++) {
        RN_REQUIRE(ctx, rn_infer_may_be_at_most(ctx, covered.shape[axis], sizes.at[axis]),
                   "output_shape is smaller along axis %d than what the windows cover", axis);
    }
    return rn_infer_output(ctx, 0, pooled->dtype, sizes.at, sizes.count);
}

static rn_status unpool_plan(rn_plan *ctx)
{
    rn_fact fact;
    RN_TRY(infer_covered(ctx->infer, &fact));
    rn_tensor *covered = RN_PLAN_NEW(ctx, rn_tensor, 1);
    ctx->plan = covered;
    return covered != NULL ? rn_fact_to_tensor(&fact, covered) : RN_FAIL_MEMORY();
}

static rn_status unpool_run(const rn_run *ctx)
{
    const rn_tensor *covered = ctx->plan;
    const rn_tensor *output = ctx->outputs[0];
    const int64_t *indices = ctx->inputs[INDICES]->data;
    size_t count = rn_tensor_count(ctx->inputs[INDICES]);
    size_t limit = rn_tensor_count(covered);
    size_t size = rn_dtype_size(output->dtype);
    memset(output->data, 0, rn_tensor_bytes(output));

    for (size_t i = 0; i < count; i++) {
        if (indices[i] < 0 || (size_t)indices[i] >= limit) {
            return RN_FAIL(RN_BAD_INPUT,
                           "the index %" PRId64
                           " is outside the %zu elements that the windows cover",
                           indices[i], limit);
        }

        int64_t point[RN_MAX_RANK];
        rn_box_point((size_t)indices[i], covered->shape, covered->rank, point);
        size_t place = 0;
        for (int axis = 0; axis < covered->rank; axis++) {
            place = place * (size_t)output->shape[axis] + (size_t)point[axis];
        }
        memcpy((char *)output->data + place * size,
               (const char *)ctx->inputs[POOLED]->data + i * size, size);
    }
    return RN_OK;
}

const rn_op rn_op_max_unpool = {
    .name = "MaxUnpool",
    .first_opset = 9,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_FLOATS, 0}, {RN_SET(RN_I64), 0}, {RN_SET(RN_I64), RN_OPTIONAL}),
    RN_OP_PARAMS(rn_window, unpool_attrs),
    .infer = unpool_infer,
    .plan = unpool_plan,
    .run = unpool_run,
};
