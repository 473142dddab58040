/* Runs a reduction: lays out its sequences, and shares them among threads. */
#include "ops/reduce/plain.h"
#include "ops/shared/axis_split.h"
#include "runtime/tensor/walker.h"

#include <string.h>

enum {
    /* The fewest elements that are worth handing to another thread. */
    THREAD_GRAIN = 32 * 1024,

    /* A longer sequence is always folded in segments, so that threads can share even one. */
    SEGMENT = 64 * 1024,
};

typedef struct {
    rn_axis_split split;
    rn_dtype stored_dtype; /* before it was widened */
    bool is_whole;

    /* Where the reduced axes are not adjacent, the input is first copied with them last. */
    const rn_walk *regrouping;
    size_t regrouped;

    size_t segment_count;
    size_t segment_folds; /* doubles, a segment's after the one before's */
} reduce_plan;

typedef struct {
    const rn_run *ctx;
    const reduce_plan *plan;
    const rn_tensor *input;
} reduce_job;

static rn_status plan_regrouping(rn_plan *ctx, reduce_plan *plan, unsigned mask)
{
    const rn_tensor *input = ctx->inputs[0];
    rn_walk *walk = RN_PLAN_NEW(ctx, rn_walk, 1);
    if (walk == NULL) {
        return RN_FAIL_MEMORY();
    }

    int64_t dense[RN_MAX_RANK];
    rn_dense_strides(input->shape, input->rank, dense);

    int64_t shape[RN_MAX_RANK];
    int64_t strides[RN_MAX_RANK];
    int placed = 0;
    for (unsigned is_reduced = 0; is_reduced <= 1; is_reduced++) {
        for (int axis = 0; axis < input->rank; axis++) {
            if ((mask >> axis & 1) == is_reduced) {
                shape[placed] = input->shape[axis];
                strides[placed++] = dense[axis];
            }
        }
    }

    rn_walk_init(walk, shape, input->rank);
    rn_walk_add(walk, strides);
    rn_walk_merge(walk);

    size_t outputs = rn_tensor_count(ctx->outputs[0]);
    plan->split = (rn_axis_split){outputs, rn_tensor_count(input) / outputs, 1};
    plan->regrouping = walk;
    plan->regrouped = rn_plan_scratch(ctx, rn_tensor_count(input) * rn_dtype_size(input->dtype));
    return RN_OK;
}

static rn_status plan_layout(rn_plan *ctx, reduce_plan *plan, unsigned mask)
{
    const rn_tensor *input = ctx->inputs[0];
    if (rn_tensor_count(input) == 0) {
        plan->split = (rn_axis_split){rn_tensor_count(ctx->outputs[0]), 0, 1};
        return RN_OK;
    }

    /* Axes of size 1 belong to whichever side suits. */
    int first = 0;
    int end = 0;
    for (int axis = 0; axis < input->rank; axis++) {
        if ((mask >> axis & 1) && input->shape[axis] > 1) {
            first = end == 0 ? axis : first;
            end = axis + 1;
        }
    }

    plan->split = rn_split_at(input, first, end);
    bool are_adjacent = plan->split.outer * plan->split.inner == rn_tensor_count(ctx->outputs[0]);
    return are_adjacent ? RN_OK : plan_regrouping(ctx, plan, mask);
}

rn_status rn_reduce_plan(rn_plan *ctx)
{
    reduce_plan *plan = RN_PLAN_NEW(ctx, reduce_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    unsigned mask = 0;
    bool is_known = false;
    RN_TRY(rn_reduce_axes(ctx->infer, &mask, &is_known));
    RN_TRY(plan_layout(ctx, plan, mask));

    plan->stored_dtype = ctx->infer->inputs[0]->dtype;
    plan->is_whole = !rn_dtype_is_float(plan->stored_dtype) && rn_reduce_is_whole(ctx->op->data);
    plan->segment_count = plan->is_whole ? 1 : rn_size_pieces(plan->split.length, SEGMENT);
    if (plan->segment_count > 1) {
        size_t folds = plan->segment_count * rn_tensor_count(ctx->outputs[0]);
        plan->segment_folds = rn_plan_scratch(ctx, folds * sizeof(double));
    }

    ctx->flops = (double)rn_tensor_count(ctx->inputs[0]);
    ctx->plan = plan;
    return RN_OK;
}

static void regroup_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const reduce_job *job = context;
    const rn_tensor *input = job->ctx->inputs[0];
    size_t size = rn_dtype_size(input->dtype);
    size_t stride = (size_t)rn_walk_row_stride(job->plan->regrouping, 0);

    rn_cursor row;
    rn_cursor_start(&row, job->plan->regrouping, begin, end);
    for (; row.length > 0; rn_cursor_next(&row)) {
        const char *source = (const char *)input->data + (size_t)row.offsets[0] * size;
        char *target = (char *)job->input->data + row.position * size;

        if (stride == 1) {
            memcpy(target, source, row.length * size);
        } else if (size == sizeof(float)) {
            for (size_t i = 0; i < row.length; i++) {
                ((float *)target)[i] = ((const float *)source)[i * stride];
            }
        } else {
            for (size_t i = 0; i < row.length; i++) {
                memcpy(target + i * size, source + i * stride * size, sizeof(uint64_t));
            }
        }
    }
}

