/* RandomUniform, RandomNormal, their Like forms, and Bernoulli. */
#include "ops/random/sampler.h"
#include "ops/shared/operators.h"
#include "runtime/graph/graph.h"

typedef struct {
    float seed;
    int64_t dtype; /* 0 for the input's */
    rn_int_list shape;
    float low;
    float high;
    float mean;
    float scale;
} random_params;

typedef struct {
    rn_sample_fn *sample;
    rn_dtype_set dtypes;
} distribution;

static rn_status choose_dtype(const rn_infer *ctx, rn_dtype fallback, rn_dtype *dtype)
{
    const random_params *params = ctx->params;
    const distribution *kind = ctx->op->data;
    return rn_attr_dtype("dtype", params->dtype != 0 ? params->dtype : fallback, kind->dtypes,
                         dtype);
}

static rn_status shaped_infer(rn_infer *ctx)
{
    const random_params *params = ctx->params;
    RN_REQUIRE(ctx, params->shape.is_given, "attribute \"shape\" is missing");

    rn_dim shape[RN_INT_LIST_CAPACITY];
    for (int axis = 0; axis < params->shape.count; axis++) {
        RN_REQUIRE(ctx, params->shape.at[axis] >= 0, "attribute \"shape\" holds a negative size");
        shape[axis] = rn_dim_int(params->shape.at[axis]);
    }

    rn_dtype dtype = RN_DTYPE_UNKNOWN;
    RN_TRY(choose_dtype(ctx, RN_F32, &dtype));
    return rn_infer_output(ctx, 0, dtype, shape, params->shape.count);
}

static rn_status like_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];

    rn_dtype dtype = RN_DTYPE_UNKNOWN;
    RN_TRY(choose_dtype(ctx, input->dtype, &dtype));
    return rn_infer_output(ctx, 0, dtype, input->shape, input->rank);
}

/* A segment of a stream's noise, which is [runs, frames, run_length]. */
typedef struct {
    uint64_t draw_number;
    uint64_t first_frame;
    size_t runs;
    size_t frames;
    size_t run_length;
} noise_segment;

static rn_status noise_plan(rn_plan *ctx)
{
    const rn_segment *segment = ctx->infer->segment;
    const rn_tensor *output = ctx->outputs[0];
    if (segment == NULL) {
        return RN_OK;
    }

    noise_segment *noise = RN_PLAN_NEW(ctx, noise_segment, 1);
    if (noise == NULL) {
        return RN_FAIL_MEMORY();
    }

    *noise = (noise_segment){
        .draw_number = (uint64_t)segment->pads[0],
        .first_frame = (uint64_t)segment->output_start,
        .runs = rn_tensor_extent(output, 0, segment->axis + 1) / (size_t)segment->output_count,
        .frames = (size_t)segment->output_count,
        .run_length = rn_tensor_extent(output, segment->axis + 1, output->rank),
    };
    ctx->plan = noise;
    return RN_OK;
}

static bool has_fixed_shape(const rn_node *node)
{
    return node->outputs[0] == NULL || rn_fact_count(&node->outputs[0]->fact) >= 0;
}

/*
 * All of a signal's noise is one draw, with the number that it has in a session's first run. Nodes
 * that draw as they run take the low numbers, so with any of those it gets one that they never
 * reach.
 */
static rn_status noise_stream(rn_timing *ctx)
{
    const int64_t out_of_reach = (int64_t)1 << 62;
    const rn_node *own = ctx->infer->node;

    const rn_node *first = own;
    while (first->previous != NULL) {
        first = first->previous;
    }

    int64_t earlier = 0;
    for (const rn_node *node = first; node->next != NULL; node = node->next) {
        ctx->pads[0] |= node == own ? earlier : 0;
        if (node->op->stream == noise_stream && !has_fixed_shape(node)) {
            earlier++;
        } else if ((node->op->flags & RN_OP_PURE) == 0) {
            ctx->pads[0] |= out_of_reach;
        }
    }

    ctx->is_positional = true;
    return rn_stream_each_frame(ctx);
}

/* A stream counts frame by frame, since it cannot know where a whole run's second row starts. */
static uint64_t place_in_draw(const rn_run *ctx, size_t index)
{
    const noise_segment *noise = ctx->plan;
    if (noise == NULL) {
        return index;
    }

    size_t row = index / noise->run_length;
    uint64_t frame = noise->first_frame + row % noise->frames;
    return (frame * noise->runs + row / noise->frames) * noise->run_length +
           index % noise->run_length;
}

