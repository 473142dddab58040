/* EyeLike: a matrix with ones on one diagonal, in the shape of another. */
#include "ops/shared/operators.h"

#include <string.h>

#define EYE_DTYPES (RN_NUMBERS | RN_SET(RN_BOOL))

typedef struct {
    int64_t dtype;
    int64_t k;
} eye_params;

static const rn_attr_spec eye_attrs[] = {
    RN_ATTR_INT(eye_params, dtype, RN_ATTR_ABSENT),
    RN_ATTR_INT(eye_params, k, 0),
    {0},
};

static rn_status eye_infer(rn_infer *ctx)
{
    const eye_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];
    RN_REQUIRE(ctx, input->rank == 2, "the input must be a matrix");

    rn_dtype dtype = input->dtype;
    if (params->dtype != RN_ATTR_ABSENT) {
        RN_TRY(rn_attr_dtype("dtype", params->dtype, EYE_DTYPES, &dtype));
    }
    return rn_infer_output(ctx, 0, dtype, input->shape, 2);
}

static rn_status eye_run(const rn_run *ctx)
{
    const eye_params *params = ctx->params;
    const rn_tensor *output = ctx->outputs[0];
    int64_t rows = output->shape[0];
    int64_t columns = output->shape[1];
    int64_t diagonal = rn_clamp(params->k, -rows, columns);
    memset(output->data, 0, rn_tensor_bytes(output));

    const int64_t one = 1;
    for (int64_t row = RN_MAX(-diagonal, 0); row < RN_MIN(rows, columns - diagonal); row++) {
        size_t offset = (size_t)(row * columns + row + diagonal) * rn_dtype_size(output->dtype);
        rn_convert((char *)output->data + offset, output->dtype, &one, RN_I64, 1);
    }
    return RN_OK;
}

const rn_op rn_op_eye_like = {
    .id = RN_ID(eye_like),
    .name = "EyeLike",
    .first_opset = 9,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({EYE_DTYPES, 0}),
    RN_OP_PARAMS(eye_params, eye_attrs),
    .infer = eye_infer,
    .run = eye_run,
};
