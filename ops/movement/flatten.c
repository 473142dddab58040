/* Flatten: any tensor seen as a matrix. */
#include "ops/shared/operators.h"

typedef struct {
    int64_t axis;
} flatten_params;

static const rn_attr_spec flatten_attrs[] = {
    RN_ATTR_INT(flatten_params, axis, 1),
    {0},
};

static rn_status flatten_infer(rn_infer *ctx)
{
    const flatten_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];

    /* The axis is a cut between dimensions, so it may equal the rank. */
    int64_t cut = params->axis < 0 ? params->axis + input->rank : params->axis;
    RN_REQUIRE(ctx, cut >= 0 && cut <= input->rank,
               "axis %" PRId64 " is outside a tensor of rank %d", params->axis, input->rank);

    rn_dim shape[] = {
        rn_dim_product(ctx->dims, input->shape, cut),
        rn_dim_product(ctx->dims, input->shape + cut, input->rank - cut),
    };
    return rn_infer_output(ctx, 0, input->dtype, shape, 2);
}

const rn_op rn_op_flatten = {
    .id = RN_ID(flatten),
    .name = "Flatten",
    .flags = RN_OP_PURE | RN_OP_VIEW,
    RN_OP_PARAMS(flatten_params, flatten_attrs),
    .infer = flatten_infer,
};
