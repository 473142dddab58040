/* DynamicQuantizeLinear, which fits its scale to the range of its input. */
#include "ops/quant/bytes.h"
#include "ops/quant/rounding.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

#include <string.h>

enum {
    QUANTIZED,
    SCALE,
    ZERO_POINT,
};

static rn_status dynamic_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];
    RN_TRY(rn_infer_output(ctx, QUANTIZED, RN_U8, input->shape, input->rank));
    RN_TRY(rn_infer_output(ctx, SCALE, RN_F32, input->shape, 0));
    return rn_infer_output(ctx, ZERO_POINT, RN_U8, input->shape, 0);
}

typedef struct {
    const rn_kernels *kernels;
    const float *input;
    rn_interval ranges[RN_MAX_THREADS];
} measuring;

static void measure_range(void *context, size_t begin, size_t end, int thread)
{
    measuring *job = context;
    job->kernels->quantization->measure(job->input + begin, end - begin, &job->ranges[thread]);
}

static rn_interval measure(const rn_machine *machine, const rn_tensor *input)
{
    measuring job = {.kernels = machine->kernels, .input = input->data};
    rn_workers_for(machine->workers, rn_tensor_count(input), RN_QUANT_GRAIN, measure_range, &job);

    rn_interval range = {0, 0};
    for (int i = 0; i < rn_workers_count(machine->workers); i++) {
        range.lowest = RN_MIN(job.ranges[i].lowest, range.lowest);
        range.highest = RN_MAX(job.ranges[i].highest, range.highest);
    }
    return range;
}

static void set_if_wanted(const rn_run *ctx, int index, const void *scalar)
{
    if (rn_run_output(ctx, index) != NULL) {
        memcpy(ctx->outputs[index]->data, scalar, rn_tensor_bytes(ctx->outputs[index]));
    }
}

static rn_status dynamic_run(const rn_run *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    rn_quantization quantization = rn_quantization_fit(measure(ctx->machine, input));
    rn_bytes_quantize(ctx->machine, &quantization, input->data, ctx->outputs[QUANTIZED]->data,
                      rn_tensor_count(input));

    set_if_wanted(ctx, SCALE, &quantization.scale);
    set_if_wanted(ctx, ZERO_POINT, &(uint8_t){(uint8_t)quantization.zero_point});
    return RN_OK;
}

static rn_status dynamic_stream(rn_timing *ctx)
{
    (void)ctx;
    return RN_CANNOT_STREAM("its scale comes from the extremes of the whole tensor, so it sees all "
                            "of time; quantize the model statically to stream it");
}

const rn_op rn_op_dynamic_quantize_linear = {
    .id = RN_ID(dynamic_quantize_linear),
    .name = "DynamicQuantizeLinear",
    .first_opset = 11,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_SET(RN_F32), 0}),
    .max_outputs = 3,
    .infer = dynamic_infer,
    .run = dynamic_run,
    .stream = dynamic_stream,
};
