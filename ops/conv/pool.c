/* MaxPool, AveragePool, LpPool and their global forms. */
#include "ops/conv/pool.h"

#include "ops/kernels/fold.h"
#include "ops/kernels/planes.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

#include <float.h>
#include <math.h>

enum {
    VALUES,
    INDICES
};

/* The fewest elements that are worth handing to another thread. */
enum {
    THREAD_GRAIN = 32 * 1024
};

typedef struct {
    rn_window_kind window;
    rn_pooling_kind pooling; /* L1 stands for any norm */
} pool_traits;

#define POOL_ATTRS RN_WINDOW_ATTRS, RN_ATTR_BOOL(rn_window, ceil_mode, false)

static const rn_attr_spec max_pool_attrs[] = {
    POOL_ATTRS,
    RN_ATTR_BOOL(rn_pool_params, storage_order, false),
    {0},
};

static const rn_attr_spec average_pool_attrs[] = {
    POOL_ATTRS,
    RN_ATTR_BOOL(rn_pool_params, count_include_pad, false),
    {0},
};

static const rn_attr_spec lp_pool_attrs[] = {
    POOL_ATTRS,
    RN_ATTR_INT(rn_pool_params, p, 2),
    {0},
};

static const rn_attr_spec global_lp_pool_attrs[] = {
    RN_ATTR_INT(rn_pool_params, p, 2),
    {0},
};

static bool is_norm(const rn_op *op)
{
    return ((const pool_traits *)op->data)->pooling == RN_POOLING_L1;
}

bool rn_pool_kind(const rn_op *op, const rn_pool_params *params, rn_pooling_kind *kind)
{
    *kind = ((const pool_traits *)op->data)->pooling;
    if (params->count_include_pad) {
        *kind = RN_POOLING_PADDED_AVERAGE;
    }
    if (params->p == 2) {
        *kind = RN_POOLING_L2;
    }
    return params->p <= 2;
}

static rn_status pool_infer(rn_infer *ctx)
{
    const rn_pool_params *params = ctx->params;
    RN_REQUIRE(ctx, !is_norm(ctx->op) || params->p >= 1, "attribute \"p\" must be positive");

    rn_geometry geometry;
    RN_TRY(rn_window_resolve(ctx, &geometry));
    RN_TRY(
        rn_window_infer_output(ctx, VALUES, ctx->inputs[0]->dtype, &geometry, geometry.channels));
    return rn_window_infer_output(ctx, INDICES, RN_I64, &geometry, geometry.channels);
}

typedef enum {
    POOL_PLAINLY,
    POOL_CHANNELS_LAST,
    POOL_BY_PLANES,
    POOL_WHOLE_PLANES,
} pool_method;

typedef struct {
    rn_pooling pooling;
    rn_window_problem problem;
    pool_method method;

    rn_relayout input;
    rn_relayout values;
    rn_relayout indices;
} pool_plan;

/* For float32 without indices. With one channel, the two layouts are the same. */
static pool_method choose_kernel(const rn_plan *ctx, const pool_plan *plan)
{
    const rn_pooling *pooling = &plan->pooling;
    bool has_planes = !((const rn_window *)ctx->params)->channels_last || pooling->channels == 1;
    if (!has_planes || ctx->machine->is_batch_invariant || is_norm(ctx->op) ||
        rn_tensor_count(ctx->inputs[0]) == 0) {
        return POOL_CHANNELS_LAST;
    }

    if (rn_window_kind_of(ctx->op) == RN_WINDOW_GLOBAL) {
        return POOL_WHOLE_PLANES;
    }
    return rn_planes_take(&pooling->taps) && rn_planes_can_pool(pooling, &plan->problem)
               ? POOL_BY_PLANES
               : POOL_CHANNELS_LAST;
}

