/* Unique: the distinct elements or slices of a tensor, where they stand, and how often. */
#include "ops/select/ranking.h"
#include "ops/select/subset.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/tensor/indirect.h"

enum {
    VALUES,
    INDICES,
    INVERSE_INDICES,
    COUNTS,
    OUTPUT_COUNT,
};

typedef struct {
    int64_t axis;
    bool sorted;
} unique_params;

static const rn_attr_spec unique_attrs[] = {
    RN_ATTR_INT(unique_params, axis, RN_ATTR_ABSENT),
    RN_ATTR_BOOL(unique_params, sorted, true),
    {0},
};

static rn_status unique_infer(rn_infer *ctx)
{
    const unique_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];

    rn_dim distinct = rn_dim_opaque_size(ctx->dims);
    RN_TRY(rn_subset_infer(ctx, params->axis, distinct));

    rn_dim slices = params->axis == RN_ATTR_ABSENT
                        ? rn_dim_product(ctx->dims, input->shape, input->rank)
                        : input->shape[rn_axis(params->axis, input->rank)];
    RN_TRY(rn_infer_output(ctx, INDICES, RN_I64, &distinct, 1));
    RN_TRY(rn_infer_output(ctx, INVERSE_INDICES, RN_I64, &slices, 1));
    return rn_infer_output(ctx, COUNTS, RN_I64, &distinct, 1);
}

/* The lists have an entry for each slice. */
typedef struct {
    rn_tensor wide;
    rn_axis_split split;
    size_t *order;   /* the slices, ascending; equal ones stay as they were */
    size_t *leaders; /* the first slice that is equal to this one */
    size_t *chosen;  /* those that are their own leaders, in the order of the output */
    size_t chosen_count;
} unique_job;

static int compare_elements(const rn_tensor *wide, size_t left, size_t right)
{
    if (wide->dtype == RN_STRING) {
        const rn_string *strings = wide->data;
        return rn_string_compare(strings[left], strings[right]);
    }

    uint64_t one = rn_order_key(wide, left);
    uint64_t other = rn_order_key(wide, right);
    return (one > other) - (one < other);
}

static int compare_slices(const unique_job *job, size_t left, size_t right)
{
    const rn_axis_split *split = &job->split;
    for (size_t i = 0; i < split->outer && split->inner > 0; i++) {
        for (size_t j = 0; j < split->inner; j++) {
            size_t start = i * split->length * split->inner + j;
            int order = compare_elements(&job->wide, start + left * split->inner,
                                         start + right * split->inner);
            if (order != 0) {
                return order;
            }
        }
    }
    return 0;
}

/* A merge sort, since qsort is not stable and may allocate. */
static void sort_slices(const unique_job *job, size_t *order, size_t count, size_t *spare)
{
    if (count < 2) {
        return;
    }

    size_t half = count / 2;
    sort_slices(job, order, half, spare);
    sort_slices(job, order + half, count - half, spare);
    memcpy(spare, order, half * sizeof *order);

    for (size_t left = 0, right = half; left < half;) {
        size_t *next = &order[left + right - half];
        bool takes_right = right < count && compare_slices(job, order[right], spare[left]) < 0;
        *next = takes_right ? order[right++] : spare[left++];
    }
}

static void choose_slices(unique_job *job, bool is_sorted)
{
    size_t count = job->split.length;
    for (size_t i = 0; i < count; i++) {
        job->order[i] = i;
    }
    sort_slices(job, job->order, count, job->chosen);

    for (size_t i = 0; i < count; i++) {
        size_t slice = job->order[i];
        bool repeats = i > 0 && compare_slices(job, job->order[i - 1], slice) == 0;
        job->leaders[slice] = repeats ? job->leaders[job->order[i - 1]] : slice;
    }

    for (size_t i = 0; i < count; i++) {
        size_t slice = is_sorted ? job->order[i] : i;
        if (job->leaders[slice] == slice) {
            job->chosen[job->chosen_count++] = slice;
        }
    }
}

/* `list` becomes zeros, one for each distinct slice, or NULL if the output is not wanted. */
static rn_status start_list(const rn_run *ctx, int index, size_t count, int64_t **list)
{
    *list = NULL;
    if (rn_run_output(ctx, index) != NULL) {
        RN_TRY(rn_run_allocate_output(ctx, index, RN_I64, (int64_t[]){(int64_t)count}, 1));
        *list = memset(ctx->outputs[index]->data, 0, count * sizeof **list);
    }
    return RN_OK;
}

static rn_status write_lists(const rn_run *ctx, const unique_job *job)
{
    int64_t *indices = NULL;
    int64_t *counts = NULL;
    RN_TRY(start_list(ctx, INDICES, job->chosen_count, &indices));
    RN_TRY(start_list(ctx, COUNTS, job->chosen_count, &counts));

    /* The order has served, so its memory can say where in the output each leader went. */
    size_t *places = job->order;
    for (size_t i = 0; i < job->chosen_count; i++) {
        places[job->chosen[i]] = i;
        if (indices != NULL) {
            indices[i] = (int64_t)job->chosen[i];
        }
    }

    const rn_tensor *inverse = rn_run_output(ctx, INVERSE_INDICES);
    for (size_t slice = 0; slice < job->split.length; slice++) {
        size_t place = places[job->leaders[slice]];
        if (inverse != NULL) {
            ((int64_t *)inverse->data)[slice] = (int64_t)place;
        }
        if (counts != NULL) {
            counts[place]++;
        }
    }
    return RN_OK;
}

static rn_status unique_run(const rn_run *ctx)
{
    const unique_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[0];
    rn_arena *work = ctx->services->work;

    unique_job job = {.wide = *input, .split = rn_subset_split(input, params->axis)};
    job.wide.dtype = input->dtype == RN_STRING ? RN_STRING : rn_dtype_wide(input->dtype);
    job.wide.data = rn_arena_allocate(work, rn_tensor_count(input), rn_dtype_size(job.wide.dtype));
    job.order = RN_ARENA_NEW(work, size_t, job.split.length);
    job.leaders = RN_ARENA_NEW(work, size_t, job.split.length);
    job.chosen = RN_ARENA_NEW(work, size_t, job.split.length);
    if (job.wide.data == NULL || job.order == NULL || job.leaders == NULL || job.chosen == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_convert(job.wide.data, job.wide.dtype, input->data, input->dtype, rn_tensor_count(input));
    choose_slices(&job, params->sorted);
    RN_TRY(rn_subset_take(ctx, params->axis, job.chosen, job.chosen_count));
    return write_lists(ctx, &job);
}

const rn_op rn_op_unique = {
    .id = RN_ID(unique),
    .name = "Unique",
    .first_opset = 11,
    .flags = RN_OP_PURE,
    .max_outputs = OUTPUT_COUNT,
    RN_OP_PARAMS(unique_params, unique_attrs),
    .infer = unique_infer,
    .run = unique_run,
};
