/* Shaping and filling an output that holds some slices of the input. */
#include "ops/select/subset.h"

#include "ops/movement/indexing.h"

rn_status rn_subset_infer(rn_infer *ctx, int64_t axis, rn_dim count)
{
    rn_fact output = *ctx->inputs[0];
    int resolved = 0;
    if (axis == RN_ATTR_ABSENT) {
        output.rank = 1;
    } else {
        RN_TRY(rn_infer_axis(ctx, axis, output.rank, &resolved));
    }

    output.shape[resolved] = count;
    return rn_infer_output_like(ctx, 0, &output);
}

rn_axis_split rn_subset_split(const rn_tensor *input, int64_t axis)
{
    if (axis == RN_ATTR_ABSENT) {
        return rn_split_at(input, 0, input->rank);
    }
    return rn_split_at(input, rn_axis(axis, input->rank), rn_axis(axis, input->rank) + 1);
}

rn_status rn_subset_take(const rn_run *ctx, int64_t axis, const size_t *positions, size_t count)
{
    const rn_tensor *input = ctx->inputs[0];
    rn_tensor form = *input;
    form.rank = axis == RN_ATTR_ABSENT ? 1 : input->rank;
    form.shape[axis == RN_ATTR_ABSENT ? 0 : rn_axis(axis, input->rank)] = (int64_t)count;
    RN_TRY(rn_run_allocate_output(ctx, 0, form.dtype, form.shape, form.rank));

    rn_axis_split split = rn_subset_split(input, axis);
    rn_picking picking = {
        .target = ctx->outputs[0]->data,
        .source = input->data,
        .positions = positions,
        .position_count = count,
        .group_count = split.outer,
        .source_group_blocks = split.length,
        .block_size = split.inner * rn_dtype_size(input->dtype),
    };
    if (rn_tensor_count(&form) > 0) {
        rn_pick(ctx->machine->workers, &picking);
    }
    return RN_OK;
}
