/* GroupNormalization, and InstanceNormalization, whose groups are single channels. */
#include "ops/norm/params.h"
#include "ops/norm/statistics.h"
#include "ops/shared/operators.h"
#include "runtime/tensor/wide.h"

#include <math.h>

enum {
    DATA,
    SCALE,
    BIAS,
};

/* Statistics are always taken in f32 at least, which is all that `stash_type` can ask for. */
static const rn_attr_spec group_norm_attrs[] = {
    RN_ATTR_FLOAT(rn_group_norm_params, epsilon, 1e-5f),
    RN_ATTR_REQUIRED_INT(rn_group_norm_params, num_groups),
    RN_ATTR_IGNORED("stash_type"),
    {0},
};

static const rn_attr_spec instance_norm_attrs[] = {
    RN_ATTR_FLOAT(rn_group_norm_params, epsilon, 1e-5f),
    {0},
};

static rn_status group_norm_infer(rn_infer *ctx)
{
    const rn_group_norm_params *params = ctx->params;
    const rn_fact *data = ctx->inputs[DATA];
    RN_REQUIRE(ctx, data->rank >= 2, "the data needs a batch axis and a channel axis");

    rn_dim channels = data->shape[1];
    rn_dim groups = channels;
    if (ctx->op->id == RN_ID(group_normalization)) {
        RN_REQUIRE(ctx, params->num_groups > 0, "num_groups must be positive");
        groups = rn_dim_int(params->num_groups);
        RN_REQUIRE(ctx,
                   rn_infer_may_equal(ctx, rn_dim_mod(ctx->dims, channels, groups), rn_dim_int(0)),
                   "the channels do not divide into %" PRId64 " groups", params->num_groups);
    }

    /* Until opset 21, GroupNormalization had a scale and a bias for each group. */
    for (int i = SCALE; i <= BIAS; i++) {
        const rn_fact *operand = ctx->inputs[i];
        RN_REQUIRE(ctx,
                   operand->rank == 1 && (rn_infer_may_equal(ctx, operand->shape[0], channels) ||
                                          rn_infer_may_equal(ctx, operand->shape[0], groups)),
                   "the %s must have one element for each channel", i == SCALE ? "scale" : "bias");
    }
    return rn_infer_output_like(ctx, 0, data);
}

typedef struct {
    const rn_run *ctx;
    size_t groups;
    size_t group_channels;
    size_t channel_length;
} group_norm_job;

static double operand_at(const group_norm_job *job, int index, size_t group, size_t channel)
{
    const rn_tensor *operand = job->ctx->inputs[index];
    bool is_per_group = (size_t)operand->shape[0] == job->groups;
    return rn_wide_get(operand, is_per_group ? group : group * job->group_channels + channel);
}

static void group_norm_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const group_norm_job *job = context;
    const rn_run *ctx = job->ctx;
    const rn_group_norm_params *params = ctx->params;
    size_t length = job->group_channels * job->channel_length;

    for (size_t i = begin; i < end; i++) {
        rn_stretch stretch = {ctx->machine->kernels, ctx->inputs[DATA], i * length, length};
        rn_statistics statistics = rn_stretch_measure(stretch, true);
        double factor = 1 / sqrt(statistics.variance + params->epsilon);

        stretch.length = job->channel_length;
        for (size_t channel = 0; channel < job->group_channels; channel++) {
            double scale = operand_at(job, SCALE, i % job->groups, channel);
            double bias = operand_at(job, BIAS, i % job->groups, channel);
            rn_stretch_remap(stretch, statistics.mean, factor * scale, bias, ctx->outputs[0]);
            stretch.first += stretch.length;
        }
    }
}

static rn_status group_norm_run(const rn_run *ctx)
{
    const rn_group_norm_params *params = ctx->params;
    const rn_tensor *data = ctx->inputs[DATA];
    size_t channels = (size_t)data->shape[1];
    size_t groups =
        ctx->op->id == RN_ID(group_normalization) ? (size_t)params->num_groups : channels;

    group_norm_job job = {ctx, groups, channels / groups, rn_tensor_extent(data, 2, data->rank)};
    size_t grain = rn_size_pieces(RN_NORM_THREAD_GRAIN, job.group_channels * job.channel_length);
    rn_workers_for(ctx->machine->workers, (size_t)data->shape[0] * groups, grain, group_norm_range,
                   &job);
    return RN_OK;
}

#define GROUP_NORM_INPUTS                                                              \
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE | RN_IN_PLACE}, {RN_FLOATS, RN_SAME_DTYPE}, \
                 {RN_FLOATS, RN_SAME_DTYPE})

static rn_status group_norm_stream(rn_timing *ctx)
{
    return rn_stream_outside_axes(ctx, 1, RN_MAX_RANK);
}

const rn_op rn_op_group_normalization = {
    .id = RN_ID(group_normalization),
    .name = "GroupNormalization",
    .first_opset = 18,
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    GROUP_NORM_INPUTS,
    RN_OP_PARAMS(rn_group_norm_params, group_norm_attrs),
    .infer = group_norm_infer,
    .run = group_norm_run,
    .stream = group_norm_stream,
};

const rn_op rn_op_instance_normalization = {
    .id = RN_ID(instance_normalization),
    .name = "InstanceNormalization",
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    GROUP_NORM_INPUTS,
    RN_OP_PARAMS(rn_group_norm_params, instance_norm_attrs),
    .infer = group_norm_infer,
    .run = group_norm_run,
    .stream = group_norm_stream,
};
