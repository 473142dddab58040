/* ArgMax and ArgMin. */
#include "ops/reduce/extreme.h"

#include "ops/shared/operators.h"
#include "runtime/tensor/wide.h"

#include <math.h>

/* The fewest elements that are worth handing to another thread. */
enum {
    THREAD_GRAIN = 16 * 1024
};

static bool is_less(const rn_tensor *input, size_t left, size_t right)
{
    switch (input->dtype) {
    case RN_I64:
        return ((const int64_t *)input->data)[left] < ((const int64_t *)input->data)[right];
    case RN_U64:
        return ((const uint64_t *)input->data)[left] < ((const uint64_t *)input->data)[right];
    default:
        return rn_wide_get(input, left) < rn_wide_get(input, right);
    }
}

static int64_t find_plainly(const rn_extreme_search *search, size_t sequence)
{
    const rn_axis_split *split = &search->split;
    size_t start = rn_split_start(split, sequence);

    size_t best = search->wants_last ? split->length - 1 : 0;
    for (size_t i = 0; i < split->length; i++) {
        size_t place = search->wants_last ? split->length - 1 - i : i;
        size_t here = start + place * split->inner;
        size_t there = start + best * split->inner;

        if (isnan(rn_wide_get(search->input, here))) {
            return (int64_t)place;
        }
        if (search->wants_max ? is_less(search->input, there, here)
                              : is_less(search->input, here, there)) {
            best = place;
        }
    }
    return (int64_t)best;
}

static size_t find_in_row(const rn_extreme_search *search, const float *row, float value)
{
    size_t length = search->split.length;
    if (!search->wants_last) {
        return search->kernels->fold->find(row, length, value);
    }

    size_t place = length - 1;
    while (place > 0 && row[place] != value && !isnan(row[place])) {
        place--;
    }
    return place;
}

static void find_in_columns(const rn_extreme_search *search, const rn_sequences *columns,
                            const double *extremes, int64_t *places)
{
    float values[RN_FOLD_MAX_COUNT];
    uint32_t found[RN_FOLD_MAX_COUNT];

    rn_convert(values, RN_F32, extremes, RN_F64, columns->count);
    search->kernels->fold->find_across(columns, values, search->wants_last, found);
    rn_convert(places, RN_I64, found, RN_U32, columns->count);
}

void rn_find_extremes(const rn_extreme_search *search, size_t first, size_t count, int64_t *places)
{
    if (search->input->dtype != RN_F32 || search->split.length >= UINT32_MAX) {
        for (size_t i = 0; i < count; i++) {
            places[i] = find_plainly(search, first + i);
        }
        return;
    }

    double extremes[RN_FOLD_MAX_COUNT];
    rn_sequences tile = rn_split_sequences(&search->split, search->input->data, first, count);
    search->kernels->fold->fold(search->wants_max ? RN_FOLD_MAX : RN_FOLD_MIN, &tile, extremes);

    if (search->split.inner > 1) {
        find_in_columns(search, &tile, extremes, places);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        places[i] = (int64_t)find_in_row(search, tile.data + i * tile.spacing, (float)extremes[i]);
    }
}

typedef struct {
    int64_t axis;
    bool keepdims;
    bool select_last_index;
} arg_params;

static const rn_attr_spec arg_attrs[] = {
    RN_ATTR_INT(arg_params, axis, 0),
    RN_ATTR_BOOL(arg_params, keepdims, true),
    RN_ATTR_BOOL(arg_params, select_last_index, false),
    {0},
};

static rn_status arg_infer(rn_infer *ctx)
{
    const arg_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];

    int searched = 0;
    RN_TRY(rn_infer_axis(ctx, params->axis, input->rank, &searched));

    rn_dim shape[RN_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < input->rank; axis++) {
        if (axis != searched || params->keepdims) {
            shape[rank++] = axis == searched ? rn_dim_int(1) : input->shape[axis];
        }
    }
    RN_TRY(rn_infer_output(ctx, 0, RN_I64, shape, rank));

    RN_REQUIRE(ctx, !rn_dim_is(input->shape[searched], 0) || rn_fact_count(ctx->outputs) <= 0,
               "axis %d is empty, so it has no extreme", searched);
    return RN_OK;
}

typedef struct {
    rn_extreme_search search;
    int64_t *places;
} arg_job;

static void arg_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const arg_job *job = context;

    while (begin < end) {
        size_t count = rn_split_tile(&job->search.split, begin, end);
        rn_find_extremes(&job->search, begin, count, job->places + begin);
        begin += count;
    }
}

static rn_status arg_run(const rn_run *ctx)
{
    const arg_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[0];
    int axis = rn_axis(params->axis, input->rank);

    arg_job job = {
        .search.kernels = ctx->machine->kernels,
        .search.input = input,
        .search.split = rn_split_at(input, axis, axis + 1),
        .search.wants_max = ctx->op->id == RN_ID(arg_max),
        .search.wants_last = params->select_last_index,
        .places = ctx->outputs[0]->data,
    };
    rn_workers_for(ctx->machine->workers, rn_tensor_count(ctx->outputs[0]),
                   rn_split_grain(&job.search.split, THREAD_GRAIN), arg_range, &job);
    return RN_OK;
}

#define ARG_EXTREME(definition, onnx_name)   \
    const rn_op rn_op_##definition = {       \
        .id = RN_ID(definition),             \
        .name = (onnx_name),                 \
        .flags = RN_OP_PURE,                 \
        .compute = RN_COMPUTE_WIDE,          \
        RN_OP_INPUTS({RN_NUMBERS, 0}),       \
        RN_OP_PARAMS(arg_params, arg_attrs), \
        .infer = arg_infer,                  \
        .run = arg_run,                      \
        .stream = rn_stream_each_frame,      \
    }

ARG_EXTREME(arg_max, "ArgMax");
ARG_EXTREME(arg_min, "ArgMin");
