/* NonZero: the coordinates of the elements that are not zero. */
#include "ops/kernels/window.h"
#include "ops/shared/operators.h"

static rn_status non_zero_infer(rn_infer *ctx)
{
    rn_dim shape[] = {rn_dim_int(ctx->inputs[0]->rank), rn_dim_opaque_size(ctx->dims)};
    return rn_infer_output(ctx, 0, RN_I64, shape, 2);
}

static rn_status non_zero_plan(rn_plan *ctx)
{
    rn_plan_scratch(ctx, rn_tensor_count(ctx->inputs[0]));
    return RN_OK;
}

/* The zero of strings is the empty one. */
static void mark_elements(const rn_tensor *input, uint8_t *is_set, size_t count)
{
    if (input->dtype != RN_STRING) {
        rn_convert(is_set, RN_BOOL, input->data, input->dtype, count);
        return;
    }

    for (size_t i = 0; i < count; i++) {
        is_set[i] = ((const rn_string *)input->data)[i].length > 0;
    }
}

static rn_status non_zero_run(const rn_run *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    size_t count = rn_tensor_count(input);
    uint8_t *is_set = (uint8_t *)ctx->scratch;
    mark_elements(input, is_set, count);

    int64_t found = 0;
    for (size_t i = 0; i < count; i++) {
        found += is_set[i] != 0;
    }
    RN_TRY(rn_run_allocate_output(ctx, 0, RN_I64, (int64_t[]){input->rank, found}, 2));

    int64_t *column = ctx->outputs[0]->data;
    int64_t point[RN_MAX_RANK] = {0};
    for (size_t i = 0; i < count && input->rank > 0; i++) {
        if (is_set[i] != 0) {
            for (int axis = 0; axis < input->rank; axis++) {
                column[axis * found] = point[axis];
            }
            column++;
        }
        rn_box_step(point, input->shape, input->rank);
    }
    return RN_OK;
}

const rn_op rn_op_non_zero = {
    .id = RN_ID(non_zero),
    .name = "NonZero",
    .first_opset = 9,
    .flags = RN_OP_PURE,
    .infer = non_zero_infer,
    .plan = non_zero_plan,
    .run = non_zero_run,
};
