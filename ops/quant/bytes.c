/* Quantize and Dequantize: the common case of their ONNX forms, which is elementwise and fuses. */
#include "ops/quant/bytes.h"

#include "ops/quant/rounding.h"
#include "ops/shared/operators.h"

rn_quantization rn_quantization_fit(rn_interval range)
{
    /* Where 0 is all of the range, any scale would do. */
    float scale = range.highest == range.lowest ? 1 : (range.highest - range.lowest) / UINT8_MAX;

    uint8_t zero_point = 0;
    rn_quant_round(&zero_point, RN_U8, &(float){-range.lowest / scale}, &(float){0}, 1);
    return (rn_quantization){scale, zero_point, 0};
}

typedef struct {
    const struct rn_quantization_kernels *kernels;
    const rn_quantization *quantization;
    const void *input;
    void *output;
} conversion;

static void quantize_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const conversion *job = context;
    job->kernels->quantize(job->quantization, (const float *)job->input + begin,
                           (uint8_t *)job->output + begin, end - begin);
}

void rn_bytes_quantize(const rn_machine *machine, const rn_quantization *quantization,
                       const float *input, uint8_t *output, size_t count)
{
    conversion job = {machine->kernels->quantization, quantization, input, NULL};
    job.output = output;
    rn_workers_for(machine->workers, count, RN_QUANT_GRAIN, quantize_range, &job);
}

static rn_status quantize_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];
    return rn_infer_output(ctx, 0, rn_quantization_dtype(ctx->params), input->shape, input->rank);
}

static rn_status quantize_run(const rn_run *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    rn_bytes_quantize(ctx->machine, ctx->params, input->data, ctx->outputs[0]->data,
                      rn_tensor_count(input));
    return RN_OK;
}

const rn_op rn_op_quantize = {
    .id = RN_ID(quantize),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "Quantize",
    .flags = RN_OP_PURE | RN_OP_ELEMENTWISE,
    RN_OP_INPUTS({RN_SET(RN_F32), 0}),
    RN_OP_PARAMS(rn_quantization, NULL),
    .infer = quantize_infer,
    .run = quantize_run,
    .stream = rn_stream_each_frame,
};

static rn_status dequantize_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];
    return rn_infer_output(ctx, 0, RN_F32, input->shape, input->rank);
}

static void dequantize_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const conversion *job = context;
    job->kernels->dequantize(job->quantization, (const uint8_t *)job->input + begin,
                             (float *)job->output + begin, end - begin);
}

static rn_status dequantize_run(const rn_run *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    conversion job = {ctx->machine->kernels->quantization, ctx->params, input->data,
                      ctx->outputs[0]->data};
    rn_workers_for(ctx->machine->workers, rn_tensor_count(input), RN_QUANT_GRAIN, dequantize_range,
                   &job);
    return RN_OK;
}

const rn_op rn_op_dequantize = {
    .id = RN_ID(dequantize),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "Dequantize",
    .flags = RN_OP_PURE | RN_OP_ELEMENTWISE,
    RN_OP_INPUTS({RN_QUANT_BYTES, 0}),
    RN_OP_PARAMS(rn_quantization, NULL),
    .infer = dequantize_infer,
    .run = dequantize_run,
    .stream = rn_stream_each_frame,
};
