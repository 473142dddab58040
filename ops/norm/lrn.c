/* LRN: divides each element by a power of the squares in the channels around it. */
#include "ops/shared/axis_split.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/tensor/wide.h"

#include <math.h>

enum {
    THREAD_GRAIN = 2 * 1024
};

#define USUAL_BETA 0.75f

typedef struct {
    float alpha;
    float beta;
    float bias;
    int64_t size;
} lrn_params;

static const rn_attr_spec lrn_attrs[] = {
    RN_ATTR_FLOAT(lrn_params, alpha, 0.0001f),
    RN_ATTR_FLOAT(lrn_params, beta, USUAL_BETA),
    RN_ATTR_FLOAT(lrn_params, bias, 1.0f),
    RN_ATTR_REQUIRED_INT(lrn_params, size),
    {0},
};

static rn_status lrn_infer(rn_infer *ctx)
{
    const lrn_params *params = ctx->params;
    RN_REQUIRE(ctx, params->size > 0, "size must be positive");
    RN_REQUIRE(ctx, ctx->inputs[0]->rank >= 2, "the input needs a batch axis and a channel axis");
    return rn_infer_output_like(ctx, 0, ctx->inputs[0]);
}

/* Two square roots cost a fraction of what pow does. */
static double power(double base, float exponent)
{
    return exponent == USUAL_BETA ? sqrt(base * sqrt(base)) : pow(base, exponent);
}

static void normalize_planes(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const lrn_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[0];
    rn_axis_split split = rn_split_at(input, 1, 2);
    double weight = params->alpha / (double)params->size;

    for (size_t plane = begin; plane < end && rn_run_goes_on(ctx); plane++) {
        size_t channel = plane % split.length;
        size_t first = plane - RN_MIN(channel, rn_size_of((params->size - 1) / 2));
        size_t last = plane + RN_MIN(split.length - 1 - channel, rn_size_of(params->size / 2));

        for (size_t i = 0; i < split.inner; i++) {
            double squares = 0;
            for (size_t near = first; near <= last; near++) {
                double element = rn_wide_get(input, near * split.inner + i);
                squares += element * element;
            }

            size_t place = plane * split.inner + i;
            double divisor = power(params->bias + weight * squares, params->beta);
            rn_wide_set(ctx->outputs[0], place, rn_wide_get(input, place) / divisor);
        }
    }
}

static rn_status lrn_run(const rn_run *ctx)
{
    rn_axis_split split = rn_split_at(ctx->inputs[0], 1, 2);
    rn_workers_for(ctx->machine->workers, split.outer * split.length,
                   rn_workers_grain(THREAD_GRAIN, split.inner), normalize_planes, (void *)ctx);
    return RN_OK;
}

static rn_status lrn_stream(rn_timing *ctx)
{
    return rn_stream_outside_axes(ctx, 1, 2);
}

const rn_op rn_op_lrn = {
    .id = RN_ID(lrn),
    .name = "LRN",
    .flags = RN_OP_PURE | RN_OP_UNMEASURED,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_FLOATS, 0}),
    RN_OP_PARAMS(lrn_params, lrn_attrs),
    .infer = lrn_infer,
    .run = lrn_run,
    .stream = lrn_stream,
};
