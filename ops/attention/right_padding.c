/*
 * RightPadding: a mask [batch, tokens] as bools, with a check that each row is ones and then zeros.
 * Only then does a mask say of each token, as it comes, whether the mask's sum will cover it.
 */
#include "ops/shared/operators.h"

static rn_status right_padding_infer(rn_infer *ctx)
{
    return rn_infer_output(ctx, 0, RN_BOOL, ctx->inputs[0]->shape, ctx->inputs[0]->rank);
}

static rn_status right_padding_run(const rn_run *ctx)
{
    const rn_tensor *mask = ctx->inputs[0];
    const rn_tensor *output = ctx->outputs[0];
    size_t columns = (size_t)mask->shape[1];
    bool *keeps = output->data;

    /* A later segment of a stream also has the token before it. */
    size_t first = columns - (size_t)output->shape[1];

    for (size_t row = 0; row < (size_t)mask->shape[0]; row++) {
        for (size_t i = first; i < columns; i++) {
            size_t place = row * columns + i;
            double number = rn_tensor_real(mask, place);
            bool fits =
                number == 1 ? i == 0 || rn_tensor_real(mask, place - 1) == 1 : number == 0 && i > 0;
            if (!fits) {
                return RN_FAIL(
                    RN_BAD_INPUT,
                    "row %zu of the attention mask is not ones and then zeros. The model "
                    "takes the mask's sum for the length, so pad on the right",
                    row);
            }
            *keeps++ = number == 1;
        }
    }
    return RN_OK;
}

static rn_status right_padding_stream(rn_timing *ctx)
{
    rn_timing_window(ctx, 0, 1, -1, 0);
    return RN_OK;
}

const rn_op rn_op_right_padding = {
    .id = RN_ID(right_padding),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "RightPadding",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_NUMBERS, 0}),
    .infer = right_padding_infer,
    .run = right_padding_run,
    .stream = right_padding_stream,
};