static rn_sequence sequence_at(const reduce_job *job, size_t index)
{
    const rn_axis_split *split = &job->plan->split;
    return (rn_sequence){job->input, rn_split_start(split, index), split->length, split->inner};
}

static void whole_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const reduce_job *job = context;
    uint64_t *output = job->ctx->outputs[0]->data;

    for (size_t i = begin; i < end; i++) {
        output[i] =
            rn_reduce_whole(job->ctx->op->data, sequence_at(job, i), job->plan->stored_dtype);
    }
}

/* In f64, where a part of a product cannot overflow ahead of the whole. */
static void multiply_tile(const rn_sequences *tile, double *restrict products)
{
    for (size_t i = 0; i < tile->count; i++) {
        products[i] = 1;
    }
    for (size_t j = 0; j < tile->length; j++) {
        const float *factors = tile->data + j * tile->stride;
        for (size_t i = 0; i < tile->count; i++) {
            products[i] *= factors[i * tile->spacing];
        }
    }
}

/* Folds one segment of each sequence in a tile. */
static void fold_tile(const reduce_job *job, size_t first, size_t count, size_t segment,
                      double *folds)
{
    const rn_reduction *reduction = job->ctx->op->data;
    const rn_axis_split *split = &job->plan->split;
    size_t skipped = segment * SEGMENT * split->inner;
    size_t length = RN_MIN(split->length - segment * SEGMENT, SEGMENT);

    if (job->input->dtype == RN_F32 && length > 0) {
        rn_sequences tile = rn_split_sequences(split, job->input->data, first, count);
        tile.data += skipped;
        tile.length = length;
        if (reduction->is_product) {
            multiply_tile(&tile, folds);
        } else {
            job->ctx->machine->kernels->fold->fold(reduction->fold, &tile, folds);
        }
        return;
    }

    for (size_t i = 0; i < count; i++) {
        rn_sequence sequence = sequence_at(job, first + i);
        sequence.first += skipped;
        sequence.length = length;
        folds[i] = rn_reduce_real(reduction, sequence);
    }
}

static void finish(const reduce_job *job, size_t first, double *folds, size_t count)
{
    const rn_tensor *output = job->ctx->outputs[0];
    rn_reduce_finish_reals(job->ctx->op->data, folds, count, job->plan->split.length);
    rn_convert((char *)output->data + first * rn_dtype_size(output->dtype), output->dtype, folds,
               RN_F64, count);
}

static void real_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const reduce_job *job = context;

    while (begin < end) {
        double folds[RN_FOLD_MAX_COUNT];
        size_t count = rn_split_tile(&job->plan->split, begin, end);
        fold_tile(job, begin, count, 0, folds);
        finish(job, begin, folds, count);
        begin += count;
    }
}

static void fold_segment(void *context, size_t segment, int thread)
{
    (void)thread;
    const reduce_job *job = context;
    size_t outputs = rn_tensor_count(job->ctx->outputs[0]);
    double *folds = (double *)(job->ctx->scratch + job->plan->segment_folds) + segment * outputs;

    for (size_t first = 0; first < outputs;) {
        size_t count = rn_split_tile(&job->plan->split, first, outputs);
        fold_tile(job, first, count, segment, folds + first);
        first += count;
    }
}

static void reduce_in_segments(reduce_job *job)
{
    const rn_run *ctx = job->ctx;
    rn_workers_run(ctx->machine->workers, job->plan->segment_count, fold_segment, job);

    double *folds = (double *)(ctx->scratch + job->plan->segment_folds);
    size_t outputs = rn_tensor_count(ctx->outputs[0]);
    for (size_t i = 0; i < outputs; i++) {
        for (size_t segment = 1; segment < job->plan->segment_count; segment++) {
            folds[i] = rn_reduce_join(ctx->op->data, folds[i], folds[segment * outputs + i]);
        }
    }
    finish(job, 0, folds, outputs);
}

rn_status rn_reduce_run(const rn_run *ctx)
{
    const reduce_plan *plan = ctx->plan;
    rn_workers *workers = ctx->machine->workers;
    reduce_job job = {ctx, plan, ctx->inputs[0]};

    rn_tensor regrouped;
    if (plan->regrouping != NULL) {
        regrouped = *ctx->inputs[0];
        regrouped.data = ctx->scratch + plan->regrouped;
        job.input = &regrouped;
        rn_workers_for(workers, rn_tensor_count(&regrouped), THREAD_GRAIN, regroup_range, &job);
    }

    if (plan->segment_count > 1) {
        reduce_in_segments(&job);
    } else {
        rn_workers_for(workers, plan->split.outer * plan->split.inner,
                       rn_split_grain(&plan->split, THREAD_GRAIN),
                       plan->is_whole ? whole_range : real_range, &job);
    }
    return RN_OK;
}
