/* NegativeLogLikelihoodLoss, and SoftmaxCrossEntropyLoss, which takes a log-softmax before it. */
#include "ops/shared/axis_split.h"
#include "ops/shared/exp_sum.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/tensor/wide.h"

#include <math.h>

enum {
    SCORES,
    LABELS,
    WEIGHTS,
};

enum {
    LOSS,
    LOG_PROBABILITIES,
};

enum {
    THREAD_GRAIN = 2 * 1024
};

typedef enum {
    REDUCTION_MEAN,
    REDUCTION_SUM,
    REDUCTION_NONE,
} loss_reduction;

typedef struct {
    int64_t ignore_index;
    loss_reduction reduction;
} loss_params;

static const char *const reduction_names[] = {"mean", "sum", "none", NULL};

static const rn_attr_spec loss_attrs[] = {
    RN_ATTR_INT(loss_params, ignore_index, RN_ATTR_ABSENT),
    RN_ATTR_CHOICE(loss_params, reduction, reduction_names),
    {0},
};

static rn_status loss_infer(rn_infer *ctx)
{
    const loss_params *params = ctx->params;
    const rn_fact *scores = ctx->inputs[SCORES];
    RN_REQUIRE(ctx, scores->rank >= 2, "the scores need a batch axis and a class axis");

    rn_dim shape[RN_MAX_RANK] = {scores->shape[0]};
    int rank = scores->rank - 1;
    for (int axis = 1; axis < rank; axis++) {
        shape[axis] = scores->shape[axis + 1];
    }
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[LABELS], shape, rank),
               "the labels must have the shape of the scores without their class axis");
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[WEIGHTS], &scores->shape[1], 1),
               "there must be one weight for each class");

    RN_TRY(rn_infer_output(ctx, LOSS, scores->dtype, shape,
                           params->reduction == REDUCTION_NONE ? rank : 0));
    return rn_infer_output_like(ctx, LOG_PROBABILITIES, scores);
}

static bool takes_softmax(const rn_op *op)
{
    return op->id == RN_ID(softmax_cross_entropy_loss);
}

/* What the log-softmax subtracts from a sample's scores, one after the other. */
typedef struct {
    double largest;
    double log_sum;
} score_shift;

/* The scratch holds one for each label. */
static rn_status loss_plan(rn_plan *ctx)
{
    if (takes_softmax(ctx->op)) {
        rn_plan_scratch(ctx, rn_tensor_count(ctx->inputs[LABELS]) * sizeof(score_shift));
    }
    return RN_OK;
}

static void find_log_sums(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const rn_tensor *scores = ctx->inputs[SCORES];
    const rn_tensor *logs = rn_run_output(ctx, LOG_PROBABILITIES);
    rn_axis_split split = rn_split_at(scores, 1, 2);

    for (size_t sample = begin; sample < end; sample++) {
        size_t start = rn_split_start(&split, sample);
        size_t stop = start + split.length * split.inner;

        double largest = -INFINITY;
        for (size_t i = start; i < stop; i += split.inner) {
            largest = fmax(largest, rn_wide_get(scores, i));
        }

        rn_exp_sum sum = {0};
        for (size_t i = start; i < stop; i += split.inner) {
            rn_exp_sum_add(&sum, rn_wide_get(scores, i) - largest);
        }

        double log_sum = rn_exp_sum_log(sum);
        ((score_shift *)ctx->scratch)[sample] = (score_shift){largest, log_sum};
        for (size_t i = start; i < stop && logs != NULL; i += split.inner) {
            rn_wide_set(logs, i, rn_wide_get(scores, i) - largest - log_sum);
        }
    }
}

typedef struct {
    double loss; /* times the weight */
    double weight;
} weighted_loss;

static rn_status weigh_sample(const rn_run *ctx, const rn_axis_split *split, size_t sample,
                              weighted_loss *result)
{
    const loss_params *params = ctx->params;
    int64_t label = ((const int64_t *)ctx->inputs[LABELS]->data)[sample];
    if (label == params->ignore_index && label != RN_ATTR_ABSENT) {
        *result = (weighted_loss){0};
        return RN_OK;
    }
    if (rn_size_of(label) >= split->length) {
        return RN_FAIL(RN_BAD_INPUT, "the label %" PRId64 " is not one of the %zu classes", label,
                       split->length);
    }

    size_t place = rn_split_start(split, sample) + (size_t)label * split->inner;
    score_shift shift =
        takes_softmax(ctx->op) ? ((const score_shift *)ctx->scratch)[sample] : (score_shift){0};
    result->weight =
        ctx->inputs[WEIGHTS] != NULL ? rn_wide_get(ctx->inputs[WEIGHTS], (size_t)label) : 1;
    result->loss =
        (shift.largest - rn_wide_get(ctx->inputs[SCORES], place) + shift.log_sum) * result->weight;
    return RN_OK;
}

static rn_status loss_run(const rn_run *ctx)
{
    const loss_params *params = ctx->params;
    rn_axis_split split = rn_split_at(ctx->inputs[SCORES], 1, 2);
    size_t samples = split.outer * split.inner;
    if (takes_softmax(ctx->op)) {
        rn_workers_for(ctx->machine->workers, samples, rn_split_grain(&split, THREAD_GRAIN),
                       find_log_sums, (void *)ctx);
    }

    weighted_loss total = {0};
    for (size_t sample = 0; sample < samples; sample++) {
        weighted_loss own;
        RN_TRY(weigh_sample(ctx, &split, sample, &own));
        total.loss += own.loss;
        total.weight += own.weight;
        if (params->reduction == REDUCTION_NONE) {
            rn_wide_set(ctx->outputs[LOSS], sample, own.loss);
        }
    }

    if (params->reduction != REDUCTION_NONE) {
        double divisor = params->reduction == REDUCTION_MEAN ? total.weight : 1;
        rn_wide_set(ctx->outputs[LOSS], 0, total.loss / divisor);
    }
    return RN_OK;
}

static rn_status loss_stream(rn_timing *ctx)
{
    const loss_params *params = ctx->infer->params;
    if (params->reduction != REDUCTION_NONE || ctx->receptive_fields[SCORES].axis == 1) {
        return RN_CANNOT_STREAM(RN_SUMS_OVER_TIME);
    }
    return rn_stream_each_frame(ctx);
}

#define LOSS_OPERATOR(definition, onnx_name, outputs)             \
    const rn_op rn_op_##definition = {                            \
        .id = RN_ID(definition),                                  \
        .name = (onnx_name),                                      \
        .first_opset = 12,                                        \
        .flags = RN_OP_PURE,                                      \
        .compute = RN_COMPUTE_WIDE,                               \
        RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_INDICES, 0}, \
                     {RN_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}),   \
        .max_outputs = (outputs),                                 \
        RN_OP_PARAMS(loss_params, loss_attrs),                    \
        .infer = loss_infer,                                      \
        .plan = loss_plan,                                        \
        .run = loss_run,                                          \
        .stream = loss_stream,                                    \
    }

LOSS_OPERATOR(negative_log_likelihood_loss, "NegativeLogLikelihoodLoss", 1);
LOSS_OPERATOR(softmax_cross_entropy_loss, "SoftmaxCrossEntropyLoss", 2);
