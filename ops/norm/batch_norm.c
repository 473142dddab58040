/* BatchNormalization, with given statistics or, in training mode, with those of the batch. */
#include "ops/norm/params.h"
#include "ops/norm/statistics.h"
#include "ops/shared/axis_split.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/tensor/wide.h"

#include <math.h>

enum {
    NORMALIZED,
    RUNNING_MEAN,
    RUNNING_VARIANCE,

    /* Before opset 14, which leaves the second vague. It is what ONNX Runtime gives. */
    BATCH_MEAN,
    BATCH_INVERSE_DEVIATION,
};

static const rn_attr_spec batch_norm_attrs[] = {
    RN_ATTR_FLOAT(rn_batch_norm_params, epsilon, 1e-5f),
    RN_ATTR_FLOAT(rn_batch_norm_params, momentum, 0.9f),
    RN_ATTR_BOOL(rn_batch_norm_params, spatial, true),
    RN_ATTR_BOOL(rn_batch_norm_params, training_mode, false),
    {0},
};

/* Each channel's (x - mean) factor + bias, as three arrays of the data's dtype. */
enum {
    MAP_MEANS,
    MAP_FACTORS,
    MAP_BIASES,
    MAP_ARRAYS,
};

typedef struct {
    rn_axis_split split; /* samples, channels, and elements of a channel */
    size_t maps;
} batch_norm_plan;

/* The statistics are laid out along the axes from 1 up to this one. */
static int end_of_channels(const rn_batch_norm_params *params, int rank)
{
    return params->spatial ? RN_MIN(rank, 2) : rank;
}

static rn_status batch_norm_infer(rn_infer *ctx)
{
    static const char *const roles[] = {"data", "scale", "bias", "mean", "variance"};

    const rn_batch_norm_params *params = ctx->params;
    const rn_fact *data = ctx->inputs[RN_BATCH_NORM_DATA];
    RN_REQUIRE(ctx, data->rank >= 1, "the data needs a batch axis");

    RN_REQUIRE(ctx, ctx->output_count == 1 || params->training_mode,
               "statistics are given only in training mode");

    int axes = end_of_channels(params, data->rank) - 1;
    rn_dim channels = rn_dim_product(ctx->dims, data->shape + 1, axes);
    for (int i = RN_BATCH_NORM_SCALE; i <= RN_BATCH_NORM_VARIANCE; i++) {
        rn_dim count = rn_dim_product(ctx->dims, ctx->inputs[i]->shape, ctx->inputs[i]->rank);
        RN_REQUIRE(ctx, rn_infer_may_equal(ctx, count, channels),
                   "the %s must have one element for each %s", roles[i],
                   params->spatial ? "channel" : "element of a sample");
    }

    RN_TRY(rn_infer_output_like(ctx, RUNNING_MEAN, ctx->inputs[RN_BATCH_NORM_MEAN]));
    RN_TRY(rn_infer_output_like(ctx, RUNNING_VARIANCE, ctx->inputs[RN_BATCH_NORM_VARIANCE]));
    RN_TRY(rn_infer_output_like(ctx, BATCH_MEAN, ctx->inputs[RN_BATCH_NORM_MEAN]));
    RN_TRY(rn_infer_output_like(ctx, BATCH_INVERSE_DEVIATION, ctx->inputs[RN_BATCH_NORM_VARIANCE]));
    return rn_infer_output_like(ctx, NORMALIZED, data);
}

