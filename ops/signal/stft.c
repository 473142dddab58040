/* STFT: the Fourier transform of each windowed frame of a signal. */
#include "ops/signal/stft.h"

#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "ops/signal/transform.h"

enum {
    SAMPLES_PER_TASK = 2048
};

static const rn_attr_spec stft_attrs[] = {
    RN_ATTR_BOOL(rn_stft_params, onesided, true),
    {0},
};

static rn_status infer_positive(rn_infer *ctx, int index, const char *name, rn_dim *value)
{
    RN_TRY(rn_infer_scalar(ctx, index, name, value));
    RN_REQUIRE(ctx, rn_infer_may_be_at_most(ctx, rn_dim_int(1), *value), "%s must be positive",
               name);
    return RN_OK;
}

static rn_status infer_frame_length(rn_infer *ctx, rn_dim *length)
{
    const rn_fact *window = ctx->inputs[RN_STFT_WINDOW];
    RN_REQUIRE(ctx, window == NULL || window->rank == 1, "the window must have rank 1");

    *length = window != NULL ? window->shape[0] : ctx->inputs[RN_STFT_SIGNAL]->shape[1];
    if (ctx->inputs[RN_STFT_FRAME_LENGTH] != NULL) {
        rn_dim given;
        RN_TRY(infer_positive(ctx, RN_STFT_FRAME_LENGTH, "frame_length", &given));
        RN_REQUIRE(ctx, window == NULL || rn_infer_may_equal(ctx, *length, given),
                   "frame_length differs from the length of the window");
        *length = window != NULL ? *length : given;
    }

    RN_REQUIRE(ctx, !rn_dim_is(*length, 0), "a frame cannot be empty");
    return RN_OK;
}

static rn_status stft_infer(rn_infer *ctx)
{
    const rn_stft_params *params = ctx->params;
    const rn_fact *signal = ctx->inputs[RN_STFT_SIGNAL];

    /* PyTorch's exporter leaves out the last axis of a real signal. */
    RN_REQUIRE(ctx, signal->rank == 2 || signal->rank == 3, "the signal must have rank 2 or 3");
    rn_dim parts = signal->rank == 3 ? signal->shape[2] : rn_dim_int(1);
    RN_TRY(rn_infer_signal_parts(ctx, parts));

    rn_dim step;
    rn_dim length;
    RN_TRY(infer_positive(ctx, RN_STFT_FRAME_STEP, "frame_step", &step));
    RN_TRY(infer_frame_length(ctx, &length));
    RN_REQUIRE(ctx, rn_infer_may_be_at_most(ctx, length, signal->shape[1]),
               "the signal is shorter than one frame");

    rn_dims *dims = ctx->dims;
    rn_dim hops = rn_dim_floor_div(dims, rn_dim_sub(dims, signal->shape[1], length), step);
    rn_dim half = rn_dim_floor_div(dims, length, rn_dim_int(2));
    rn_dim shape[] = {
        signal->shape[0],
        rn_dim_affine(dims, hops, 1, 1),
        params->onesided ? rn_dim_affine(dims, half, 1, 1) : length,
        rn_dim_int(2),
    };
    return rn_infer_output(ctx, 0, signal->dtype, shape, 4);
}

static rn_status stft_prepare(rn_prepare *ctx)
{
    const rn_fact *signal = ctx->inputs[RN_STFT_SIGNAL];
    const rn_fact *window = ctx->inputs[RN_STFT_WINDOW];
    const rn_fact *frame_length = ctx->inputs[RN_STFT_FRAME_LENGTH];

    int64_t length = 0;
    if (window != NULL && rn_fact_is_fixed(window)) {
        length = rn_fact_count(window);
    } else if (frame_length != NULL && frame_length->data != NULL) {
        length = rn_fact_int(frame_length, 0);
    }
    if (signal->rank == 3 && !rn_dim_is_int(signal->shape[2])) {
        return RN_OK;
    }

    bool is_real = signal->rank == 2 || rn_dim_is(signal->shape[2], 1);
    return rn_prepare_fft(ctx, length, is_real);
}

typedef struct {
    const rn_fft *fft;
    size_t length;
    size_t parts; /* of a sample */
    size_t window_offset;
    size_t frame_offset;
    size_t frame_size; /* for each thread */
} stft_plan;

