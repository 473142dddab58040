/* Squeeze and Unsqueeze: dropping and adding axes of size 1. */
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

static bool is_listed(const rn_axis_list *axes, int axis)
{
    for (int i = 0; i < axes->count; i++) {
        if (axes->at[i] == axis) {
            return true;
        }
    }
    return false;
}

static rn_status squeeze_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];

    rn_dim_list listed;
    RN_TRY(rn_infer_list(ctx, 1, &listed));

    /* Of several axes, some may be the same. */
    if (!rn_dim_list_is_ints(&listed)) {
        bool drops_one = rn_fact_count(ctx->inputs[1]) == 1 && input->rank > 0;
        return rn_infer_output_unsized(ctx, drops_one ? input->rank - 1 : RN_RANK_UNKNOWN);
    }

    rn_int_list given = {.count = listed.count};
    for (int i = 0; i < listed.count; i++) {
        given.at[i] = listed.at[i].constant;
    }

    rn_axis_list axes;
    RN_TRY(rn_infer_drop_repeats(ctx, input->rank, &given));
    RN_TRY(rn_infer_distinct_axes(ctx, &given, input->rank, &axes));

    rn_dim shape[RN_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < input->rank; axis++) {
        rn_answer is_one = rn_dim_equal(ctx->dims, input->shape[axis], rn_dim_int(1));

        /* Given no axes it drops every 1, so the rank itself depends on the sizes. */
        if (axes.count == 0 && is_one == RN_UNKNOWN) {
            return rn_infer_output_unsized(ctx, RN_RANK_UNKNOWN);
        }

        if (axes.count == 0 ? is_one == RN_YES : is_listed(&axes, axis)) {
            RN_REQUIRE(ctx, is_one != RN_NO, "axis %d cannot be dropped: its size is not 1", axis);
        } else {
            shape[rank++] = input->shape[axis];
        }
    }
    return rn_infer_output(ctx, 0, input->dtype, shape, rank);
}

const rn_op rn_op_squeeze = {
    .id = RN_ID(squeeze),
    .name = "Squeeze",
    .flags = RN_OP_PURE | RN_OP_VIEW,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED}, {RN_INDICES, RN_OPTIONAL}),
    .infer = squeeze_infer,
};

static rn_status unsqueeze_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];

    rn_dim_list added;
    RN_TRY(rn_infer_list(ctx, 1, &added));
    int rank = added.count < 0 ? RN_RANK_UNKNOWN : input->rank + added.count;
    if (!rn_dim_list_is_ints(&added) || rank > RN_MAX_RANK) {
        return rn_infer_output_unsized(ctx, rank);
    }

    rn_axis_list axes;
    RN_TRY(rn_infer_axes_input(ctx, 1, rank, 0, &axes));

    rn_dim shape[RN_MAX_RANK];
    const rn_dim *kept = input->shape;
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = is_listed(&axes, axis) ? rn_dim_int(1) : *kept++;
    }
    return rn_infer_output(ctx, 0, input->dtype, shape, rank);
}

const rn_op rn_op_unsqueeze = {
    .id = RN_ID(unsqueeze),
    .name = "Unsqueeze",
    .flags = RN_OP_PURE | RN_OP_VIEW,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED}, {RN_INDICES, 0}),
    .infer = unsqueeze_infer,
};