static rn_status batch_norm_make_plan(rn_plan *ctx)
{
    const rn_tensor *data = ctx->inputs[RN_BATCH_NORM_DATA];
    batch_norm_plan *plan = RN_PLAN_NEW(ctx, batch_norm_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    plan->split = rn_split_at(data, 1, end_of_channels(ctx->params, data->rank));
    size_t array_size = plan->split.length * rn_dtype_size(data->dtype);
    plan->maps = rn_plan_scratch(ctx, rn_size_mul(MAP_ARRAYS, array_size));
    ctx->plan = plan;
    return RN_OK;
}

/* `plane` counts the channels of all samples. */
static rn_stretch plane_at(const rn_run *ctx, size_t plane)
{
    size_t length = ((const batch_norm_plan *)ctx->plan)->split.inner;
    return (rn_stretch){ctx->machine->kernels, ctx->inputs[RN_BATCH_NORM_DATA], plane * length,
                        length};
}

static rn_tensor maps_of(const rn_run *ctx)
{
    const batch_norm_plan *plan = ctx->plan;
    return (rn_tensor){.dtype = ctx->inputs[RN_BATCH_NORM_DATA]->dtype,
                       .data = ctx->scratch + plan->maps};
}

/* Pools the samples one by one: the variance is the mean variance plus that of the means. */
static rn_statistics measure_batch(const rn_run *ctx, size_t channel)
{
    const rn_axis_split *split = &((const batch_norm_plan *)ctx->plan)->split;
    if (split->outer == 0 || split->inner == 0) {
        return (rn_statistics){NAN, NAN};
    }

    double mean = 0;
    double spread = 0;

    for (size_t i = 0; i < split->outer; i++) {
        rn_statistics own = rn_stretch_measure(plane_at(ctx, i * split->length + channel), true);
        double surprise = own.mean - mean;
        mean += surprise / (double)(i + 1);
        spread += own.variance + surprise * (own.mean - mean);
    }
    return (rn_statistics){mean, spread / (double)split->outer};
}

static void give_statistics(const rn_run *ctx, size_t channel, rn_statistics old,
                            rn_statistics batch)
{
    const rn_batch_norm_params *params = ctx->params;
    double kept = params->momentum;
    double results[] = {
        [RUNNING_MEAN] = old.mean * kept + batch.mean * (1 - kept),
        [RUNNING_VARIANCE] = old.variance * kept + batch.variance * (1 - kept),
        [BATCH_MEAN] = batch.mean,
        [BATCH_INVERSE_DEVIATION] = 1 / sqrt(batch.variance + params->epsilon),
    };

    for (int output = RUNNING_MEAN; output <= BATCH_INVERSE_DEVIATION; output++) {
        if (rn_run_output(ctx, output) != NULL) {
            rn_wide_set(ctx->outputs[output], channel, results[output]);
        }
    }
}

static void map_channels(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const rn_batch_norm_params *params = ctx->params;
    size_t channels = ((const batch_norm_plan *)ctx->plan)->split.length;
    rn_tensor maps = maps_of(ctx);

    for (size_t i = begin; i < end; i++) {
        rn_statistics used = {rn_wide_get(ctx->inputs[RN_BATCH_NORM_MEAN], i),
                              rn_wide_get(ctx->inputs[RN_BATCH_NORM_VARIANCE], i)};
        if (params->training_mode) {
            rn_statistics batch = measure_batch(ctx, i);
            give_statistics(ctx, i, used, batch);
            used = batch;
        }

        double scale = rn_wide_get(ctx->inputs[RN_BATCH_NORM_SCALE], i);
        double bias = rn_wide_get(ctx->inputs[RN_BATCH_NORM_BIAS], i);
        rn_wide_set(&maps, MAP_MEANS * channels + i, used.mean);
        rn_wide_set(&maps, MAP_FACTORS * channels + i,
                    scale / sqrt(used.variance + params->epsilon));
        rn_wide_set(&maps, MAP_BIASES * channels + i, bias);
    }
}

static void remap_planes(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    size_t channels = ((const batch_norm_plan *)ctx->plan)->split.length;
    rn_tensor maps = maps_of(ctx);

    for (size_t plane = begin; plane < end; plane++) {
        size_t channel = plane % channels;
        rn_stretch_remap(plane_at(ctx, plane), rn_wide_get(&maps, MAP_MEANS * channels + channel),
                         rn_wide_get(&maps, MAP_FACTORS * channels + channel),
                         rn_wide_get(&maps, MAP_BIASES * channels + channel),
                         ctx->outputs[NORMALIZED]);
    }
}

/* With one element to a channel, vectors run across the channels instead. */
static void remap_samples(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    size_t channels = ((const batch_norm_plan *)ctx->plan)->split.length;
    const float *maps = maps_of(ctx).data;
    const float *input = ctx->inputs[RN_BATCH_NORM_DATA]->data;
    float *output = ctx->outputs[NORMALIZED]->data;

    for (size_t at = begin * channels; at < end * channels; at += channels) {
        ctx->machine->kernels->norm->affine_each(
            maps + MAP_MEANS * channels, maps + MAP_FACTORS * channels,
            maps + MAP_BIASES * channels, input + at, output + at, channels);
    }
}

static rn_status batch_norm_run(const rn_run *ctx)
{
    const rn_batch_norm_params *params = ctx->params;
    const rn_axis_split *split = &((const batch_norm_plan *)ctx->plan)->split;
    rn_workers *workers = ctx->machine->workers;

    size_t measured = params->training_mode ? RN_MAX(split->outer * split->inner, 1) : 1;
    rn_workers_for(workers, split->length, RN_NORM_THREAD_GRAIN / measured, map_channels,
                   (void *)ctx);

    const rn_tensor *output = ctx->outputs[NORMALIZED];
    if (output == NULL || rn_tensor_count(output) == 0) {
        return RN_OK;
    }

    if (split->inner == 1 && output->dtype == RN_F32) {
        rn_workers_for(workers, split->outer, RN_NORM_THREAD_GRAIN / split->length, remap_samples,
                       (void *)ctx);
    } else {
        rn_workers_for(workers, split->outer * split->length, RN_NORM_THREAD_GRAIN / split->inner,
                       remap_planes, (void *)ctx);
    }
    return RN_OK;
}

static rn_status batch_norm_stream(rn_timing *ctx)
{
    const rn_batch_norm_params *params = ctx->infer->params;
    if (params->training_mode) {
        return RN_CANNOT_STREAM(
            RN_NEEDS_ALL_OF_TIME("in training mode it takes its statistics from every frame",
                                 "export it for inference"));
    }
    return rn_stream_outside_axes(ctx, 1, params->spatial ? 2 : RN_MAX_RANK);
}

const rn_op rn_op_batch_normalization = {
    .id = RN_ID(batch_normalization),
    .name = "BatchNormalization",
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_FLOATS, RN_IN_PLACE}, {RN_FLOATS, 0}, {RN_FLOATS, 0}, {RN_FLOATS, 0},
                 {RN_FLOATS, 0}),
    .max_outputs = 5,
    RN_OP_PARAMS(rn_batch_norm_params, batch_norm_attrs),
    .infer = batch_norm_infer,
    .plan = batch_norm_make_plan,
    .run = batch_norm_run,
    .stream = batch_norm_stream,
};
