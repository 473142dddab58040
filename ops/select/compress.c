/* Compress: the slices along an axis for which a condition holds. */
#include "ops/movement/indexing.h"
#include "ops/select/subset.h"
#include "ops/shared/operators.h"

typedef struct {
    int64_t axis;
} compress_params;

static const rn_attr_spec compress_attrs[] = {
    RN_ATTR_INT(compress_params, axis, RN_ATTR_ABSENT),
    {0},
};

static rn_status compress_infer(rn_infer *ctx)
{
    const compress_params *params = ctx->params;
    RN_REQUIRE(ctx, ctx->inputs[1]->rank == 1, "the condition must have rank 1");
    return rn_subset_infer(ctx, params->axis, rn_dim_opaque_size(ctx->dims));
}

static rn_status compress_run(const rn_run *ctx)
{
    const compress_params *params = ctx->params;
    const uint8_t *condition = ctx->inputs[1]->data;
    size_t slices = rn_subset_split(ctx->inputs[0], params->axis).length;
    size_t length = RN_MIN(slices, rn_tensor_count(ctx->inputs[1]));

    size_t *positions = (size_t *)ctx->scratch;
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        positions[count] = i;
        count += condition[i] != 0;
    }
    return rn_subset_take(ctx, params->axis, positions, count);
}

const rn_op rn_op_compress = {
    .id = RN_ID(compress),
    .name = "Compress",
    .first_opset = 9,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, 0}, {RN_SET(RN_BOOL), 0}),
    RN_OP_PARAMS(compress_params, compress_attrs),
    .infer = compress_infer,
    .plan = rn_plan_positions,
    .run = compress_run,
};
