/* Shape and Size: a tensor's dims as values. Inference gives their contents, so they never run. */
#include "ops/shared/operators.h"

typedef struct {
    int64_t start;
    int64_t end;
} shape_params;

static const rn_attr_spec shape_attrs[] = {
    RN_ATTR_INT(shape_params, start, 0),
    RN_ATTR_INT(shape_params, end, INT64_MAX),
    {0},
};

static int64_t clamp_axis(int64_t axis, int rank)
{
    return rn_clamp(axis < 0 ? axis + rank : axis, 0, rank);
}

static rn_status shape_infer(rn_infer *ctx)
{
    const shape_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];

    if (input->rank == RN_RANK_UNKNOWN) {
        rn_dim length = rn_dim_opaque_size(ctx->dims);
        return rn_infer_output(ctx, 0, RN_I64, &length, 1);
    }

    int64_t start = clamp_axis(params->start, input->rank);
    int64_t end = clamp_axis(params->end, input->rank);
    rn_dim length = rn_dim_int(RN_MAX(end - start, 0));

    RN_TRY(rn_infer_output(ctx, 0, RN_I64, &length, 1));
    return rn_infer_output_values(ctx, 0, input->shape + start);
}

const rn_op rn_op_shape = {
    .id = RN_ID(shape),
    .name = "Shape",
    .flags = RN_OP_PURE | RN_OP_ANY_RANK,
    RN_OP_PARAMS(shape_params, shape_attrs),
    .infer = shape_infer,
};

static rn_status size_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];
    rn_dim count = input->rank == RN_RANK_UNKNOWN
                       ? rn_dim_opaque_size(ctx->dims)
                       : rn_dim_product(ctx->dims, input->shape, input->rank);

    RN_TRY(rn_infer_output(ctx, 0, RN_I64, NULL, 0));
    return rn_infer_output_values(ctx, 0, &count);
}

const rn_op rn_op_size = {
    .id = RN_ID(size),
    .name = "Size",
    .flags = RN_OP_PURE | RN_OP_ANY_RANK,
    .infer = size_infer,
};
