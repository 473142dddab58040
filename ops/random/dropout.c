/* Dropout, which drops elements at random in training mode, and otherwise none. */
#include "ops/random/sampler.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

#include <string.h>

enum {
    RATIO = 1,
    TRAINING_MODE,
};

#define DEFAULT_RATIO 0.5

typedef struct {
    int64_t seed;
    bool numeric_mask; /* Runnel's own: before opset 10 the mask had the data's type */
} dropout_params;

static const rn_attr_spec dropout_attrs[] = {
    RN_ATTR_INT(dropout_params, seed, RN_ATTR_ABSENT),
    RN_ATTR_BOOL(dropout_params, numeric_mask, false),
    {0},
};

static rn_status dropout_infer(rn_infer *ctx)
{
    const dropout_params *params = ctx->params;

    RN_TRY(rn_infer_single(ctx, RATIO, "the ratio"));
    RN_TRY(rn_infer_single(ctx, TRAINING_MODE, "training_mode"));

    const rn_fact *input = ctx->inputs[0];
    RN_TRY(rn_infer_output_like(ctx, 0, input));
    return rn_infer_output(ctx, 1, params->numeric_mask ? input->dtype : RN_BOOL, input->shape,
                           input->rank);
}

static bool may_train(const rn_infer *ctx)
{
    const rn_fact *mode = ctx->inputs[TRAINING_MODE];
    return mode != NULL && (mode->data == NULL || rn_fact_int(mode, 0) != 0);
}

static rn_status dropout_plan(rn_plan *ctx)
{
    ctx->is_view = !may_train(ctx->infer) && (ctx->output_count < 2 || ctx->outputs[1] == NULL);
    return RN_OK;
}

static double ratio_of(const rn_run *ctx)
{
    const rn_tensor *mode = ctx->inputs[TRAINING_MODE];
    if (mode == NULL || rn_tensor_int(mode, 0) == 0) {
        return 0;
    }
    return ctx->inputs[RATIO] != NULL ? rn_tensor_real(ctx->inputs[RATIO], 0) : DEFAULT_RATIO;
}

static double sample_mask(const rn_run *ctx, rn_draw draw, size_t index)
{
    double ratio = ratio_of(ctx);
    return ratio == 0 || rn_random_uniform(draw, index) >= ratio;
}

static double sample_output(const rn_run *ctx, rn_draw draw, size_t index)
{
    double factor = sample_mask(ctx, draw, index) / (1 - ratio_of(ctx));
    return rn_tensor_real(ctx->inputs[0], index) * factor;
}

static rn_status dropout_run(const rn_run *ctx)
{
    const dropout_params *params = ctx->params;
    double ratio = ratio_of(ctx);
    if (!(ratio >= 0 && ratio < 1)) {
        return RN_FAIL(RN_BAD_INPUT, "the ratio is %g, but must be from 0 to below 1", ratio);
    }

    rn_draw draw = {0};
    if (ratio == 0) {
        memcpy(ctx->outputs[0]->data, ctx->inputs[0]->data, rn_tensor_bytes(ctx->inputs[0]));
    } else {
        draw =
            rn_sampler_next_draw(ctx, params->seed != RN_ATTR_ABSENT ? (double)params->seed : NAN);
        rn_sampler_fill(ctx, draw, sample_output, ctx->outputs[0]);
    }

    if (rn_run_output(ctx, 1) != NULL) {
        rn_sampler_fill(ctx, draw, sample_mask, ctx->outputs[1]);
    }
    return RN_OK;
}

static rn_status dropout_stream(rn_timing *ctx)
{
    if (may_train(ctx->infer)) {
        return RN_CANNOT_STREAM("it is random in training mode; export the model for inference");
    }
    return rn_stream_each_frame(ctx);
}

const rn_op rn_op_dropout = {
    .id = RN_ID(dropout),
    .name = "Dropout",
    RN_OP_INPUTS({RN_FLOATS | RN_FLOAT8S, 0}, {RN_FLOATS | RN_FLOAT8S, RN_OPTIONAL},
                 {RN_SET(RN_BOOL), RN_OPTIONAL}),
    .max_outputs = 2,
    RN_OP_PARAMS(dropout_params, dropout_attrs),
    .infer = dropout_infer,
    .plan = dropout_plan,
    .run = dropout_run,
    .stream = dropout_stream,
};
