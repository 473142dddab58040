/*
 * FlexAttention: attention in which bodies may change all the scores, before and after the softmax.
 */
#include "ops/attention/plain.h"
#include "ops/shared/operators.h"
#include "runtime/graph/frozen.h"

#include <math.h>
#include <string.h>

enum {
    SCORE_RANK = 4
};

static const rn_attr_spec flex_attrs[] = {
    RN_ATTR_FLOAT(rn_plain_params, scale, NAN),
    RN_ATTR_INT(rn_plain_params, softmax_precision, RN_ATTR_ABSENT),
    RN_ATTR_OPTIONAL_BODY(rn_plain_params, score_mod),
    RN_ATTR_OPTIONAL_BODY(rn_plain_params, prob_mod),
    {0},
};

static rn_status score_dtype(const rn_plain_params *params, rn_dtype operands, rn_dtype *dtype)
{
    *dtype = rn_dtype_wide(operands);
    if (params->softmax_precision == RN_ATTR_ABSENT) {
        return RN_OK;
    }
    return rn_attr_dtype("softmax_precision", params->softmax_precision, RN_FLOATS, dtype);
}

static rn_status flex_infer(rn_infer *ctx)
{
    const rn_plain_params *params = ctx->params;
    const rn_fact *query = ctx->inputs[RN_PLAIN_QUERY];
    RN_REQUIRE(ctx, query->rank == SCORE_RANK, "the queries must be [batch, heads, tokens, size]");

    rn_head_shape shapes[RN_PLAIN_MASK];
    RN_TRY(rn_plain_infer(ctx, shapes));

    rn_fact scores = {.rank = SCORE_RANK};
    memcpy(scores.shape, query->shape, sizeof scores.shape);
    scores.shape[SCORE_RANK - 1] = shapes[RN_PLAIN_KEY].tokens;
    RN_TRY(score_dtype(params, query->dtype, &scores.dtype));

    for (int body = 0; body < (params->score_mod != NULL) + (params->prob_mod != NULL); body++) {
        RN_REQUIRE(ctx,
                   rn_infer_body_input_count(ctx, body) == 1 &&
                       rn_infer_body_output_count(ctx, body) == 1,
                   "score_mod and prob_mod must have one input and one output");

        rn_fact changed;
        RN_TRY(rn_infer_body(ctx, body, &scores, &changed));
    }
    return RN_OK;
}

static rn_status describe_scores(const rn_plain_params *params, const rn_tensor *const *inputs,
                                 rn_tensor *scores)
{
    const rn_tensor *query = inputs[RN_PLAIN_QUERY];
    int64_t shape[] = {query->shape[0], query->shape[1], query->shape[2],
                       inputs[RN_PLAIN_KEY]->shape[2]};

    rn_dtype dtype = RN_F32;
    RN_TRY(score_dtype(params, query->dtype, &dtype));
    return rn_tensor_describe(scores, dtype, shape, SCORE_RANK);
}

/* The scratch begins with the whole tensor of scores, which is what a body takes. */
static rn_status flex_plan(rn_plan *ctx)
{
    rn_tensor scores;
    RN_TRY(describe_scores(ctx->params, ctx->inputs, &scores));
    rn_plan_scratch(ctx, rn_tensor_bytes(&scores));
    return rn_plain_plan(ctx);
}

typedef struct {
    const rn_run *ctx;
    rn_tensor scores;
    size_t keys;
} flex_job;

static void *stored_row(const flex_job *job, size_t row)
{
    return (char *)job->scores.data + row * job->keys * rn_dtype_size(job->scores.dtype);
}

static void score_rows(void *context, size_t begin, size_t end, int thread)
{
    const flex_job *job = context;
    double *scores = rn_plain_row(job->ctx, thread);
    for (size_t row = begin; row < end; row++) {
        rn_plain_score(job->ctx, row, scores);
        rn_convert(stored_row(job, row), job->scores.dtype, scores, RN_F64, job->keys);
    }
}

static void softmax_rows(void *context, size_t begin, size_t end, int thread)
{
    const flex_job *job = context;
    double *scores = rn_plain_row(job->ctx, thread);
    for (size_t row = begin; row < end; row++) {
        rn_convert(scores, RN_F64, stored_row(job, row), job->scores.dtype, job->keys);
        rn_plain_softmax(scores, job->keys);
        rn_convert(stored_row(job, row), job->scores.dtype, scores, RN_F64, job->keys);
    }
}

static void mix_rows(void *context, size_t begin, size_t end, int thread)
{
    const flex_job *job = context;
    for (size_t row = begin; row < end; row++) {
        rn_convert(rn_plain_row(job->ctx, thread), RN_F64, stored_row(job, row), job->scores.dtype,
                   job->keys);
        rn_plain_mix(job->ctx, row, thread);
    }
}

static rn_status modify(const flex_job *job, int body, const char *name)
{
    const rn_tensor *scores = &job->scores;
    const rn_tensor *const *results = NULL;
    RN_TRY(rn_run_body(job->ctx, body, &scores, &results));
    if (!rn_dtype_is_float(results[0]->dtype) || !rn_tensor_same_shape(results[0], scores)) {
        return RN_FAIL(RN_INVALID_MODEL, "%s must give floats in the shape of its input", name);
    }

    if (results[0]->data != scores->data) {
        rn_convert(scores->data, scores->dtype, results[0]->data, results[0]->dtype,
                   rn_tensor_count(scores));
    }
    return RN_OK;
}

static rn_status flex_run(const rn_run *ctx)
{
    const rn_plain_params *params = ctx->params;
    flex_job job = {.ctx = ctx, .keys = ((const rn_plain_attention *)ctx->plan)->keys};
    RN_TRY(describe_scores(params, ctx->inputs, &job.scores));
    job.scores.data = ctx->scratch;

    rn_plain_load(ctx);
    rn_plain_for_rows(ctx, score_rows, &job);
    if (params->score_mod != NULL) {
        RN_TRY(modify(&job, 0, "score_mod"));
    }

    rn_plain_for_rows(ctx, softmax_rows, &job);
    if (params->prob_mod != NULL) {
        RN_TRY(modify(&job, params->score_mod != NULL ? 1 : 0, "prob_mod"));
    }

    rn_plain_for_rows(ctx, mix_rows, &job);
    return RN_OK;
}

/* Not pure, since a body may draw random numbers. */
const rn_op rn_op_flex_attention = {
    .id = RN_ID(flex_attention),
    .domain = "ai.onnx.preview",
    .name = "FlexAttention",
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE},
                 {RN_FLOATS, RN_SAME_DTYPE}),
    RN_OP_RAW_PARAMS(rn_plain_params, flex_attrs),
    .infer = flex_infer,
    .plan = flex_plan,
    .run = flex_run,
};
