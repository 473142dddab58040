/* Multinomial: samples classes from rows of unnormalized log-probabilities. */
#include "ops/random/sampler.h"
#include "ops/shared/operators.h"

typedef struct {
    float seed;
    int64_t dtype;
    int64_t sample_size;
} multinomial_params;

static const rn_attr_spec multinomial_attrs[] = {
    RN_ATTR_INT(multinomial_params, dtype, RN_I32),
    RN_ATTR_INT(multinomial_params, sample_size, 1),
    RN_ATTR_FLOAT(multinomial_params, seed, NAN),
    {0},
};

static rn_status multinomial_infer(rn_infer *ctx)
{
    const multinomial_params *params = ctx->params;
    const rn_fact *logits = ctx->inputs[0];
    RN_REQUIRE(ctx, logits->rank == 2, "the input must have the shape [batch, classes]");
    RN_REQUIRE(ctx, params->sample_size >= 0, "attribute \"sample_size\" is negative");

    rn_dtype dtype = RN_DTYPE_UNKNOWN;
    RN_TRY(rn_attr_dtype("dtype", params->dtype, RN_INDICES, &dtype));

    rn_dim shape[] = {logits->shape[0], rn_dim_int(params->sample_size)};
    return rn_infer_output(ctx, 0, dtype, shape, 2);
}

/* The scratch holds each row's running sums of weights. */
static rn_status multinomial_plan(rn_plan *ctx)
{
    rn_plan_scratch(ctx, rn_tensor_bytes(ctx->inputs[0]));
    return RN_OK;
}

/* False when the logits give no distribution. */
static bool accumulate(double *sums, const double *logits, size_t classes)
{
    double largest = -INFINITY;
    for (size_t i = 0; i < classes; i++) {
        largest = RN_MAX(logits[i], largest);
    }

    double total = 0;
    for (size_t i = 0; i < classes; i++) {
        total += exp(logits[i] - largest);
        sums[i] = total;
    }
    return total > 0;
}

/* The first class whose running sum is past a random point. One of no weight never is. */
static double sample_class(const rn_run *ctx, rn_draw draw, size_t index)
{
    size_t classes = (size_t)ctx->inputs[0]->shape[1];
    size_t row = index / (size_t)ctx->outputs[0]->shape[1];
    const double *sums = (const double *)ctx->scratch + row * classes;
    double point = rn_random_uniform(draw, index) * sums[classes - 1];

    size_t low = 0;
    for (size_t high = classes - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (sums[middle] > point) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return (double)low;
}

static rn_status multinomial_run(const rn_run *ctx)
{
    const multinomial_params *params = ctx->params;
    const rn_tensor *logits = ctx->inputs[0];
    size_t classes = (size_t)logits->shape[1];

    for (size_t row = 0; row < (size_t)logits->shape[0]; row++) {
        if (!accumulate((double *)ctx->scratch + row * classes,
                        (const double *)logits->data + row * classes, classes)) {
            return RN_FAIL(RN_BAD_INPUT,
                           "row %zu holds NaN or +inf, or has no class that is possible", row);
        }
    }

    rn_sampler_fill(ctx, rn_sampler_next_draw(ctx, params->seed), sample_class, ctx->outputs[0]);
    return RN_OK;
}

const rn_op rn_op_multinomial = {
    .id = RN_ID(multinomial),
    .name = "Multinomial",
    .first_opset = 7,
    .compute = RN_COMPUTE_DOUBLE,
    RN_OP_INPUTS({RN_FLOATS, 0}),
    RN_OP_PARAMS(multinomial_params, multinomial_attrs),
    .infer = multinomial_infer,
    .plan = multinomial_plan,
    .run = multinomial_run,
};
