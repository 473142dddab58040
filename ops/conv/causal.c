/*
 * CausalConvWithState: a depthwise 1-D convolution that takes, and gives, the frames before its
 * input.
 */
#include "ops/conv/causal.h"

#include "ops/kernels/activation.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

#include <string.h>

enum {
    SIGNAL,
    WEIGHTS,
    BIAS,
    PAST_STATE,
};

enum {
    PRESENT_STATE = 1,
    THREAD_GRAIN = 8 * 1024,
};

const char *const rn_causal_activation_names[] = {"none", "silu", "swish", NULL};

static const rn_attr_spec causal_attrs[] = {
    RN_CAUSAL_ATTRS,
    {0},
};

static rn_status causal_infer(rn_infer *ctx)
{
    const rn_fact *signal = ctx->inputs[SIGNAL];
    const rn_fact *weights = ctx->inputs[WEIGHTS];
    RN_REQUIRE(ctx, signal->rank == 3, "the input must be [batch, channels, frames]");

    rn_dim channels = signal->shape[1];
    RN_REQUIRE(ctx,
               weights->rank == 3 && !rn_dim_is(weights->shape[2], 0) &&
                   rn_infer_may_have_shape(
                       ctx, weights, (rn_dim[]){channels, rn_dim_int(1), weights->shape[2]}, 3),
               "the weights must be [channels, 1, taps], with at least one tap");
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[BIAS], &channels, 1),
               "the bias must have one element for each channel");

    int64_t dilation = ((const rn_causal_params *)ctx->params)->dilation;
    RN_REQUIRE(ctx, dilation >= 1, "dilation must be at least 1");

    rn_dim gaps = rn_dim_affine(ctx->dims, weights->shape[2], 1, -1);
    rn_dim state[] = {signal->shape[0], channels, rn_dim_affine(ctx->dims, gaps, dilation, 0)};
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[PAST_STATE], state, 3),
               "past_state must be [batch, channels, (taps - 1) * dilation]");

    RN_TRY(rn_infer_output_like(ctx, 0, signal));
    return rn_infer_output(ctx, PRESENT_STATE, signal->dtype, state, 3);
}

static size_t past_frames(const rn_causal_params *params, const rn_tensor *const *inputs)
{
    return (size_t)(inputs[WEIGHTS]->shape[2] - 1) * (size_t)params->dilation;
}

/* A thread's scratch is one channel's past and frames, joined. */
static size_t joined_size(const rn_causal_params *params, const rn_tensor *const *inputs)
{
    size_t frames = past_frames(params, inputs) + (size_t)inputs[SIGNAL]->shape[2];
    return rn_size_mul(frames, sizeof(float));
}

static rn_status causal_plan(rn_plan *ctx)
{
    rn_plan_thread_scratch(ctx, joined_size(ctx->params, ctx->inputs));
    return RN_OK;
}

static void convolve_row(const rn_run *ctx, size_t channel, const float *joined,
                         float *restrict output)
{
    size_t frames = (size_t)ctx->inputs[SIGNAL]->shape[2];
    size_t taps = (size_t)ctx->inputs[WEIGHTS]->shape[2];
    size_t dilation = (size_t)((const rn_causal_params *)ctx->params)->dilation;
    const float *weights = (const float *)ctx->inputs[WEIGHTS]->data + channel * taps;
    float bias = ctx->inputs[BIAS] != NULL ? ((const float *)ctx->inputs[BIAS]->data)[channel] : 0;

    for (size_t i = 0; i < frames; i++) {
        output[i] = bias;
    }
    for (size_t tap = 0; tap < taps && rn_run_goes_on(ctx); tap++) {
        for (size_t i = 0; i < frames; i++) {
            output[i] += weights[tap] * joined[tap * dilation + i];
        }
    }
}

static void convolve_rows(const rn_run *ctx, size_t begin, size_t end, float *joined)
{
    const rn_tensor *signal = ctx->inputs[SIGNAL];
    const rn_tensor *past = ctx->inputs[PAST_STATE];
    const rn_tensor *present = rn_run_output(ctx, PRESENT_STATE);
    size_t frames = (size_t)signal->shape[2];
    size_t kept = past_frames(ctx->params, ctx->inputs);
    float *output = ctx->outputs[0]->data;

    memset(joined, 0, kept * sizeof *joined);
    for (size_t row = begin; row < end; row++) {
        if (past != NULL) {
            memcpy(joined, (const float *)past->data + row * kept, kept * sizeof *joined);
        }
        memcpy(joined + kept, (const float *)signal->data + row * frames, frames * sizeof *joined);

        convolve_row(ctx, row % (size_t)signal->shape[1], joined, output + row * frames);
        if (present != NULL) {
            memcpy((float *)present->data + row * kept, joined + frames, kept * sizeof *joined);
        }
    }
}