static rn_status stft_plan_frames(rn_plan *ctx)
{
    const rn_tensor *signal = ctx->inputs[RN_STFT_SIGNAL];
    stft_plan *plan = RN_PLAN_NEW(ctx, stft_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_dim length;
    RN_TRY(infer_frame_length(ctx->infer, &length));
    plan->length = (size_t)length.constant;
    plan->parts = rn_tensor_extent(signal, 2, signal->rank);
    plan->fft = rn_fft_reuse(ctx->prepared, ctx->infer->arena, plan->length, plan->parts == 1);
    if (plan->fft == NULL) {
        return RN_FAIL_MEMORY();
    }

    plan->frame_size = rn_fft_capacity(plan->fft) * sizeof(rn_complex);
    plan->window_offset = rn_plan_scratch(ctx, plan->length * sizeof(double));
    plan->frame_offset = rn_plan_thread_scratch(ctx, plan->frame_size);
    ctx->plan = plan;
    return RN_OK;
}

static void apply_window(const stft_plan *plan, const double *window, double *frame)
{
    for (size_t part = 0; part < plan->parts; part++) {
        for (size_t i = 0; i < plan->length; i++) {
            frame[i * plan->parts + part] *= window[i];
        }
    }
}

static void transform_frames(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    const stft_plan *plan = ctx->plan;
    const rn_tensor *signal = ctx->inputs[RN_STFT_SIGNAL];
    const rn_tensor *output = ctx->outputs[0];
    size_t step = (size_t)rn_tensor_int(ctx->inputs[RN_STFT_FRAME_STEP], 0);
    size_t frames = (size_t)output->shape[1];
    size_t values = rn_tensor_extent(output, 2, 4);
    size_t element_size = rn_dtype_size(signal->dtype);
    void *frame = rn_thread_scratch(ctx->scratch + plan->frame_offset, plan->frame_size, thread);

    for (size_t i = begin; i < end; i++) {
        size_t start = i / frames * (size_t)signal->shape[1] + i % frames * step;
        const char *samples = (const char *)signal->data + start * plan->parts * element_size;
        rn_convert(frame, RN_F64, samples, signal->dtype, plan->length * plan->parts);

        if (ctx->inputs[RN_STFT_WINDOW] != NULL) {
            apply_window(plan, (const double *)(ctx->scratch + plan->window_offset), frame);
        }

        rn_fft_forward(plan->fft, frame);
        rn_convert((char *)output->data + i * values * element_size, output->dtype, frame, RN_F64,
                   values);
    }
}

static rn_status stft_run(const rn_run *ctx)
{
    const stft_plan *plan = ctx->plan;
    const rn_tensor *window = ctx->inputs[RN_STFT_WINDOW];
    if (window != NULL) {
        rn_convert(ctx->scratch + plan->window_offset, RN_F64, window->data, window->dtype,
                   plan->length);
    }

    rn_workers_for(ctx->machine->workers, rn_tensor_extent(ctx->outputs[0], 0, 2),
                   rn_size_pieces(SAMPLES_PER_TASK, plan->length), transform_frames, (void *)ctx);
    return RN_OK;
}

static rn_status stft_stream(rn_timing *ctx)
{
    if (ctx->receptive_fields[RN_STFT_SIGNAL].axis != 1) {
        return rn_stream_outside_axes(ctx, 2, RN_MAX_RANK);
    }
    RN_TRY(rn_stream_outside_axes(ctx, 0, 0));

    rn_dim step;
    rn_dim length;
    RN_TRY(infer_positive(ctx->infer, RN_STFT_FRAME_STEP, "frame_step", &step));
    RN_TRY(infer_frame_length(ctx->infer, &length));
    if (!rn_dim_is_int(step) || !rn_dim_is_int(length)) {
        return RN_CANNOT_STREAM(
            RN_NEEDS_ALL_OF_TIME("its frames depend on the total length of the signal",
                                 "give it a fixed frame length and step"));
    }

    rn_timing_window(ctx, RN_STFT_SIGNAL, step.constant, 0, length.constant - 1);
    return RN_OK;
}

const rn_op rn_op_stft = {
    .id = RN_ID(stft),
    .name = "STFT",
    .first_opset = 17,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_INDICES, 0},
                 {RN_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}, {RN_INDICES, RN_OPTIONAL}),
    RN_OP_PARAMS(rn_stft_params, stft_attrs),
    .infer = stft_infer,
    .prepare = stft_prepare,
    .list = RN_IF_FREEZING(rn_list_prepared_fft),
    .plan = stft_plan_frames,
    .run = stft_run,
    .stream = stft_stream,
};
