/* MaxUnpool: puts pooled elements back where MaxPool found them, with zeros in between. */
#include "ops/conv/window.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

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

/* The shape that the windows cover, which is the output's unless another is stated. */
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
    return rn_infer_output(ctx, 0, pooled->dtype, sizes.at, sizes.count);
}

static rn_status unpool_run(const rn_run *ctx)
{
    const rn_tensor *output = ctx->outputs[0];
    const int64_t *indices = ctx->inputs[INDICES]->data;
    size_t count = rn_tensor_count(ctx->inputs[INDICES]);
    size_t limit = rn_tensor_count(output);
    size_t size = rn_dtype_size(output->dtype);
    memset(output->data, 0, rn_tensor_bytes(output));

    for (size_t i = 0; i < count; i++) {
        if (rn_size_of(indices[i]) >= limit) {
            return RN_FAIL(RN_BAD_INPUT,
                           "the index %" PRId64 " is outside the output's %zu elements", indices[i],
                           limit);
        }

        memcpy((char *)output->data + (size_t)indices[i] * size,
               (const char *)ctx->inputs[POOLED]->data + i * size, size);
    }
    return RN_OK;
}

const rn_op rn_op_max_unpool = {
    .id = RN_ID(max_unpool),
    .name = "MaxUnpool",
    .first_opset = 9,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_FLOATS, 0}, {RN_SET(RN_I64), 0}, {RN_SET(RN_I64), RN_OPTIONAL}),
    RN_OP_PARAMS(rn_window, unpool_attrs),
    .infer = unpool_infer,
    .run = unpool_run,
};
