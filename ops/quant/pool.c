/* The pools that read bytes. */
#include "ops/quant/pool.h"

#include "ops/kernels/byte_pooling.h"
#include "ops/quant/rounding.h"
#include "ops/shared/operators.h"

static bool is_maximum(const rn_op *op)
{
    return op->id == RN_ID(quantized_max_pool);
}

static rn_status pool_infer(rn_infer *ctx)
{
    rn_geometry geometry;
    RN_TRY(rn_window_resolve(ctx, &geometry));

    rn_dtype dtype = is_maximum(ctx->op) ? ctx->inputs[0]->dtype : RN_F32;
    return rn_window_infer_output(ctx, 0, dtype, &geometry, geometry.channels);
}

typedef struct {
    rn_pooling pooling;
    rn_window_problem problem;
    rn_relayout input;
    rn_relayout output;
} pool_plan;

static rn_status pool_make_plan(rn_plan *ctx)
{
    const rn_quantized_pool_params *params = ctx->params;
    pool_plan *plan = RN_PLAN_NEW(ctx, pool_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_geometry geometry;
    RN_TRY(rn_window_resolve(ctx->infer, &geometry));
    plan->problem = rn_geometry_problem(&geometry);
    plan->pooling.kind = params->kind;
    plan->pooling.taps = geometry.taps;
    plan->pooling.channels = (size_t)geometry.channels.constant;

    ctx->plan = plan;
    ctx->flops = (double)rn_tensor_count(ctx->outputs[0]) *
                 (double)rn_box_volume(geometry.taps.kernel, geometry.taps.rank);

    RN_TRY(rn_window_plan_relayout(ctx, ctx->inputs[0], false, &plan->input));
    return rn_window_plan_relayout(ctx, ctx->outputs[0], true, &plan->output);
}

static rn_status pool_run(const rn_run *ctx)
{
    const rn_quantized_pool_params *params = ctx->params;
    const pool_plan *plan = ctx->plan;
    const struct rn_byte_pooling_kernels *kernels = ctx->machine->kernels->byte_pooling;

    rn_byte_pooling job = {
        .pooling = plan->pooling,
        .quantization = params->quantization,
        .input = rn_relayout_input(ctx, plan->input, ctx->inputs[0]),
        .output = rn_relayout_output(ctx, plan->output, ctx->outputs[0]),
    };
    rn_pooling_walk(ctx->machine->workers, &plan->pooling, &plan->problem,
                    is_maximum(ctx->op) ? kernels->maximize : kernels->average, &job);
    rn_relayout_finish(ctx, plan->output, ctx->outputs[0]);
    return RN_OK;
}

#define QUANTIZED_POOL(window_kind)                                                             \
    .domain = RN_PRIVATE_DOMAIN, .flags = RN_OP_PURE, RN_OP_INPUTS({RN_QUANT_BYTES, 0}),        \
    RN_OP_PARAMS(rn_quantized_pool_params, NULL), .data = &(const rn_window_kind){window_kind}, \
    .infer = pool_infer, .plan = pool_make_plan, .run = pool_run, .stream = rn_window_stream

const rn_op rn_op_quantized_max_pool = {
    .id = RN_ID(quantized_max_pool),
    .name = "QuantizedMaxPool",
    QUANTIZED_POOL(RN_WINDOW_POOL),
};

const rn_op rn_op_quantized_average_pool = {
    .id = RN_ID(quantized_average_pool),
    .name = "QuantizedAveragePool",
    QUANTIZED_POOL(RN_WINDOW_POOL),
};

const rn_op rn_op_quantized_global_average_pool = {
    .id = RN_ID(quantized_global_average_pool),
    .name = "QuantizedGlobalAveragePool",
    QUANTIZED_POOL(RN_WINDOW_GLOBAL),
};