static rn_status pool_make_plan(rn_plan *ctx)
{
    pool_plan *plan = RN_PLAN_NEW(ctx, pool_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_geometry geometry;
    RN_TRY(rn_window_resolve(ctx->infer, &geometry));
    plan->problem = rn_geometry_problem(&geometry);
    plan->pooling.taps = geometry.taps;
    plan->pooling.channels = (size_t)geometry.channels.constant;

    const rn_tensor *indices = ctx->output_count > INDICES ? ctx->outputs[INDICES] : NULL;
    bool has_kernel = rn_pool_kind(ctx->op, ctx->params, &plan->pooling.kind) &&
                      ctx->inputs[0]->dtype == RN_F32 && indices == NULL;
    plan->method = has_kernel ? choose_kernel(ctx, plan) : POOL_PLAINLY;

    if (plan->method == POOL_BY_PLANES) {
        rn_plan_scratch(ctx, rn_planes_scratch_size(rn_workers_count(ctx->machine->workers)));
    } else if (plan->method != POOL_WHOLE_PLANES) {
        RN_TRY(rn_window_plan_relayout(ctx, ctx->inputs[0], false, &plan->input));
        RN_TRY(rn_window_plan_relayout(ctx, ctx->outputs[VALUES], true, &plan->values));
        RN_TRY(rn_window_plan_relayout(ctx, indices, true, &plan->indices));
    }

    ctx->plan = plan;
    ctx->flops = (double)rn_fact_count(&ctx->infer->outputs[VALUES]) *
                 (double)rn_box_volume(geometry.taps.kernel, geometry.taps.rank);
    return RN_OK;
}

typedef struct {
    double value;
    int64_t position; /* of the first maximum, or -1 */
} pooled;

/* One channel of one window, in doubles, which hold every type that a pool takes. */
static pooled pool_plainly(const rn_run *ctx, const rn_pooling_box *box, const rn_tensor *input,
                           size_t first)
{
    const rn_pooling *pooling = &((const pool_plan *)ctx->plan)->pooling;
    double p = (double)((const rn_pool_params *)ctx->params)->p;
    pooled largest = {-FLT_MAX, -1};
    double sum = 0;

    int64_t tap[RN_MAX_WINDOW_RANK] = {0};
    for (bool more = !box->is_empty; more; more = rn_box_step(tap, box->sizes, box->rank)) {
        int64_t position = rn_pooling_tap_position(box, tap, box->rank);
        double x = rn_tensor_real(input, first + (size_t)position * pooling->channels);

        sum += p > 0 ? pow(fabs(x), p) : x;
        if (largest.position < 0 || x > largest.value) {
            largest = (pooled){isnan(x) ? -INFINITY : x, position};
        }
    }

    if (pooling->kind == RN_POOLING_MAX) {
        return largest;
    }
    return (pooled){p > 0 ? pow(sum, 1 / p) : sum / box->divisor, -1};
}

/* The same for a float32 maximum and all channels at once, as a gradient needs on large maps. */
static void find_maxima(const rn_pooling_box *box, const float *image, size_t channels,
                        float *restrict largest, int64_t *restrict positions)
{
    for (size_t i = 0; i < channels; i++) {
        largest[i] = box->is_empty ? -FLT_MAX : -INFINITY;
        positions[i] = box->is_empty ? -1 : box->first;
    }

    int64_t tap[RN_MAX_WINDOW_RANK] = {0};
    for (bool more = !box->is_empty; more; more = rn_box_step(tap, box->sizes, box->rank)) {
        int64_t position = rn_pooling_tap_position(box, tap, box->rank);
        const float *row = image + (size_t)position * channels;

        /* A branch on the data would be mispredicted half of the time. */
        for (size_t i = 0; i < channels; i++) {
            positions[i] += (position - positions[i]) * (row[i] > largest[i]);
            largest[i] = row[i] > largest[i] ? row[i] : largest[i];
        }
    }
}

/* An index into the flattened channels-first input. `plane` counts images and channels. */
static int64_t flat_index(const rn_run *ctx, size_t plane, int64_t position)
{
    const pool_plan *plan = ctx->plan;
    const int64_t *sizes = plan->problem.input_size;
    int rank = plan->pooling.taps.rank;
    if (position < 0) {
        return -1;
    }

    if (((const rn_pool_params *)ctx->params)->storage_order) {
        int64_t point[RN_MAX_WINDOW_RANK] = {0};
        rn_box_point((size_t)position, sizes, rank, point);

        position = 0;
        for (int axis = rank; axis-- > 0;) {
            position = position * sizes[axis] + point[axis];
        }
    }
    return (int64_t)(plane * rn_box_volume(sizes, rank)) + position;
}

/* For the types, norms and indices that the kernels lack. Either output may be NULL. */
static void run_plainly(const rn_run *ctx, const rn_tensor *input, char *values, int64_t *indices)
{
    const pool_plan *plan = ctx->plan;
    const rn_window_problem *problem = &plan->problem;
    int rank = plan->pooling.taps.rank;
    size_t channels = plan->pooling.channels;
    size_t image_size = rn_box_volume(problem->input_size, rank) * channels;
    size_t positions = problem->batch * rn_box_volume(problem->output_size, rank);

    for (size_t position = 0; position < positions && rn_run_goes_on(ctx); position++) {
        int64_t point[RN_MAX_WINDOW_RANK] = {0};
        size_t image = rn_box_point(position, problem->output_size, rank, point);
        rn_pooling_box box;
        rn_pooling_find_box(&plan->pooling, problem, point, &box);

        size_t first = position * channels;
        if (plan->pooling.kind == RN_POOLING_MAX && input->dtype == RN_F32 && values != NULL &&
            indices != NULL) {
            find_maxima(&box, (const float *)input->data + image * image_size, channels,
                        (float *)values + first, indices + first);
            for (size_t i = 0; i < channels; i++) {
                indices[first + i] = flat_index(ctx, image * channels + i, indices[first + i]);
            }
            continue;
        }

        for (size_t channel = 0; channel < channels; channel++) {
            pooled result = pool_plainly(ctx, &box, input, image * image_size + channel);
            size_t element = first + channel;

            if (values != NULL) {
                rn_convert(values + element * rn_dtype_size(input->dtype), input->dtype,
                           &result.value, RN_F64, 1);
            }
            if (indices != NULL) {
                indices[element] = flat_index(ctx, image * channels + channel, result.position);
            }
        }
    }
}

static float largest_number(const float *elements, size_t count)
{
    float largest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        largest = fmaxf(largest, elements[i]);
    }
    return largest;
}