/* The same sums for the one frame of a decoder's step, which is too little to join to its past. */
static inline void step_rows(const rn_run *ctx, size_t begin, size_t end, size_t kept)
{
    size_t channels = (size_t)ctx->inputs[SIGNAL]->shape[1];
    const float *signal = ctx->inputs[SIGNAL]->data;
    const float *weights = ctx->inputs[WEIGHTS]->data;
    const float *bias = rn_optional_data(ctx, BIAS);
    const float *past = ctx->inputs[PAST_STATE]->data;
    float *restrict output = ctx->outputs[0]->data;
    float *restrict present = ctx->outputs[PRESENT_STATE]->data;

    for (size_t row = begin, channel = begin % channels; row < end; row++) {
        const float *taps = weights + channel * (kept + 1);
        float sum = bias != NULL ? bias[channel] : 0;
        for (size_t i = 0; i < kept; i++) {
            sum += taps[i] * past[row * kept + i];
        }
        output[row] = sum + taps[kept] * signal[row];

        memcpy(present + row * kept, past + row * kept + 1, (kept - 1) * sizeof *past);
        present[row * kept + kept - 1] = signal[row];
        channel = channel + 1 < channels ? channel + 1 : 0;
    }
}

static void run_rows(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    const rn_causal_params *params = ctx->params;
    size_t frames = (size_t)ctx->inputs[SIGNAL]->shape[2];
    size_t kept = past_frames(params, ctx->inputs);
    bool is_step = frames == 1 && params->dilation == 1 && ctx->inputs[PAST_STATE] != NULL &&
                   rn_run_output(ctx, PRESENT_STATE) != NULL;

    /* Language models have three or four taps, and a constant unrolls their loops. */
    if (is_step && kept == 2) {
        step_rows(ctx, begin, end, 2);
    } else if (is_step && kept == 3) {
        step_rows(ctx, begin, end, 3);
    } else {
        size_t size = joined_size(params, ctx->inputs);
        convolve_rows(ctx, begin, end, rn_thread_scratch(ctx->scratch, size, thread));
    }

    if (params->activation != RN_CAUSAL_NONE) {
        static const rn_activation silu = {.kind = RN_ACTIVATION_SILU, .alpha = 1};
        float *output = (float *)ctx->outputs[0]->data + begin * frames;
        ctx->machine->kernels->activation->apply(&silu, output, output, (end - begin) * frames);
    }
}

static rn_status causal_run(const rn_run *ctx)
{
    const rn_tensor *signal = ctx->inputs[SIGNAL];
    rn_workers_for(ctx->machine->workers, rn_tensor_extent(signal, 0, 2),
                   rn_workers_grain(THREAD_GRAIN, (size_t)signal->shape[2]), run_rows, (void *)ctx);
    return RN_OK;
}

static rn_status causal_stream(rn_timing *ctx)
{
    if (ctx->receptive_fields[WEIGHTS].axis != RN_NO_AXIS) {
        return RN_CANNOT_STREAM(RN_WEIGHTS_VARY);
    }
    if (ctx->output_axis == 2) {
        rn_timing_carry(ctx, PRESENT_STATE, PAST_STATE);
    }
    return rn_stream_each_frame(ctx);
}

const rn_op rn_op_causal_conv_with_state = {
    .id = RN_ID(causal_conv_with_state),
    .name = "CausalConvWithState",
    .first_opset = 27,
    .flags = RN_OP_PURE | RN_OP_UNMEASURED,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_SINGLE_FLOATS, RN_SAME_DTYPE}, {RN_SINGLE_FLOATS, RN_SAME_DTYPE},
                 {RN_SINGLE_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL},
                 {RN_SINGLE_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}),
    .max_outputs = 2,
    RN_OP_PARAMS(rn_causal_params, causal_attrs),
    .infer = causal_infer,
    .plan = causal_plan,
    .run = causal_run,
    .stream = causal_stream,
};
