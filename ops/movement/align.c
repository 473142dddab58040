/*
 * Align, which stands for the broadcasting of opsets before 7. It appends axes of size 1 to input 0
 * so that, broadcast as NumPy does, its first axis meets `axis` of input 1.
 */
#include "ops/movement/align.h"

#include "ops/shared/operators.h"

static rn_status align_infer(rn_infer *ctx)
{
    const rn_align_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];
    const rn_fact *guide = ctx->inputs[1];

    bool is_exempt = params->only_vectors && (input->rank != 1 || guide->rank <= params->axis);
    if (is_exempt || rn_fact_count(input) == 1) {
        return rn_infer_output_like(ctx, 0, input);
    }

    int axis = 0;
    RN_TRY(rn_infer_axis(ctx, params->axis, guide->rank, &axis));
    RN_REQUIRE(ctx, axis + input->rank <= guide->rank,
               "an operand of rank %d cannot be broadcast from axis %d of one of rank %d",
               input->rank, axis, guide->rank);

    rn_dim shape[RN_MAX_RANK];
    for (int i = 0; i < guide->rank - axis; i++) {
        shape[i] = i < input->rank ? input->shape[i] : rn_dim_int(1);
    }
    return rn_infer_output(ctx, 0, input->dtype, shape, guide->rank - axis);
}

const rn_op rn_op_align = {
    .id = RN_ID(align),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "Align",
    .flags = RN_OP_PURE | RN_OP_VIEW,
    RN_OP_INPUTS({RN_ANY_TENSOR, 0}, {RN_ANY_TENSOR, 0}),
    RN_OP_PARAMS(rn_align_params, NULL),
    .infer = align_infer,
};
