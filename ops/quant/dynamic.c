/* DynamicQuantizeLinear, which fits its scale to the range of its input. */
#include "ops/operators.h"
#include "ops/quant/rounding.h"

#include <string.h>

enum {
    QUANTIZED,
    SCALE,
    ZERO_POINT,
};

enum {
    /* The fewest elements that are worth handing to another thread. */
    THREAD_GRAIN = 16 * 1024,

    /* Extremes are kept for this many interleaved lanes, so that the search vectorizes. */
    LANES = 16,
};

typedef struct {
    float lowest;
    float highest;
} interval;

typedef struct {
    const float *input;
    uint8_t *output;
    interval ranges[RN_MAX_THREADS];
    float scale;
    uint8_t zero_point;
} fitting;

static rn_status dynamic_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];
    RN_TRY(rn_infer_output(ctx, QUANTIZED, RN_U8, input->shape, input->rank));
    RN_TRY(rn_infer_output(ctx, SCALE, RN_F32, input->shape, 0));
    return rn_infer_output(ctx, ZERO_POINT, RN_U8, input->shape, 0);
}

/* NaN widens nothing. */
static void widen(interval *range, float low, float high)
{
    range->lowest = RN_MIN(low, range->lowest);
    range->highest = RN_MAX(high, range->highest);
}

static void measure_range(void *context, size_t begin, size_t end, int thread)
{
    fitting *job = context;
    float lowest[LANES] = {0};
    float highest[LANES] = {0};

    for (; end - begin >= LANES; begin += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            lowest[lane] = RN_MIN(job->input[begin + lane], lowest[lane]);
            highest[lane] = RN_MAX(job->input[begin + lane], highest[lane]);
        }
    }

    for (size_t lane = 0; lane < LANES; lane++) {
        widen(&job->ranges[thread], lowest[lane], highest[lane]);
    }
    for (; begin < end; begin++) {
        widen(&job->ranges[thread], job->input[begin], job->input[begin]);
    }
}

/* The range always takes in zero. Where that is all of it, any scale would do. */
static void fit(fitting *job, int threads)
{
    interval range = {0, 0};
    for (int i = 0; i < threads; i++) {
        widen(&range, job->ranges[i].lowest, job->ranges[i].highest);
    }
    job->scale = range.highest == range.lowest ? 1 : (range.highest - range.lowest) / UINT8_MAX;

    float levels_below_zero = -range.lowest / job->scale;
    rn_quant_round(&job->zero_point, RN_U8, &levels_below_zero, &(float){0}, 1);
}

static void quantize_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const fitting *job = context;
    float values[RN_QUANT_SPAN];
    float zero_points[RN_QUANT_SPAN];
    rn_quant_fill(zero_points, job->zero_point, RN_QUANT_SPAN);

    for (size_t first = begin; first < end; first += RN_QUANT_SPAN) {
        size_t count = RN_MIN(end - first, RN_QUANT_SPAN);
        for (size_t i = 0; i < count; i++) {
            values[i] = job->input[first + i] / job->scale;
        }
        rn_quant_round(job->output + first, RN_U8, values, zero_points, count);
    }
}

static void set_if_wanted(const rn_run *ctx, int index, const void *scalar)
{
    if (index < ctx->output_count && ctx->outputs[index] != NULL) {
        memcpy(ctx->outputs[index]->data, scalar, rn_tensor_bytes(ctx->outputs[index]));
    }
}

static rn_status dynamic_run(const rn_run *ctx)
{
    rn_pool *pool = ctx->machine->pool;
    size_t count = rn_tensor_count(ctx->inputs[0]);
    fitting job = {.input = ctx->inputs[0]->data, .output = ctx->outputs[QUANTIZED]->data};

    rn_pool_for(pool, count, THREAD_GRAIN, measure_range, &job);
    fit(&job, rn_pool_size(pool));
    rn_pool_for(pool, count, THREAD_GRAIN, quantize_range, &job);

    set_if_wanted(ctx, SCALE, &job.scale);
    set_if_wanted(ctx, ZERO_POINT, &job.zero_point);
    return RN_OK;
}

static rn_status dynamic_stream(rn_timing *ctx)
{
    (void)ctx;
    return RN_CANNOT_STREAM("its scale comes from the extremes of the whole tensor, so it sees all "
                            "of time; quantize the model statically to stream it");
}

const rn_op rn_op_dynamic_quantize_linear = {
    .name = "DynamicQuantizeLinear",
    .first_opset = 11,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_SET(RN_F32), 0}),
    .max_outputs = 3,
    .infer = dynamic_infer,
    .run = dynamic_run,
    .stream = dynamic_stream,
};
