/* RandomUniform, RandomNormal, their Like forms, and Bernoulli. */
#include "ops/random/sampler.h"
#include "ops/shared/operators.h"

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

static rn_status random_run(const rn_run *ctx)
{
    const random_params *params = ctx->params;
    const distribution *kind = ctx->op->data;
    rn_sampler_fill(ctx, rn_sampler_next_draw(ctx, params->seed), kind->sample, ctx->outputs[0]);
    return RN_OK;
}

static double sample_uniform(const rn_run *ctx, rn_draw draw, size_t index)
{
    const random_params *params = ctx->params;
    return rn_sampler_between(ctx->outputs[0]->dtype, params->low, params->high,
                              rn_random_uniform(draw, index));
}

static double sample_normal(const rn_run *ctx, rn_draw draw, size_t index)
{
    const random_params *params = ctx->params;
    return params->mean + params->scale * rn_random_normal(draw, index);
}

static double sample_bernoulli(const rn_run *ctx, rn_draw draw, size_t index)
{
    return rn_random_uniform(draw, index) < rn_tensor_real(ctx->inputs[0], index);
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
    .run = random_run,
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
    .run = random_run,
};

const rn_op rn_op_bernoulli = {
    .id = RN_ID(bernoulli),
    .name = "Bernoulli",
    .first_opset = 15,
    RN_OP_INPUTS({RN_FLOATS, 0}),
    RN_OP_PARAMS(random_params, bernoulli_attrs),
    .data = &bernoulli,
    .infer = like_infer,
    .run = random_run,
};
