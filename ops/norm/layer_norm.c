/* LayerNormalization, and RMSNormalization, which is the same without a mean or a bias. */
#include "ops/norm/params.h"
#include "ops/norm/statistics.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/tensor/walker.h"
#include "runtime/tensor/wide.h"

#include <math.h>

enum {
    DATA,
    SCALE,
    BIAS,
};

/* Rows are measured together while they stay in the nearest cache. */
enum {
    GROUP_ELEMENTS = 2048
};

const rn_attr_spec rn_layer_norm_attrs[] = {
    RN_ATTR_INT(rn_layer_norm_params, axis, -1),
    RN_ATTR_FLOAT(rn_layer_norm_params, epsilon, 1e-5f),
    RN_ATTR_INT(rn_layer_norm_params, stash_type, RN_F32),
    {0},
};

typedef struct {
    size_t row_count;
    size_t length;
    size_t group_rows;

    /* Walks the scale and the bias. NULL where the kernel serves: all is f32, and they are rows. */
    const rn_walk *walk;
} layer_norm_plan;

static rn_status check_broadcast(rn_infer *ctx, int index, const char *role)
{
    const rn_fact *data = ctx->inputs[DATA];
    const rn_fact *operand = ctx->inputs[index];
    RN_REQUIRE(ctx, operand->rank <= data->rank, "the %s has more axes than the data", role);

    for (int axis = 0; axis < operand->rank; axis++) {
        rn_dim size = operand->shape[axis];
        rn_dim wanted = data->shape[data->rank - operand->rank + axis];
        RN_REQUIRE(ctx,
                   rn_infer_may_equal(ctx, size, wanted) ||
                       rn_infer_may_equal(ctx, size, rn_dim_int(1)),
                   "axis %d of the %s does not broadcast to the data", axis, role);
    }
    return RN_OK;
}

static rn_status infer_statistics(rn_infer *ctx, int first_axis)
{
    const rn_layer_norm_params *params = ctx->params;
    const rn_fact *data = ctx->inputs[DATA];

    bool is_dtype = params->stash_type > 0 && params->stash_type < RN_DTYPE_LIMIT;
    if (!is_dtype || !rn_dtype_is_float((rn_dtype)params->stash_type)) {
        return RN_FAIL(RN_UNSUPPORTED, "cannot give statistics of ONNX's element type %" PRId64,
                       params->stash_type);
    }

    rn_dim shape[RN_MAX_RANK];
    for (int axis = 0; axis < data->rank; axis++) {
        shape[axis] = axis < first_axis ? data->shape[axis] : rn_dim_int(1);
    }
    RN_TRY(rn_infer_output(ctx, RN_NORM_MEAN, (rn_dtype)params->stash_type, shape, data->rank));
    return rn_infer_output(ctx, RN_NORM_INVERSE_DEVIATION, (rn_dtype)params->stash_type, shape,
                           data->rank);
}

static rn_status layer_norm_infer(rn_infer *ctx)
{
    const rn_layer_norm_params *params = ctx->params;
    const rn_fact *data = ctx->inputs[DATA];

    int axis = 0;
    RN_TRY(rn_infer_axis(ctx, params->axis, data->rank, &axis));
    RN_TRY(check_broadcast(ctx, SCALE, "scale"));
    if (ctx->input_count > BIAS && ctx->inputs[BIAS] != NULL) {
        RN_TRY(check_broadcast(ctx, BIAS, "bias"));
    }

    RN_TRY(
        rn_infer_output(ctx, RN_NORM_RESULT, ctx->inputs[SCALE]->dtype, data->shape, data->rank));
    return ctx->output_count > RN_NORM_MEAN ? infer_statistics(ctx, axis) : RN_OK;
}

static bool is_f32_row(const rn_tensor *operand, int normalized_axes, size_t length)
{
    int first = RN_MAX(operand->rank - normalized_axes, 0);
    return operand->dtype == RN_F32 && rn_tensor_count(operand) == length &&
           rn_tensor_extent(operand, first, operand->rank) == length;
}

static rn_status layer_norm_make_plan(rn_plan *ctx)
{
    const rn_layer_norm_params *params = ctx->params;
    const rn_tensor *data = ctx->inputs[DATA];
    int axis = rn_axis(params->axis, data->rank);

    layer_norm_plan *plan = RN_PLAN_NEW(ctx, layer_norm_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }
    plan->row_count = rn_tensor_extent(data, 0, axis);
    plan->length = rn_tensor_extent(data, axis, data->rank);
    plan->group_rows =
        RN_MIN(rn_size_pieces(GROUP_ELEMENTS, RN_MAX(plan->length, 1)), RN_MOST_MEASURED_ROWS);
    ctx->plan = plan;

    int end = ctx->input_count > BIAS && ctx->inputs[BIAS] != NULL ? BIAS + 1 : BIAS;
    bool suits_kernel = data->dtype == RN_F32;
    for (int i = SCALE; i < end; i++) {
        suits_kernel &= is_f32_row(ctx->inputs[i], data->rank - axis, plan->length);
    }
    if (suits_kernel) {
        return RN_OK;
    }

    rn_walk *walk = RN_PLAN_NEW(ctx, rn_walk, 1);
    if (walk == NULL) {
        return RN_FAIL_MEMORY();
    }
    rn_walk_init(walk, data->shape, data->rank);
    for (int i = SCALE; i < end; i++) {
        rn_walk_add_broadcast(walk, ctx->inputs[i]->shape, ctx->inputs[i]->rank);
    }
    rn_walk_merge(walk);
    plan->walk = walk;
    return RN_OK;
}

