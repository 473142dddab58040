/* LpNormalization: scales each sequence along an axis to a norm of 1. Zeros stay zeros. */
#include "ops/kernels/elementwise.h"
#include "ops/shared/axis_split.h"
#include "ops/shared/operators.h"
#include "runtime/tensor/wide.h"

#include <math.h>

enum {
    THREAD_GRAIN = 16 * 1024
};

typedef struct {
    int64_t axis;
    int64_t p;
} lp_params;

static const rn_attr_spec lp_attrs[] = {
    RN_ATTR_INT(lp_params, axis, -1),
    RN_ATTR_INT(lp_params, p, 2),
    {0},
};

static rn_status lp_infer(rn_infer *ctx)
{
    const lp_params *params = ctx->params;
    RN_REQUIRE(ctx, params->p == 1 || params->p == 2, "p must be 1 or 2");

    int axis = 0;
    RN_TRY(rn_infer_axis(ctx, params->axis, ctx->inputs[0]->rank, &axis));
    return rn_infer_output_like(ctx, 0, ctx->inputs[0]);
}

typedef struct {
    const rn_kernels *kernels;
    const rn_tensor *input;
    const rn_tensor *output;
    rn_axis_split split;
    bool is_euclidean;
} lp_job;

static void normalize_plainly(const lp_job *job, size_t sequence)
{
    size_t start = rn_split_start(&job->split, sequence);
    size_t stop = start + job->split.length * job->split.inner;

    double sum = 0;
    for (size_t i = start; i < stop; i += job->split.inner) {
        double element = rn_wide_get(job->input, i);
        sum += job->is_euclidean ? element * element : fabs(element);
    }

    double norm = job->is_euclidean ? sqrt(sum) : sum;
    for (size_t i = start; i < stop; i += job->split.inner) {
        rn_wide_set(job->output, i, norm != 0 ? rn_wide_get(job->input, i) / norm : 0);
    }
}

/* Elsewhere, terms that matter may have left the range of a float. */
static bool is_trusted(double sum)
{
    return sum > 0x1p-60 && sum < 0x1p120;
}

static void divide_tile(const lp_job *job, const rn_sequences *tile, const float *norms)
{
    float *output = (float *)job->output->data + (tile->data - (const float *)job->input->data);
    bool is_by_rows = tile->stride == 1;
    size_t lines = is_by_rows ? tile->count : tile->length;
    size_t step = is_by_rows ? tile->spacing : tile->stride;

    for (size_t i = 0; i < lines; i++) {
        rn_elements divisors = is_by_rows ? (rn_elements){&norms[i], 0} : (rn_elements){norms, 1};
        job->kernels->elementwise->binary[RN_BINARY_DIV]((rn_elements){tile->data + i * step, 1},
                                                         divisors, output + i * step,
                                                         is_by_rows ? tile->length : tile->count);
    }
}

static void normalize_tile(const lp_job *job, size_t first, size_t count)
{
    double sums[RN_FOLD_MAX_COUNT];
    rn_sequences tile = rn_split_sequences(&job->split, job->input->data, first, count);
    job->kernels->fold->fold(job->is_euclidean ? RN_FOLD_SUM_SQUARES : RN_FOLD_SUM_ABS, &tile,
                             sums);

    /* A norm of 1 leaves a sequence as it is, should the output be the input. */
    float norms[RN_FOLD_MAX_COUNT];
    for (size_t i = 0; i < count; i++) {
        norms[i] = is_trusted(sums[i]) ? (float)(job->is_euclidean ? sqrt(sums[i]) : sums[i]) : 1;
    }
    divide_tile(job, &tile, norms);

    for (size_t i = 0; i < count; i++) {
        if (!is_trusted(sums[i])) {
            normalize_plainly(job, first + i);
        }
    }
}

static void normalize_sequences(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const lp_job *job = context;

    while (begin < end && job->input->dtype == RN_F32) {
        size_t count = rn_split_tile(&job->split, begin, end);
        normalize_tile(job, begin, count);
        begin += count;
    }
    for (; begin < end; begin++) {
        normalize_plainly(job, begin);
    }
}

static rn_status lp_run(const rn_run *ctx)
{
    const lp_params *params = ctx->params;
    int axis = rn_axis(params->axis, ctx->inputs[0]->rank);

    lp_job job = {ctx->machine->kernels, ctx->inputs[0], ctx->outputs[0],
                  rn_split_at(ctx->inputs[0], axis, axis + 1), params->p == 2};
    rn_workers_for(ctx->machine->workers, job.split.outer * job.split.inner,
                   rn_split_grain(&job.split, THREAD_GRAIN), normalize_sequences, &job);
    return RN_OK;
}

static rn_status lp_stream(rn_timing *ctx)
{
    int axis = rn_axis(((const lp_params *)ctx->infer->params)->axis, ctx->infer->inputs[0]->rank);
    return rn_stream_outside_axes(ctx, axis, axis + 1);
}

const rn_op rn_op_lp_normalization = {
    .id = RN_ID(lp_normalization),
    .name = "LpNormalization",
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_FLOATS, RN_IN_PLACE}),
    RN_OP_PARAMS(lp_params, lp_attrs),
    .infer = lp_infer,
    .run = lp_run,
    .stream = lp_stream,
};
