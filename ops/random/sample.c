/*
 * Sample, which draws for the tensor library. ONNX lacks some of its distributions, and gives the
 * others their parameters as float32. Input 0 is the shape, and input 1 the two parameters.
 */
#include "ops/random/sampler.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

typedef enum {
    UNIFORM,
    NORMAL,
    LOG_NORMAL,
    EXPONENTIAL,
    GAMMA,
    BERNOULLI,
} distribution;

static const char *const distributions[] = {"uniform", "normal",    "log-normal", "exponential",
                                            "gamma",   "Bernoulli", NULL};

typedef struct {
    distribution distribution;
    int64_t dtype;
} sample_params;

static const rn_attr_spec sample_attrs[] = {
    RN_ATTR_CHOICE(sample_params, distribution, distributions),
    RN_ATTR_REQUIRED_INT(sample_params, dtype),
    {0},
};

/* What the parameters should have been, or NULL when they will do. */
static const char *unmet_need(distribution kind, double first, double second)
{
    if (!isfinite(first) || !isfinite(second)) {
        return "finite parameters";
    }

    switch (kind) {
    case UNIFORM:
        return first <= second && isfinite(second - first) ? NULL
                                                           : "low <= high, a finite way apart";
    case NORMAL:
    case LOG_NORMAL:
        return second >= 0 ? NULL : "a deviation that is not negative";
    case EXPONENTIAL:
        return first >= 0 ? NULL : "a scale that is not negative";
    case GAMMA:
        return first > 0 && second >= 0
                   ? NULL
                   : "a positive concentration and a scale that is not negative";
    default:
        return first >= 0 && first <= 1 ? NULL : "a probability from 0 to 1";
    }
}

static rn_status sample_infer(rn_infer *ctx)
{
    const sample_params *params = ctx->params;
    const char *name = distributions[params->distribution];
    const rn_fact *numbers = ctx->inputs[1];

    const char *need =
        unmet_need(params->distribution, rn_fact_real(numbers, 0), rn_fact_real(numbers, 1));
    RN_REQUIRE(ctx, need == NULL, "the %s distribution needs %s", name, need);

    rn_dtype dtype = (rn_dtype)params->dtype;
    rn_dtype_set dtypes =
        params->distribution == BERNOULLI ? RN_NUMBERS | RN_SET(RN_BOOL) : RN_FLOATS;
    RN_REQUIRE(ctx, rn_dtype_size(dtype) > 0 && (dtypes & RN_SET(dtype)) != 0,
               "the %s distribution cannot be drawn as %s", name, rn_dtype_name(dtype));

    rn_dim_list shape;
    RN_TRY(rn_infer_sizes(ctx, 0, &shape));
    return rn_infer_output(ctx, 0, dtype, shape.at, shape.count);
}

static double sample_element(const rn_run *ctx, rn_draw draw, size_t index)
{
    const sample_params *params = ctx->params;
    double first = ((const double *)ctx->inputs[1]->data)[0];
    double second = ((const double *)ctx->inputs[1]->data)[1];

    switch (params->distribution) {
    case UNIFORM:
        return rn_sampler_between(ctx->outputs[0]->dtype, first, second,
                                  rn_random_uniform(draw, index));
    case NORMAL:
        return first + second * rn_random_normal(draw, index);
    case LOG_NORMAL:
        return exp(first + second * rn_random_normal(draw, index));
    case EXPONENTIAL:
        return first * -log1p(-rn_random_uniform(draw, index));
    case GAMMA:
        return second * rn_random_gamma(draw, index, first);
    default:
        return rn_random_uniform(draw, index) < first;
    }
}

static rn_status sample_run(const rn_run *ctx)
{
    rn_sampler_fill(ctx, rn_sampler_next_draw(ctx, NAN), sample_element, ctx->outputs[0]);
    return RN_OK;
}

const rn_op rn_op_sample = {
    .id = RN_ID(sample),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "Sample",
    RN_OP_INPUTS({RN_SET(RN_I64), 0}, {RN_SET(RN_F64), 0}),
    RN_OP_PARAMS(sample_params, sample_attrs),
    .infer = sample_infer,
    .run = sample_run,
};
