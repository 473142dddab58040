/* DFT: the Fourier transform, or its inverse, of each sequence along an axis. */
#include "ops/shared/axis_split.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "ops/signal/transform.h"
#include "runtime/tensor/wide.h"

#include <string.h>

enum {
    SIGNAL,
    LENGTH,
    AXIS,
};

enum {
    SAMPLES_PER_TASK = 2048,
    DEFAULT_AXIS = -2,
};

typedef struct {
    bool inverse;
    bool onesided;
} dft_params;

static const rn_attr_spec dft_attrs[] = {
    RN_ATTR_BOOL(dft_params, inverse, false),
    RN_ATTR_BOOL(dft_params, onesided, false),
    {0},
};

/* From half a spectrum back to the real signal that has it. */
static bool gives_real(const dft_params *params)
{
    return params->inverse && params->onesided;
}

/* The axis is RN_NO_AXIS while it is not known. */
static rn_status infer_axis(rn_infer *ctx, int *axis)
{
    rn_dim given = rn_dim_int(DEFAULT_AXIS);
    if (ctx->inputs[AXIS] != NULL) {
        RN_TRY(rn_infer_scalar(ctx, AXIS, "the axis", &given));
    }

    *axis = RN_NO_AXIS;
    if (rn_dim_is_int(given)) {
        int rank = ctx->inputs[SIGNAL]->rank;
        RN_TRY(rn_infer_axis(ctx, given.constant, rank, axis));
        RN_REQUIRE(ctx, *axis < rank - 1, "the axis cannot be the last, which holds the two parts");
    }
    return RN_OK;
}

static rn_status infer_length(rn_infer *ctx, int axis, rn_dim *length)
{
    *length = ctx->inputs[SIGNAL]->shape[axis];
    if (ctx->inputs[LENGTH] != NULL) {
        RN_TRY(rn_infer_count(ctx, LENGTH, "dft_length", length));
    } else if (gives_real(ctx->params)) {
        *length = rn_dim_affine(ctx->dims, *length, 2, -2);
    }

    RN_REQUIRE(ctx, rn_infer_may_be_at_most(ctx, rn_dim_int(1), *length),
               "the length of the transform must be positive");
    return RN_OK;
}

static rn_status dft_infer(rn_infer *ctx)
{
    const dft_params *params = ctx->params;
    rn_fact output = *ctx->inputs[SIGNAL];
    RN_REQUIRE(ctx, output.rank >= 2, "the signal has rank %d, but needs at least 2", output.rank);

    rn_dim *parts = &output.shape[output.rank - 1];
    RN_TRY(rn_infer_signal_parts(ctx, *parts));
    *parts = rn_dim_int(gives_real(params) ? 1 : 2);

    int axis = 0;
    RN_TRY(infer_axis(ctx, &axis));
    if (axis == RN_NO_AXIS) {
        return rn_infer_output_unsized(ctx, output.rank);
    }

    rn_dim *size = &output.shape[axis];
    RN_TRY(infer_length(ctx, axis, size));
    if (params->onesided && !params->inverse) {
        *size = rn_dim_affine(ctx->dims, rn_dim_floor_div(ctx->dims, *size, rn_dim_int(2)), 1, 1);
    }
    return rn_infer_output_like(ctx, 0, &output);
}

/* The length of the transform if constants and fixed sizes settle it, and otherwise 0. */
static int64_t constant_length(const rn_prepare *ctx)
{
    const rn_fact *signal = ctx->inputs[SIGNAL];
    const rn_fact *length = ctx->inputs[LENGTH];
    const rn_fact *axis = ctx->inputs[AXIS];
    if (axis != NULL && axis->data == NULL) {
        return 0;
    }
    if (length != NULL) {
        return length->data != NULL ? rn_fact_int(length, 0) : 0;
    }

    rn_dim size =
        signal->shape[rn_axis(axis != NULL ? rn_fact_int(axis, 0) : DEFAULT_AXIS, signal->rank)];
    if (!rn_dim_is_int(size)) {
        return 0;
    }
    return gives_real(ctx->params) ? 2 * (size.constant - 1) : size.constant;
}

static rn_status dft_prepare(rn_prepare *ctx)
{
    const rn_fact *signal = ctx->inputs[SIGNAL];
    bool is_real = rn_dim_is(signal->shape[signal->rank - 1], 1) && !gives_real(ctx->params);
    return rn_prepare_fft(ctx, constant_length(ctx), is_real);
}

/* Sequences of real or complex numbers. The split counts numbers, not their parts. */
typedef struct {
    rn_axis_split split;
    size_t parts;
} sequences;

typedef struct {
    const rn_fft *fft;
    size_t length;
    bool is_real; /* what the FFT is given */
    sequences input;
    sequences output;
    size_t frame_size;
} dft_plan;