static void fold_planes(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const pool_plan *plan = ctx->plan;
    size_t area = rn_box_volume(plan->problem.input_size, plan->pooling.taps.rank);
    bool is_maximum = plan->pooling.kind == RN_POOLING_MAX;

    for (; begin < end; begin += RN_FOLD_MAX_COUNT) {
        rn_sequences planes = {(const float *)ctx->inputs[0]->data + begin * area,
                               RN_MIN(end - begin, RN_FOLD_MAX_COUNT), area, area, 1};
        double folds[RN_FOLD_MAX_COUNT];
        ctx->machine->kernels->fold->fold(is_maximum ? RN_FOLD_MAX : RN_FOLD_SUM, &planes, folds);

        /* A fold passes NaN on, which a pool's maximum ignores. */
        float *output = (float *)ctx->outputs[VALUES]->data + begin;
        for (size_t i = 0; i < planes.count; i++) {
            output[i] = (float)(is_maximum ? folds[i] : folds[i] / (double)area);
            if (is_maximum && isnan(output[i])) {
                output[i] = largest_number(planes.data + i * area, area);
            }
        }
    }
}

static rn_status pool_run(const rn_run *ctx)
{
    const pool_plan *plan = ctx->plan;
    const rn_tensor *indices = rn_run_output(ctx, INDICES);
    const void *input = rn_relayout_input(ctx, plan->input, ctx->inputs[0]);
    void *values = rn_relayout_output(ctx, plan->values, ctx->outputs[VALUES]);

    const rn_machine *machine = ctx->machine;
    const rn_pooling *pooling = &plan->pooling;
    rn_window_problem problem = plan->problem;
    problem.input = input;
    problem.output = values;

    if (plan->method == POOL_CHANNELS_LAST) {
        rn_pooling_run(machine->kernels, machine->workers, pooling, &problem);
    } else if (plan->method == POOL_BY_PLANES) {
        rn_plane_filter filter = {pooling->taps, pooling->channels, .pooling = pooling->kind};
        rn_planes_run(machine->kernels, machine->workers, &filter, &problem, ctx->scratch);
    } else if (plan->method == POOL_WHOLE_PLANES) {
        size_t area = rn_box_volume(problem.input_size, pooling->taps.rank);
        rn_workers_for(machine->workers, problem.batch * pooling->channels,
                       rn_workers_grain(THREAD_GRAIN, area), fold_planes, (void *)ctx);
    } else {
        rn_tensor channels_last = {.dtype = ctx->inputs[0]->dtype, .data = (void *)input};
        run_plainly(ctx, &channels_last, values, rn_relayout_output(ctx, plan->indices, indices));
    }

    rn_relayout_finish(ctx, plan->values, ctx->outputs[VALUES]);
    rn_relayout_finish(ctx, plan->indices, indices);
    return RN_OK;
}

#define POOL(window_kind, pooling_kind, dtypes, specs)                                            \
    .flags = RN_OP_PURE, .compute = RN_COMPUTE_WIDE, RN_OP_INPUTS({dtypes, 0}),                   \
    RN_OP_PARAMS(rn_pool_params, specs), .data = &(const pool_traits){window_kind, pooling_kind}, \
    .infer = pool_infer, .plan = pool_make_plan, .run = pool_run, .stream = rn_window_stream

const rn_op rn_op_max_pool = {
    .id = RN_ID(max_pool),
    .name = "MaxPool",
    .max_outputs = 2,
    POOL(RN_WINDOW_POOL, RN_POOLING_MAX, RN_FLOATS | RN_SET(RN_I8) | RN_SET(RN_U8), max_pool_attrs),
};

const rn_op rn_op_average_pool = {
    .id = RN_ID(average_pool),
    .name = "AveragePool",
    POOL(RN_WINDOW_POOL, RN_POOLING_AVERAGE, RN_FLOATS, average_pool_attrs),
};

const rn_op rn_op_lp_pool = {
    .id = RN_ID(lp_pool),
    .name = "LpPool",
    POOL(RN_WINDOW_POOL, RN_POOLING_L1, RN_FLOATS, lp_pool_attrs),
};

const rn_op rn_op_global_max_pool = {
    .id = RN_ID(global_max_pool),
    .name = "GlobalMaxPool",
    POOL(RN_WINDOW_GLOBAL, RN_POOLING_MAX, RN_FLOATS, NULL),
};

const rn_op rn_op_global_average_pool = {
    .id = RN_ID(global_average_pool),
    .name = "GlobalAveragePool",
    POOL(RN_WINDOW_GLOBAL, RN_POOLING_AVERAGE, RN_FLOATS, NULL),
};

const rn_op rn_op_global_lp_pool = {
    .id = RN_ID(global_lp_pool),
    .name = "GlobalLpPool",
    POOL(RN_WINDOW_GLOBAL, RN_POOLING_L1, RN_FLOATS, global_lp_pool_attrs),
};
