/* Pairs each element of a tensor with its scale and zero point. */
#include "ops/quant/scaling.h"

static rn_status check_blocks(rn_infer *ctx, int axis)
{
    const rn_scaling_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[RN_SCALING_INPUT];
    const rn_fact *scale = ctx->inputs[RN_SCALING_SCALE];
    RN_REQUIRE(ctx, scale->rank == input->rank, "a blocked scale must have the input's rank");

    for (int i = 0; i < input->rank; i++) {
        rn_dim block = rn_dim_int(i == axis ? params->block_size : 1);
        rn_dim blocks = rn_dim_ceil_div(ctx->dims, input->shape[i], block);
        RN_REQUIRE(ctx, rn_infer_may_equal(ctx, scale->shape[i], blocks),
                   "axis %d of the scale does not suit blocks of %" PRId64 " along axis %d", i,
                   params->block_size, axis);
    }
    return RN_OK;
}

static rn_status check_scale(rn_infer *ctx)
{
    const rn_scaling_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[RN_SCALING_INPUT];
    const rn_fact *scale = ctx->inputs[RN_SCALING_SCALE];
    RN_REQUIRE(ctx, params->block_size >= 0, "attribute \"block_size\" is negative");

    rn_dim count = rn_dim_product(ctx->dims, scale->shape, scale->rank);
    if (rn_infer_may_equal(ctx, count, rn_dim_int(1))) {
        return RN_OK;
    }

    int axis = 0;
    RN_TRY(rn_infer_axis(ctx, params->axis, input->rank, &axis));
    if (params->block_size > 0) {
        return check_blocks(ctx, axis);
    }

    RN_REQUIRE(ctx, scale->rank == 1 && rn_infer_may_equal(ctx, count, input->shape[axis]),
               "the scale must be one number, or one for each index of axis %d", axis);
    return RN_OK;
}

rn_status rn_scaling_infer(rn_infer *ctx, rn_dtype dtype)
{
    const rn_fact *input = ctx->inputs[RN_SCALING_INPUT];
    const rn_fact *scale = ctx->inputs[RN_SCALING_SCALE];
    const rn_fact *zero_point = ctx->inputs[RN_SCALING_ZERO_POINT];
    RN_TRY(check_scale(ctx));

    /* Quantizers pair a scalar with a vector of one, so only the counts must agree. */
    if (zero_point != NULL) {
        rn_dim scales = rn_dim_product(ctx->dims, scale->shape, scale->rank);
        rn_dim zero_points = rn_dim_product(ctx->dims, zero_point->shape, zero_point->rank);
        RN_REQUIRE(ctx, rn_infer_may_equal(ctx, scales, zero_points),
                   "the zero point must have the scale's shape");
    }
    return rn_infer_output(ctx, 0, dtype, input->shape, input->rank);
}

/* The input as [outer, along, inner], where `along` is the size of the scale's axis. */
typedef struct {
    const rn_run *ctx;
    rn_scaled_fn *finish;
    size_t along;
    size_t inner;
    size_t block; /* 0 when there are no blocks */
} scaling;

/* Elements that have one scale, or else consecutive scales. */
typedef struct {
    size_t first_scale;
    size_t length;
    bool is_uniform;
} stretch;

static stretch stretch_from(const scaling *job, size_t position)
{
    size_t inner = position % job->inner;
    size_t along = position / job->inner % job->along;
    size_t outer = position / job->inner / job->along;
    size_t rest_of_axis = job->along - along;

    if (job->block == 0) {
        return job->inner == 1 ? (stretch){along, rest_of_axis, false}
                               : (stretch){along, job->inner - inner, true};
    }

    size_t block = outer * rn_size_pieces(job->along, job->block) + along / job->block;
    if (job->inner == 1) {
        return (stretch){block, RN_MIN(job->block - along % job->block, rest_of_axis), true};
    }
    return (stretch){block * job->inner + inner, job->inner - inner, false};
}

static void read_floats(float *target, const rn_tensor *tensor, size_t first, size_t count)
{
    const char *source = (const char *)tensor->data + first * rn_dtype_size(tensor->dtype);
    rn_convert(target, RN_F32, source, tensor->dtype, count);
}

/* An absent tensor is all zeros. */
static void spread(float *target, const rn_tensor *tensor, stretch part)
{
    if (tensor == NULL) {
        rn_quant_fill(target, 0, part.length);
    } else if (part.is_uniform) {
        rn_quant_fill(target, (float)rn_tensor_real(tensor, part.first_scale), part.length);
    } else {
        read_floats(target, tensor, part.first_scale, part.length);
    }
}

static void scale_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const scaling *job = context;
    const rn_tensor *const *inputs = job->ctx->inputs;
    const rn_tensor *output = job->ctx->outputs[0];

    rn_scaled_span span;
    for (size_t first = begin; first < end; first += span.count) {
        span.count = RN_MIN(end - first, RN_QUANT_SPAN);
        read_floats(span.values, inputs[RN_SCALING_INPUT], first, span.count);

        /* With one scale for all, what the first span got serves the others. */
        bool is_spread = job->along == 1 && job->block == 0 && first != begin;
        for (size_t done = 0; done < span.count && !is_spread;) {
            stretch part = stretch_from(job, first + done);
            part.length = RN_MIN(part.length, span.count - done);
            spread(span.scales + done, inputs[RN_SCALING_SCALE], part);
            spread(span.zero_points + done, inputs[RN_SCALING_ZERO_POINT], part);
            done += part.length;
        }

        job->finish(job->ctx, &span, (char *)output->data + first * rn_dtype_size(output->dtype));
    }
}

void rn_scaling_run(const rn_run *ctx, rn_scaled_fn *finish)
{
    const rn_scaling_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[RN_SCALING_INPUT];
    size_t count = rn_tensor_count(input);
    scaling job = {ctx, finish, .along = 1, .inner = count};

    if (rn_tensor_count(ctx->inputs[RN_SCALING_SCALE]) != 1) {
        int axis = rn_axis(params->axis, input->rank);
        job.along = (size_t)input->shape[axis];
        job.inner = rn_tensor_extent(input, axis + 1, input->rank);
        job.block = rn_size_of(params->block_size);
    }
    rn_workers_for(ctx->machine->workers, count, RN_QUANT_GRAIN, scale_range, &job);
}

rn_status rn_scaling_stream(rn_timing *ctx)
{
    const rn_scaling_params *params = ctx->infer->params;
    const rn_fact *const *inputs = ctx->infer->inputs;

    bool is_per_tensor = rn_fact_count(inputs[RN_SCALING_SCALE]) == 1;
    int axis = rn_axis(params->axis, inputs[RN_SCALING_INPUT]->rank);
    if (!is_per_tensor && (params->block_size > 0 || axis == ctx->output_axis)) {
        return RN_CANNOT_STREAM(RN_LACKS_RULE("its scale runs along the time axis",
                                              "quantize by tensor or by channel"));
    }
    return rn_stream_each_frame(ctx);
}