static const rn_tensor *bias_of(const rn_run *ctx)
{
    return ctx->input_count > BIAS ? ctx->inputs[BIAS] : NULL;
}

static void normalize_plainly(const rn_run *ctx, rn_stretch row, double mean, double factor)
{
    const rn_walk *walk = ((const layer_norm_plan *)ctx->plan)->walk;
    const rn_tensor *bias = bias_of(ctx);

    rn_cursor part;
    rn_cursor_start(&part, walk, row.first, row.first + row.length);
    for (; part.length > 0; rn_cursor_next(&part)) {
        for (size_t i = 0; i < part.length; i++) {
            size_t scale_at = (size_t)part.offsets[0] + i * (size_t)rn_walk_row_stride(walk, 0);
            double result = (rn_wide_get(row.input, part.position + i) - mean) * factor *
                            rn_wide_get(ctx->inputs[SCALE], scale_at);

            if (bias != NULL) {
                size_t bias_at = (size_t)part.offsets[1] + i * (size_t)rn_walk_row_stride(walk, 1);
                result += rn_wide_get(bias, bias_at);
            }
            rn_wide_set(ctx->outputs[RN_NORM_RESULT], part.position + i, result);
        }
    }
}

static void normalize(const rn_run *ctx, rn_stretch row, double mean, double factor)
{
    if (((const layer_norm_plan *)ctx->plan)->walk != NULL) {
        normalize_plainly(ctx, row, mean, factor);
        return;
    }

    const rn_tensor *bias = bias_of(ctx);
    row.kernels->norm->normalize(
        (float)mean, (float)factor, ctx->inputs[SCALE]->data, bias != NULL ? bias->data : NULL,
        (const float *)row.input->data + row.first,
        (float *)ctx->outputs[RN_NORM_RESULT]->data + row.first, row.length);
}

static void report(const rn_run *ctx, int output, size_t row, double statistic)
{
    if (rn_run_output(ctx, output) != NULL) {
        rn_wide_set(ctx->outputs[output], row, statistic);
    }
}

/* Each step is taken for all the rows, so that a short row need not wait for its divisions. */
static void normalize_group(const rn_run *ctx, size_t first, size_t count)
{
    const rn_layer_norm_params *params = ctx->params;
    const layer_norm_plan *plan = ctx->plan;
    rn_stretch row = {ctx->machine->kernels, ctx->inputs[DATA], first * plan->length, plan->length};

    rn_statistics statistics[RN_MOST_MEASURED_ROWS];
    rn_stretches_measure(row, count, ctx->op->id == RN_ID(layer_normalization), statistics);

    double factors[RN_MOST_MEASURED_ROWS];
    for (size_t i = 0; i < count; i++) {
        factors[i] = 1 / sqrt(statistics[i].variance + params->epsilon);
    }

    for (size_t i = 0; i < count; i++, row.first += row.length) {
        if (ctx->outputs[RN_NORM_RESULT] != NULL) {
            normalize(ctx, row, statistics[i].mean, factors[i]);
        }
        report(ctx, RN_NORM_MEAN, first + i, statistics[i].mean);
        report(ctx, RN_NORM_INVERSE_DEVIATION, first + i, factors[i]);
    }
}

static void layer_norm_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const layer_norm_plan *plan = ctx->plan;
    for (size_t first = begin; first < end; first += plan->group_rows) {
        normalize_group(ctx, first, RN_MIN(plan->group_rows, end - first));
    }
}

static rn_status layer_norm_run(const rn_run *ctx)
{
    const layer_norm_plan *plan = ctx->plan;
    size_t grain = rn_workers_grain(RN_NORM_THREAD_GRAIN, plan->length);
    rn_workers_for(ctx->machine->workers, plan->row_count, grain, layer_norm_range, (void *)ctx);
    return RN_OK;
}

static rn_status layer_norm_stream(rn_timing *ctx)
{
    const rn_layer_norm_params *params = ctx->infer->params;
    int rank = ctx->infer->inputs[0]->rank;
    return rn_stream_outside_axes(ctx, rn_axis(params->axis, rank), rank);
}

const rn_op rn_op_layer_normalization = {
    .id = RN_ID(layer_normalization),
    .name = "LayerNormalization",
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE | RN_IN_PLACE}, {RN_FLOATS, RN_SAME_DTYPE},
                 {RN_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}),
    .max_outputs = 3,
    RN_OP_PARAMS(rn_layer_norm_params, rn_layer_norm_attrs),
    .infer = layer_norm_infer,
    .plan = layer_norm_make_plan,
    .run = layer_norm_run,
    .stream = layer_norm_stream,
};

const rn_op rn_op_rms_normalization = {
    .id = RN_ID(rms_normalization),
    .name = "RMSNormalization",
    .first_opset = 23,
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_FLOATS, RN_IN_PLACE}, {RN_FLOATS, 0}),
    RN_OP_PARAMS(rn_layer_norm_params, rn_layer_norm_attrs),
    .infer = layer_norm_infer,
    .plan = layer_norm_make_plan,
    .run = layer_norm_run,
    .stream = layer_norm_stream,
};
