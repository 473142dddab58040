/* Runs a classical model over the rows of its input. */
#include "ops/ml/scoring.h"
#include "ops/shared/running.h"
#include "runtime/graph/graph.h"

#include <math.h>
#include <string.h>

enum {
    COST_PER_TASK = 32 * 1024,
    MOST_SCORES = 1 << 24,
};

const char *const rn_transform_names[] = {"NONE",         "SOFTMAX", "LOGISTIC",
                                          "SOFTMAX_ZERO", "PROBIT",  NULL};

rn_status rn_choose_labels(const rn_attr *ints, const rn_attr *strings, const rn_attr **labels)
{
    *labels = rn_attr_either(strings, ints);
    return rn_attr_count(*labels) > 0 ? RN_OK : RN_FAIL(RN_INVALID_MODEL, "it has no class labels");
}

void rn_row_read(const rn_row_block *block, size_t row, double *features)
{
    const rn_tensor *input = block->input;
    size_t first = (block->first_row + row) * block->feature_count;
    const char *source = (const char *)input->data + first * rn_dtype_size(input->dtype);
    rn_convert(features, RN_F64, source, input->dtype, block->feature_count);
}

double rn_row_dot(const double *features, const float *weights, size_t count)
{
    /* Separate sums need not wait for each other. */
    double sums[4] = {0};

    size_t i = 0;
    for (; i + RN_COUNT_OF(sums) <= count; i += RN_COUNT_OF(sums)) {
        for (size_t j = 0; j < RN_COUNT_OF(sums); j++) {
            sums[j] += features[i + j] * weights[i + j];
        }
    }
    for (; i < count; i++) {
        sums[0] += features[i] * weights[i];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

size_t rn_row_best(const double *scores, size_t count)
{
    /* Scores that come out as the same float32 are a tie. */
    size_t best = 0;
    for (size_t i = 1; i < count; i++) {
        best = (float)scores[i] > (float)scores[best] ? i : best;
    }
    return best;
}

static void softmax(double *scores, size_t count, bool keeps_zeros)
{
    const double zero = 1e-7;
    double largest = scores[rn_row_best(scores, count)];

    double total = 0;
    for (size_t i = 0; i < count; i++) {
        scores[i] = keeps_zeros && fabs(scores[i]) <= zero ? 0 : exp(scores[i] - largest);
        total += scores[i];
    }
    for (size_t i = 0; i < count && total != 0; i++) {
        scores[i] /= total;
    }
}

/* The normal distribution's quantile, by Newton's method on the logarithm of its lower tail. */
static double probit(double probability)
{
    enum {
        STEPS = 6
    };

    double tail = fmin(probability, 1 - probability);
    if (!(probability > 0 && probability < 1)) {
        return tail == 0 ? copysign(INFINITY, probability - 0.5) : NAN;
    }

    double x = -sqrt(-2 * log(2 * tail));
    for (int i = 0; i < STEPS; i++) {
        double below = erfc(-x * M_SQRT1_2) / 2;
        double density = exp(-x * x / 2) / sqrt(2 * M_PI);
        x -= log(below / tail) * below / density;
    }
    return copysign(x, probability - 0.5);
}

static void transform_row(rn_transform transform, double *scores, size_t count)
{
    if (transform == RN_TRANSFORM_SOFTMAX || transform == RN_TRANSFORM_SOFTMAX_ZERO) {
        softmax(scores, count, transform == RN_TRANSFORM_SOFTMAX_ZERO);
    } else if (transform != RN_TRANSFORM_NONE) {
        for (size_t i = 0; i < count; i++) {
            bool is_probit = transform == RN_TRANSFORM_PROBIT;
            scores[i] = is_probit ? probit(scores[i]) : 1 / (1 + exp(-scores[i]));
        }
    }
}

static bool has_fixed_features(const rn_infer *ctx)
{
    const rn_fact *loaded = &ctx->node->inputs[0]->fact;
    return loaded->rank > 0 && rn_dim_is_int(loaded->shape[loaded->rank - 1]);
}

rn_status rn_scoring_infer(rn_infer *ctx)
{
    const rn_scorer *scorer = ctx->op->data;
    const rn_fact *input = ctx->inputs[0];
    RN_REQUIRE(ctx, input->rank != 0 && input->rank <= 2,
               "the input must have the shape [N, C] or [C]");

    int64_t feature_count = -1;
    rn_dim shape[] = {rn_dim_int(1), rn_dim_int(0)};
    if (input->rank == RN_RANK_UNKNOWN) {
        shape[0] = rn_dim_opaque_size(ctx->dims);
    } else {
        rn_dim features = input->shape[input->rank - 1];
        feature_count = rn_dim_is_int(features) ? features.constant : -1;
        shape[0] = input->rank == 2 ? input->shape[0] : shape[0];
    }

    rn_score_spec scoring = {.are_features_fixed = has_fixed_features(ctx)};
    RN_TRY(scorer->describe(ctx->params, feature_count, &scoring));
    RN_REQUIRE(ctx, scoring.width >= 1 && scoring.width <= MOST_SCORES,
               "its number of targets is out of range: it must be from 1 to %d", MOST_SCORES);
    shape[1] = rn_dim_int((int64_t)scoring.width);

    if (scoring.labels != NULL) {
        RN_TRY(rn_infer_output(ctx, 0, rn_attr_as_tensor(scoring.labels, false).dtype, shape, 1));
    }
    rn_dtype dtype = scoring.keeps_dtype ? input->dtype : RN_F32;
    return rn_infer_output(ctx, scoring.labels != NULL, dtype, shape, 2);
}

typedef struct {
    rn_score_spec scoring;
    size_t row_count;
    size_t feature_count;
    size_t score_count;  /* in a block */
    size_t thread_bytes; /* the scores, then the workspace */
} scoring_plan;

rn_status rn_scoring_plan(rn_plan *ctx)
{
    const rn_scorer *scorer = ctx->op->data;
    const rn_tensor *input = ctx->inputs[0];
    scoring_plan *plan = RN_PLAN_NEW(ctx, scoring_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    plan->row_count = rn_tensor_extent(input, 0, input->rank - 1);
    plan->feature_count = (size_t)input->shape[input->rank - 1];
    plan->scoring.are_features_fixed = true; /* `infer` has refused those that may not be */
    RN_TRY(scorer->describe(ctx->params, (int64_t)plan->feature_count, &plan->scoring));

    plan->score_count = RN_MIN(plan->row_count, RN_ROW_BLOCK) * plan->scoring.width;
    size_t doubles = rn_size_add(plan->score_count, plan->scoring.workspace);
    plan->thread_bytes = rn_size_mul(doubles, sizeof(double));
    rn_plan_thread_scratch(ctx, plan->thread_bytes);
    ctx->plan = plan;
    return RN_OK;
}

static void write_results(const rn_run *ctx, const rn_score_spec *scoring,
                          const rn_row_block *block)
{
    if (scoring->labels != NULL) {
        rn_tensor labels = rn_attr_as_tensor(scoring->labels, false);
        size_t size = rn_dtype_size(labels.dtype);
        char *target = (char *)ctx->outputs[0]->data + block->first_row * size;

        for (size_t i = 0; i < block->row_count; i++) {
            memcpy(target + i * size, (const char *)labels.data + block->winners[i] * size, size);
        }
    }

    const rn_tensor *output = rn_run_output(ctx, scoring->labels != NULL ? 1 : 0);
    if (output != NULL) {
        for (size_t i = 0; i < block->row_count; i++) {
            transform_row(scoring->transform, block->scores + i * block->width, block->width);
        }

        size_t offset = block->first_row * block->width * rn_dtype_size(output->dtype);
        rn_convert((char *)output->data + offset, output->dtype, block->scores, RN_F64,
                   block->row_count * block->width);
    }
}

static void score_rows(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    const rn_scorer *scorer = ctx->op->data;
    const scoring_plan *plan = ctx->plan;

    size_t winners[RN_ROW_BLOCK];
    double *memory = rn_thread_scratch(ctx->scratch, plan->thread_bytes, thread);
    rn_row_block block = {
        .params = ctx->params,
        .prepared = ctx->prepared,
        .input = ctx->inputs[0],
        .feature_count = plan->feature_count,
        .width = plan->scoring.width,
        .workspace = memory + plan->score_count,
        .scores = memory,
        .winners = winners,
    };

    for (block.first_row = begin; block.first_row < end && rn_run_goes_on(ctx);
         block.first_row += block.row_count) {
        block.row_count = RN_MIN(end - block.first_row, RN_ROW_BLOCK);
        scorer->score(&block);
        write_results(ctx, &plan->scoring, &block);
    }
}

rn_status rn_scoring_run(const rn_run *ctx)
{
    const rn_scorer *scorer = ctx->op->data;
    const scoring_plan *plan = ctx->plan;

    rn_run call = *ctx;
    if (ctx->op->prepare != NULL) {
        RN_TRY(rn_run_prepared(ctx, &call.prepared));
    }
    if (scorer->check != NULL) {
        RN_TRY(scorer->check(call.prepared, plan->feature_count));
    }

    size_t grain = rn_workers_grain(COST_PER_TASK, plan->scoring.cost);
    rn_workers_for(ctx->machine->workers, plan->row_count, rn_size_round_up(grain, RN_ROW_BLOCK),
                   score_rows, &call);
    return RN_OK;
}

rn_status rn_stream_each_row(rn_timing *ctx)
{
    int rank = ctx->infer->inputs[0]->rank;
    RN_TRY(rn_timing_avoid_axes(ctx, rank - 1, rank));
    return rn_stream_each_frame(ctx);
}