static sequences sequences_of(const rn_tensor *tensor, int axis)
{
    sequences result = {rn_split_at(tensor, axis, axis + 1),
                        (size_t)tensor->shape[tensor->rank - 1]};
    result.split.inner /= result.parts;
    return result;
}

static rn_status plan_transform(rn_plan *ctx)
{
    int axis = 0;
    rn_dim length;
    RN_TRY(infer_axis(ctx->infer, &axis));
    RN_TRY(infer_length(ctx->infer, axis, &length));

    dft_plan *plan = RN_PLAN_NEW(ctx, dft_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    plan->length = rn_size_of(length.constant);
    plan->input = sequences_of(ctx->inputs[SIGNAL], axis);
    plan->output = sequences_of(ctx->outputs[0], axis);
    plan->is_real = plan->input.parts == 1 && !gives_real(ctx->params);
    plan->fft = rn_fft_reuse(ctx->prepared, ctx->infer->arena, plan->length, plan->is_real);
    if (plan->fft == NULL) {
        return RN_FAIL_MEMORY();
    }

    plan->frame_size = rn_fft_capacity(plan->fft) * sizeof(rn_complex);
    rn_plan_thread_scratch(ctx, plan->frame_size);
    ctx->plan = plan;
    return RN_OK;
}

/* Cuts the sequence to length or pads it with zeros. For the inverse, it is conjugated. */
static void load_frame(const rn_run *ctx, size_t sequence, rn_complex *frame)
{
    const dft_params *params = ctx->params;
    const dft_plan *plan = ctx->plan;
    const sequences *input = &plan->input;
    size_t wanted = gives_real(params) ? plan->length / 2 + 1 : plan->length;
    size_t start = rn_split_start(&input->split, sequence);
    memset(frame, 0, plan->length * sizeof *frame);

    for (size_t i = 0; i < RN_MIN(wanted, input->split.length); i++) {
        size_t place = (start + i * input->split.inner) * input->parts;
        double real = rn_wide_get(ctx->inputs[SIGNAL], place);
        double imaginary = input->parts == 2 ? rn_wide_get(ctx->inputs[SIGNAL], place + 1) : 0;

        if (plan->is_real) {
            ((double *)frame)[i] = real;
        } else {
            frame[i] = (rn_complex){real, params->inverse ? -imaginary : imaginary};
        }
    }

    for (size_t i = wanted; i < plan->length; i++) {
        const rn_complex *mirror = &frame[plan->length - i];
        frame[i] = (rn_complex){mirror->real, -mirror->imaginary};
    }
}

static void store_frame(const rn_run *ctx, size_t sequence, const rn_complex *frame)
{
    const dft_params *params = ctx->params;
    const dft_plan *plan = ctx->plan;
    const sequences *output = &plan->output;
    size_t start = rn_split_start(&output->split, sequence);
    double scale = params->inverse ? 1 / (double)plan->length : 1;

    for (size_t i = 0; i < output->split.length; i++) {
        size_t place = (start + i * output->split.inner) * output->parts;
        rn_wide_set(ctx->outputs[0], place, frame[i].real * scale);
        if (output->parts == 2) {
            rn_wide_set(ctx->outputs[0], place + 1,
                        frame[i].imaginary * (params->inverse ? -scale : scale));
        }
    }
}

static void transform_sequences(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    const dft_plan *plan = ctx->plan;
    rn_complex *frame = rn_thread_scratch(ctx->scratch, plan->frame_size, thread);

    for (size_t sequence = begin; sequence < end; sequence++) {
        load_frame(ctx, sequence, frame);
        rn_fft_forward(plan->fft, frame);
        store_frame(ctx, sequence, frame);
    }
}

static rn_status dft_run(const rn_run *ctx)
{
    const rn_axis_split *split = &((const dft_plan *)ctx->plan)->output.split;
    rn_workers_for(ctx->machine->workers, split->outer * split->inner,
                   rn_split_grain(split, SAMPLES_PER_TASK), transform_sequences, (void *)ctx);
    return RN_OK;
}

static rn_status dft_stream(rn_timing *ctx)
{
    int axis = 0;
    RN_TRY(infer_axis(ctx->infer, &axis));
    return rn_stream_outside_axes(ctx, axis, axis != RN_NO_AXIS ? axis + 1 : RN_MAX_RANK);
}

const rn_op rn_op_dft = {
    .id = RN_ID(dft),
    .name = "DFT",
    .first_opset = 17,
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_FLOATS, 0}, {RN_INDICES, RN_OPTIONAL}, {RN_INDICES, RN_OPTIONAL}),
    RN_OP_PARAMS(dft_params, dft_attrs),
    .infer = dft_infer,
    .prepare = dft_prepare,
    .list = RN_IF_FREEZING(rn_list_prepared_fft),
    .plan = plan_transform,
    .run = dft_run,
    .stream = dft_stream,
};
