/* Dropout, which in inference drops nothing. */
#include "ops/operators.h"

#include <string.h>

enum {
    RATIO = 1,
    TRAINING_MODE,
};

typedef struct {
    bool numeric_mask; /* Runnel's own: before opset 10 the mask had the data's type */
} dropout_params;

static const rn_attr_spec dropout_attrs[] = {
    RN_ATTR_BOOL(dropout_params, numeric_mask, false),
    RN_ATTR_IGNORED("seed"),
    {0},
};

/* False too while the scalar is not known, since the node is inferred again once it is. */
static bool is_nonzero(rn_infer *ctx, int index)
{
    const rn_fact *scalar = ctx->inputs[index];
    return rn_infer_has_data(ctx, index) && rn_fact_count(scalar) > 0 &&
           rn_fact_real(scalar, 0) != 0;
}

static rn_status dropout_infer(rn_infer *ctx)
{
    const dropout_params *params = ctx->params;

    /* The ratio's default is a half. */
    if (ctx->inputs[TRAINING_MODE] != NULL && is_nonzero(ctx, TRAINING_MODE) &&
        (ctx->inputs[RATIO] == NULL || is_nonzero(ctx, RATIO))) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "training mode is not supported; export the model for inference");
    }

    const rn_fact *input = ctx->inputs[0];
    RN_TRY(rn_infer_output_like(ctx, 0, input));
    return rn_infer_output(ctx, 1, params->numeric_mask ? input->dtype : RN_BOOL, input->shape,
                           input->rank);
}

static rn_status dropout_plan(rn_plan *ctx)
{
    ctx->is_view = ctx->output_count < 2 || ctx->outputs[1] == NULL;
    return RN_OK;
}

static rn_status dropout_run(const rn_run *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    if (ctx->outputs[0] != NULL) {
        memcpy(ctx->outputs[0]->data, input->data, rn_tensor_bytes(input));
    }

    rn_tensor *mask = ctx->output_count > 1 ? ctx->outputs[1] : NULL;
    size_t count = mask != NULL ? rn_tensor_count(mask) : 0;
    for (size_t i = 0; i < count; i++) {
        static const bool is_kept = true;
        rn_convert((char *)mask->data + i * rn_dtype_size(mask->dtype), mask->dtype, &is_kept,
                   RN_BOOL, 1);
    }
    return RN_OK;
}

const rn_op rn_op_dropout = {
    .name = "Dropout",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_FLOATS, 0}, {RN_FLOATS, RN_OPTIONAL}, {RN_SET(RN_BOOL), RN_OPTIONAL}),
    .max_outputs = 2,
    RN_OP_PARAMS(dropout_params, dropout_attrs),
    .infer = dropout_infer,
    .plan = dropout_plan,
    .run = dropout_run,
};
