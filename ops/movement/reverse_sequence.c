/* ReverseSequence: reverses the start of each sequence in a batch, up to a length of its own. */
#include "ops/movement/indexing.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

typedef struct {
    int64_t batch_axis;
    int64_t time_axis;
} reverse_params;

static const rn_attr_spec reverse_attrs[] = {
    RN_ATTR_INT(reverse_params, batch_axis, 1),
    RN_ATTR_INT(reverse_params, time_axis, 0),
    {0},
};

static rn_status reverse_infer(rn_infer *ctx)
{
    const reverse_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];
    RN_REQUIRE(ctx, input->rank >= 2, "the input needs a batch axis and a time axis");
    RN_REQUIRE(ctx,
               (params->batch_axis == 0 || params->batch_axis == 1) &&
                   params->time_axis == 1 - params->batch_axis,
               "one of batch_axis and time_axis must be 0, and the other 1");
    RN_REQUIRE(ctx,
               rn_infer_may_have_shape(ctx, ctx->inputs[1], &input->shape[params->batch_axis], 1),
               "sequence_lens must have one length for each entry of the batch");
    return rn_infer_output_like(ctx, 0, input);
}

static rn_status reverse_plan(rn_plan *ctx)
{
    rn_plan_scratch(ctx, rn_size_mul(rn_tensor_extent(ctx->inputs[0], 0, 2), sizeof(size_t)));
    return RN_OK;
}

static rn_status reverse_run(const rn_run *ctx)
{
    const reverse_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[0];
    int64_t steps = input->shape[params->time_axis];
    int64_t strides[] = {input->shape[1], 1};
    size_t *positions = (size_t *)ctx->scratch;

    for (int64_t entry = 0; entry < input->shape[params->batch_axis]; entry++) {
        int64_t length = rn_tensor_int(ctx->inputs[1], (size_t)entry);
        if (length < 0 || length > steps) {
            return RN_FAIL(RN_BAD_INPUT, "the length %" PRId64 " is not from 0 to %" PRId64, length,
                           steps);
        }

        int64_t start = entry * strides[params->batch_axis];
        int64_t stride = strides[params->time_axis];
        for (int64_t step = 0; step < steps; step++) {
            int64_t source = step < length ? length - 1 - step : step;
            positions[start + step * stride] = (size_t)(start + source * stride);
        }
    }

    rn_picking picking = {
        .target = ctx->outputs[0]->data,
        .source = input->data,
        .positions = positions,
        .position_count = rn_tensor_extent(input, 0, 2),
        .group_count = 1,
        .block_size = rn_tensor_extent(input, 2, input->rank) * rn_dtype_size(input->dtype),
    };
    rn_pick(ctx->machine->workers, &picking);
    return RN_OK;
}

static rn_status reverse_stream(rn_timing *ctx)
{
    return rn_stream_outside_axes(ctx, 0, 2);
}

const rn_op rn_op_reverse_sequence = {
    .id = RN_ID(reverse_sequence),
    .name = "ReverseSequence",
    .first_opset = 10,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED}, {RN_INDICES, 0}),
    RN_OP_PARAMS(reverse_params, reverse_attrs),
    .infer = reverse_infer,
    .plan = reverse_plan,
    .run = reverse_run,
    .stream = reverse_stream,
};
