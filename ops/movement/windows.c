/* GatherWindows and ScatterWindows: reading and updating a signal through a window that slides. */
#include "ops/movement/windows.h"

#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

#include <string.h>

enum {
    OFFSETS = 1,
    WINDOW_COUNT = 2,
    SCATTERED_SIGNAL = 2,
};

/* The plan says where in a stream the input and the output start. */
static rn_status windows_plan(rn_plan *ctx)
{
    rn_segment *segment = RN_PLAN_NEW(ctx, rn_segment, 1);
    if (segment == NULL) {
        return RN_FAIL_MEMORY();
    }

    *segment = ctx->infer->segment != NULL ? *ctx->infer->segment : (rn_segment){0};
    ctx->plan = segment;
    return RN_OK;
}

/* A window's taps lie at these offsets from the frame `origin`. */
typedef struct {
    int64_t origin;
    const int64_t *offsets;
} window;

static window window_at(const rn_run *ctx, int64_t index)
{
    const rn_windows_params *params = ctx->params;
    const rn_tensor *offsets = ctx->inputs[OFFSETS];
    int64_t period = offsets->shape[0];

    return (window){
        .origin = index / period * params->step,
        .offsets = (const int64_t *)offsets->data + index % period * offsets->shape[1],
    };
}

/* The taps of window j lie from (j * step + low) / period to (j * step + high) / period. */
typedef struct {
    int64_t period;
    int64_t low;
    int64_t high;
} extent;

static extent measure_windows(const rn_infer *ctx)
{
    const rn_windows_params *params = ctx->params;
    const rn_fact *offsets = ctx->inputs[OFFSETS];
    extent found = {offsets->shape[0].constant, INT64_MAX, INT64_MIN};

    for (int64_t i = 0; i < rn_fact_count(offsets); i++) {
        int64_t phase = i / offsets->shape[1].constant;
        int64_t lead = rn_fact_int(offsets, i) * found.period - phase * params->step;
        found.low = RN_MIN(found.low, lead);
        found.high = RN_MAX(found.high, lead);
    }
    return found;
}

static rn_status gather_windows_infer(rn_infer *ctx)
{
    const rn_fact *signal = ctx->inputs[0];

    rn_dim shape[] = {rn_infer_element(ctx, WINDOW_COUNT, 0), ctx->inputs[OFFSETS]->shape[1],
                      signal->shape[1]};
    return rn_infer_output(ctx, 0, signal->dtype, shape, RN_COUNT_OF(shape));
}

static rn_status gather_windows_run(const rn_run *ctx)
{
    const rn_windows_params *params = ctx->params;
    const rn_segment *segment = ctx->plan;
    const rn_tensor *signal = ctx->inputs[0];
    const rn_tensor *output = ctx->outputs[0];

    size_t frame_size = (size_t)signal->shape[1] * rn_dtype_size(signal->dtype);
    int64_t last = signal->shape[0] - 1;
    char *target = output->data;

    for (int64_t j = 0; j < output->shape[0]; j++) {
        window taps = window_at(ctx, segment->output_start + j);

        for (int64_t k = 0; k < output->shape[1]; k++, target += frame_size) {
            int64_t frame =
                RN_MAX(taps.origin + taps.offsets[k], params->first) - segment->input_start;
            if (frame > last && (!params->clamps_end || last < 0)) {
                return RN_FAIL(RN_BAD_INPUT, "an index lies past the end of the signal");
            }
            memcpy(target, (const char *)signal->data + (size_t)RN_MIN(frame, last) * frame_size,
                   frame_size);
        }
    }
    return RN_OK;
}

static rn_status gather_windows_stream(rn_timing *ctx)
{
    const rn_windows_params *params = ctx->infer->params;
    extent windows = measure_windows(ctx->infer);
    bool clamps_start = windows.low < params->first * windows.period;

    rn_timing_window(ctx, 0, params->step, windows.low, windows.high);
    ctx->receptive_fields[0].divisor = windows.period;
    ctx->receptive_fields[0].wait_for = clamps_start ? params->first + 1 : 0;
    ctx->receptive_fields[0].keep_last = params->clamps_end;
    ctx->receptive_fields[WINDOW_COUNT].is_shape = true;
    ctx->may_end_early = true;
    ctx->is_positional = windows.period > 1 || clamps_start;
    return RN_OK;
}

const rn_op rn_op_gather_windows = {
    .id = RN_ID(gather_windows),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "GatherWindows",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_NUMBERS | RN_SET(RN_BOOL), 0}, {RN_SET(RN_I64), 0}, {RN_SET(RN_I64), 0}),
    RN_OP_PARAMS(rn_windows_params, NULL),
    .infer = gather_windows_infer,
    .plan = windows_plan,
    .run = gather_windows_run,
    .stream = gather_windows_stream,
};

static rn_status scatter_windows_infer(rn_infer *ctx)
{
    return rn_infer_output_like(ctx, 0, ctx->inputs[SCATTERED_SIGNAL]);
}

/* Each frame gets its updates in one order, wherever a segment starts, and so the same bits. */
static rn_status scatter_windows_run(const rn_run *ctx)
{
    const rn_windows_params *params = ctx->params;
    const rn_segment *segment = ctx->plan;
    const rn_tensor *updates = ctx->inputs[0];
    const rn_tensor *output = ctx->outputs[0];
    memcpy(output->data, ctx->inputs[SCATTERED_SIGNAL]->data, rn_tensor_bytes(output));

    size_t width = (size_t)output->shape[1];
    size_t frame_size = width * rn_dtype_size(output->dtype);
    const char *source = updates->data;

    for (int64_t j = 0; j < updates->shape[0]; j++) {
        window taps = window_at(ctx, segment->input_start + j);

        for (int64_t k = 0; k < updates->shape[1]; k++, source += frame_size) {
            int64_t frame = taps.origin + taps.offsets[k] - segment->output_start;
            if (frame >= 0 && frame < output->shape[0]) {
                rn_scatter_update(params->reduction, output->dtype,
                                  (char *)output->data + (size_t)frame * frame_size, source, width);
            }
        }
    }
    return RN_OK;
}

static rn_status scatter_windows_stream(rn_timing *ctx)
{
    const rn_windows_params *params = ctx->infer->params;
    extent windows = measure_windows(ctx->infer);

    rn_timing_window(ctx, 0, windows.period, -windows.high, -windows.low);
    ctx->receptive_fields[0].divisor = params->step;
    ctx->receptive_fields[0].axis = 0;
    ctx->is_positional = windows.period > 1;
    return RN_OK;
}

const rn_op rn_op_scatter_windows = {
    .id = RN_ID(scatter_windows),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "ScatterWindows",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_NUMBERS | RN_SET(RN_BOOL), RN_SAME_DTYPE}, {RN_SET(RN_I64), 0},
                 {RN_NUMBERS | RN_SET(RN_BOOL), RN_SAME_DTYPE}),
    RN_OP_PARAMS(rn_windows_params, NULL),
    .infer = scatter_windows_infer,
    .plan = windows_plan,
    .run = scatter_windows_run,
    .stream = scatter_windows_stream,
};