static rn_status random_run(const rn_run *ctx)
{
    const random_params *params = ctx->params;
    const distribution *kind = ctx->op->data;
    const noise_segment *noise = ctx->plan;

    rn_draw draw = noise != NULL ? rn_sampler_draw(ctx, params->seed, noise->draw_number)
                                 : rn_sampler_next_draw(ctx, params->seed);
    rn_sampler_fill(ctx, draw, kind->sample, ctx->outputs[0]);
    return RN_OK;
}

static double sample_uniform(const rn_run *ctx, rn_draw draw, size_t index)
{
    const random_params *params = ctx->params;
    return rn_sampler_between(ctx->outputs[0]->dtype, params->low, params->high,
                              rn_random_uniform(draw, place_in_draw(ctx, index)));
}

static double sample_normal(const rn_run *ctx, rn_draw draw, size_t index)
{
    const random_params *params = ctx->params;
    return params->mean + params->scale * rn_random_normal(draw, place_in_draw(ctx, index));
}

static double sample_bernoulli(const rn_run *ctx, rn_draw draw, size_t index)
{
    return rn_random_uniform(draw, place_in_draw(ctx, index)) <
           rn_tensor_real(ctx->inputs[0], index);
}

static const distribution uniform = {sample_uniform, RN_FLOATS};
static const distribution normal = {sample_normal, RN_FLOATS};
static const distribution bernoulli = {sample_bernoulli, RN_NUMBERS | RN_SET(RN_BOOL)};

/* The Like forms take the same attributes but for the first. */
static const rn_attr_spec uniform_attrs[] = {
    RN_ATTR_INT_LIST(random_params, shape),  RN_ATTR_FLOAT(random_params, low, 0),
    RN_ATTR_FLOAT(random_params, high, 1),   RN_ATTR_INT(random_params, dtype, 0),
    RN_ATTR_FLOAT(random_params, seed, NAN), {0},
};

static const rn_attr_spec normal_attrs[] = {
    RN_ATTR_INT_LIST(random_params, shape),  RN_ATTR_FLOAT(random_params, mean, 0),
    RN_ATTR_FLOAT(random_params, scale, 1),  RN_ATTR_INT(random_params, dtype, 0),
    RN_ATTR_FLOAT(random_params, seed, NAN), {0},
};

static const rn_attr_spec bernoulli_attrs[] = {
    RN_ATTR_INT(random_params, dtype, 0),
    RN_ATTR_FLOAT(random_params, seed, NAN),
    {0},
};

const rn_op rn_op_random_uniform = {
    .id = RN_ID(random_uniform),
    .name = "RandomUniform",
    RN_OP_NO_INPUTS,
    RN_OP_PARAMS(random_params, uniform_attrs),
    .data = &uniform,
    .infer = shaped_infer,
    .run = random_run,
};

const rn_op rn_op_random_uniform_like = {
    .id = RN_ID(random_uniform_like),
    .name = "RandomUniformLike",
    RN_OP_PARAMS(random_params, uniform_attrs + 1),
    .data = &uniform,
    .infer = like_infer,
    .plan = noise_plan,
    .run = random_run,
    .stream = noise_stream,
};

const rn_op rn_op_random_normal = {
    .id = RN_ID(random_normal),
    .name = "RandomNormal",
    RN_OP_NO_INPUTS,
    RN_OP_PARAMS(random_params, normal_attrs),
    .data = &normal,
    .infer = shaped_infer,
    .run = random_run,
};

const rn_op rn_op_random_normal_like = {
    .id = RN_ID(random_normal_like),
    .name = "RandomNormalLike",
    RN_OP_PARAMS(random_params, normal_attrs + 1),
    .data = &normal,
    .infer = like_infer,
    .plan = noise_plan,
    .run = random_run,
    .stream = noise_stream,
};

const rn_op rn_op_bernoulli = {
    .id = RN_ID(bernoulli),
    .name = "Bernoulli",
    .first_opset = 15,
    RN_OP_INPUTS({RN_FLOATS, 0}),
    RN_OP_PARAMS(random_params, bernoulli_attrs),
    .data = &bernoulli,
    .infer = like_infer,
    .plan = noise_plan,
    .run = random_run,
    .stream = noise_stream,
};
