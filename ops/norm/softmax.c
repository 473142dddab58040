/* Softmax, LogSoftmax and Hardmax. */
#include "ops/kernels/norm.h"
#include "ops/norm/params.h"
#include "ops/reduce/extreme.h"
#include "ops/shared/exp_sum.h"
#include "ops/shared/operators.h"
#include "runtime/tensor/wide.h"

#include <math.h>

enum {
    /* The fewest elements that are worth handing to another thread. */
    THREAD_GRAIN = 4 * 1024,

    /* Rows up to this long would leave most lanes idle, so tiles of them are turned to columns. */
    SHORT_ROW = 8,
    TURNED_ROWS = 64,
};

static const rn_attr_spec softmax_attrs[] = {
    RN_ATTR_INT(rn_softmax_params, axis, -1),
    RN_ATTR_BOOL(rn_softmax_params, flatten, false),
    {0},
};

typedef struct {
    const rn_run *ctx;
    rn_axis_split split;
    bool is_along_rows;
    bool takes_log;
} softmax_job;

static rn_status softmax_infer(rn_infer *ctx)
{
    const rn_softmax_params *params = ctx->params;

    int axis = 0;
    RN_TRY(rn_infer_axis(ctx, params->axis, ctx->inputs[0]->rank, &axis));
    return rn_infer_output_like(ctx, 0, ctx->inputs[0]);
}

static void softmax_short_rows(const softmax_job *job, size_t first, size_t count)
{
    size_t length = job->split.length;
    const float *input = (const float *)job->ctx->inputs[0]->data + first * length;
    float *output = (float *)job->ctx->outputs[0]->data + first * length;

    float columns[SHORT_ROW][TURNED_ROWS] = {0};
    for (size_t j = 0; j < length; j++) {
        for (size_t i = 0; i < count; i++) {
            columns[j][i] = input[i * length + j];
        }
    }

    job->ctx->machine->kernels->norm->softmax_columns((float *)columns, (float *)columns, length,
                                                      TURNED_ROWS, count, job->takes_log);
    for (size_t j = 0; j < length; j++) {
        for (size_t i = 0; i < count; i++) {
            output[i * length + j] = columns[j][i];
        }
    }
}

static void softmax_f32(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const softmax_job *job = context;
    const struct rn_norm_kernels *kernels = job->ctx->machine->kernels->norm;
    const rn_axis_split *split = &job->split;
    const float *input = job->ctx->inputs[0]->data;
    float *output = job->ctx->outputs[0]->data;

    if (job->is_along_rows && split->length <= SHORT_ROW) {
        for (; begin < end; begin += TURNED_ROWS) {
            softmax_short_rows(job, begin, RN_MIN(end - begin, TURNED_ROWS));
        }
        return;
    }
    if (job->is_along_rows) {
        for (size_t at = begin * split->length; at < end * split->length; at += split->length) {
            kernels->softmax_row(input + at, output + at, split->length, job->takes_log);
        }
        return;
    }

    while (begin < end) {
        size_t at = rn_split_start(split, begin);
        size_t count = RN_MIN(end - begin, split->inner - begin % split->inner);
        kernels->softmax_columns(input + at, output + at, split->length, split->inner, count,
                                 job->takes_log);
        begin += count;
    }
}

static void softmax_f64(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const softmax_job *job = context;
    size_t stride = job->split.inner;
    size_t extent = job->split.length * stride;

    for (size_t sequence = begin; sequence < end; sequence++) {
        size_t start = rn_split_start(&job->split, sequence);
        const double *input = (const double *)job->ctx->inputs[0]->data + start;
        double *output = (double *)job->ctx->outputs[0]->data + start;

        double largest = -INFINITY;
        for (size_t i = 0; i < extent; i += stride) {
            largest = fmax(largest, input[i]);
        }

        rn_exp_sum sum = {0};
        for (size_t i = 0; i < extent; i += stride) {
            rn_exp_sum_add(&sum, input[i] - largest);
        }

        double log_sum = rn_exp_sum_log(sum);
        for (size_t i = 0; i < extent; i += stride) {
            double shifted = input[i] - largest;
            output[i] = job->takes_log ? shifted - log_sum : exp(shifted) / (sum.ones + sum.rest);
        }
    }
}

static void hardmax_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const softmax_job *job = context;
    const rn_axis_split *split = &job->split;
    rn_extreme_search search = {job->ctx->machine->kernels, job->ctx->inputs[0], *split,
                                .wants_max = true};

    while (begin < end) {
        int64_t places[RN_FOLD_MAX_COUNT];
        size_t count = rn_split_tile(split, begin, end);
        rn_find_extremes(&search, begin, count, places);

        for (size_t i = 0; i < count; i++) {
            size_t start = rn_split_start(split, begin++);
            for (size_t j = 0; j < split->length; j++) {
                rn_wide_set(job->ctx->outputs[0], start + j * split->inner,
                            (int64_t)j == places[i]);
            }
        }
    }
}

static rn_status softmax_run(const rn_run *ctx)
{
    const rn_softmax_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[0];
    int first = rn_axis(params->axis, input->rank);
    int end = params->flatten ? input->rank : first + 1;

    softmax_job job = {.ctx = ctx, .split = rn_split_at(input, first, end)};
    job.takes_log = ctx->op->id == RN_ID(log_softmax);

    /* Rows and columns round differently, so for batch invariance one column is still a column. */
    job.is_along_rows =
        ctx->machine->is_batch_invariant ? end == input->rank : job.split.inner == 1;

    rn_range_fn *softmax = input->dtype == RN_F32 ? softmax_f32 : softmax_f64;
    rn_workers_for(ctx->machine->workers, job.split.outer * job.split.inner,
                   rn_split_grain(&job.split, THREAD_GRAIN),
                   ctx->op->id == RN_ID(hardmax) ? hardmax_range : softmax, &job);
    return RN_OK;
}

static rn_status softmax_stream(rn_timing *ctx)
{
    const rn_softmax_params *params = ctx->infer->params;
    int rank = ctx->infer->inputs[0]->rank;
    int axis = rn_axis(params->axis, rank);
    return rn_stream_outside_axes(ctx, axis, params->flatten ? rank : axis + 1);
}

#define SOFTMAX(definition, onnx_name)                  \
    const rn_op rn_op_##definition = {                  \
        .id = RN_ID(definition),                        \
        .name = (onnx_name),                            \
        .flags = RN_OP_PURE,                            \
        .compute = RN_COMPUTE_WIDE,                     \
        RN_OP_INPUTS({RN_FLOATS, RN_IN_PLACE}),         \
        RN_OP_PARAMS(rn_softmax_params, softmax_attrs), \
        .infer = softmax_infer,                         \
        .run = softmax_run,                             \
        .stream = softmax_stream,                       \
    }

SOFTMAX(softmax, "Softmax");
SOFTMAX(log_softmax, "LogSoftmax");
SOFTMAX(hardmax, "Hardmax");
