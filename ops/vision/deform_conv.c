/* DeformConv: a convolution in which each tap is moved, and weighted, anew at every position. */
#include "ops/conv/window.h"
#include "ops/kernels/dot.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "ops/vision/sampling.h"

enum {
    IMAGE,
    WEIGHTS,
    OFFSETS,
    BIAS,
    MASK,
};

enum {
    THREAD_GRAIN = 16 * 1024
};

typedef struct {
    rn_window window;
    int64_t group;
    int64_t offset_group;
} deform_params;

static const rn_attr_spec deform_attrs[] = {
    RN_WINDOW_ATTRS,
    RN_ATTR_INT(deform_params, group, 1),
    RN_ATTR_INT(deform_params, offset_group, 1),
    {0},
};

static rn_status check_channels(rn_infer *ctx, rn_dim channels)
{
    const deform_params *params = ctx->params;
    const rn_dim *weights = ctx->inputs[WEIGHTS]->shape;
    RN_REQUIRE(ctx,
               rn_infer_may_divide(ctx, weights[0], params->group) &&
                   rn_infer_may_equal(ctx, channels,
                                      rn_dim_affine(ctx->dims, weights[1], params->group, 0)),
               "the channels of the input and the weights do not fit %" PRId64 " groups",
               params->group);
    RN_REQUIRE(ctx, rn_infer_may_divide(ctx, channels, params->offset_group),
               "offset_group must divide the channels");
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[BIAS], weights, 1),
               "the bias must have one element for each output channel");
    return RN_OK;
}

static rn_status deform_infer(rn_infer *ctx)
{
    const deform_params *params = ctx->params;
    const rn_fact *weights = ctx->inputs[WEIGHTS];

    rn_geometry geometry;
    RN_TRY(rn_window_resolve(ctx, &geometry));
    RN_TRY(check_channels(ctx, geometry.channels));
    RN_TRY(rn_window_infer_output(ctx, 0, weights->dtype, &geometry, weights->shape[0]));

    rn_fact moves = ctx->outputs[0];
    rn_dim taps = rn_dim_product(ctx->dims, weights->shape + 2, geometry.taps.rank);
    moves.shape[1] = rn_dim_affine(ctx->dims, taps, params->offset_group, 0);
    RN_REQUIRE(
        ctx, rn_infer_may_have_shape(ctx, ctx->inputs[MASK], moves.shape, moves.rank),
        "the mask must have the output's shape, with a channel for each offset group and tap");

    moves.shape[1] = rn_dim_affine(ctx->dims, moves.shape[1], geometry.taps.rank, 0);
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[OFFSETS], moves.shape, moves.rank),
               "the offsets must have the output's shape, with a channel for each offset group, "
               "tap and axis");
    return RN_OK;
}

/* A thread's scratch is a column: the samples of all channels and taps for one position. */
typedef struct {
    rn_taps taps;
    rn_window_problem sizes;
    size_t tap_count;
    size_t positions; /* in one output channel */
    size_t column_size;
} deform_plan;

static rn_status plan_columns(rn_plan *ctx)
{
    rn_geometry geometry;
    RN_TRY(rn_window_resolve(ctx->infer, &geometry));
    deform_plan *plan = RN_PLAN_NEW(ctx, deform_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    plan->taps = geometry.taps;
    plan->sizes = rn_geometry_problem(&geometry);
    plan->tap_count = rn_box_volume(plan->taps.kernel, plan->taps.rank);
    plan->positions = rn_box_volume(plan->sizes.output_size, plan->taps.rank);
    plan->column_size =
        rn_size_mul((size_t)geometry.channels.constant * sizeof(double), plan->tap_count);
    rn_plan_thread_scratch(ctx, plan->column_size);
    ctx->plan = plan;
    return RN_OK;
}

/* A move is one tap of one offset group of one image: a channel of the mask. */
static size_t move_terms(const rn_run *ctx, size_t move, size_t position, rn_pixel_term *terms)
{
    const deform_plan *plan = ctx->plan;
    const rn_taps *taps = &plan->taps;
    int64_t point[RN_MAX_WINDOW_RANK];
    int64_t tap[RN_MAX_WINDOW_RANK];
    rn_box_point(position, plan->sizes.output_size, taps->rank, point);
    rn_box_point(move, taps->kernel, taps->rank, tap);

    const rn_tensor *mask = ctx->inputs[MASK];
    size_t count = 1;
    terms[0] =
        (rn_pixel_term){0, mask != NULL ? rn_wide_get(mask, move * plan->positions + position) : 1};

    for (int axis = 0; axis < taps->rank; axis++) {
        int64_t size = plan->sizes.input_size[axis];
        int64_t usual = point[axis] * taps->strides[axis] + tap[axis] * taps->dilations[axis] -
                        plan->sizes.pads[axis];
        size_t channel = move * (size_t)taps->rank + (size_t)axis;
        double offset = rn_wide_get(ctx->inputs[OFFSETS], channel * plan->positions + position);

        rn_pixel_term along[2];
        size_t along_count = rn_terms_linear((double)usual + offset, size, along);
        count = rn_terms_extend(terms, count, along, along_count, size);
    }
    return count;
}

static void sample_column(const rn_run *ctx, size_t entry, size_t position, double *column)
{
    const deform_plan *plan = ctx->plan;
    const rn_tensor *image = ctx->inputs[IMAGE];
    size_t groups = (size_t)((const deform_params *)ctx->params)->offset_group;
    size_t channels = (size_t)image->shape[1];
    size_t pixels = rn_tensor_extent(image, 2, image->rank);

    for (size_t move = 0; move < groups * plan->tap_count; move++) {
        rn_pixel_term terms[1 << RN_MAX_WINDOW_RANK];
        size_t count = move_terms(ctx, entry * groups * plan->tap_count + move, position, terms);

        size_t first = move / plan->tap_count * (channels / groups);
        for (size_t channel = first; channel < first + channels / groups; channel++) {
            column[channel * plan->tap_count + move % plan->tap_count] =
                rn_terms_sum(image, (entry * channels + channel) * pixels, terms, count);
        }
    }
}

static void convolve_positions(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    const deform_plan *plan = ctx->plan;
    const rn_tensor *weights = ctx->inputs[WEIGHTS];
    size_t filters = (size_t)weights->shape[0];
    size_t group_filters = filters / (size_t)((const deform_params *)ctx->params)->group;
    size_t depth = rn_tensor_extent(weights, 1, weights->rank);
    double *column = rn_thread_scratch(ctx->scratch, plan->column_size, thread);

    for (size_t i = begin; i < end; i++) {
        size_t entry = i / plan->positions;
        size_t position = i % plan->positions;
        sample_column(ctx, entry, position, column);

        for (size_t filter = 0; filter < filters; filter++) {
            double sum = ctx->inputs[BIAS] != NULL ? rn_wide_get(ctx->inputs[BIAS], filter) : 0;
            sum += rn_dot((const double *)weights->data + filter * depth,
                          column + filter / group_filters * depth, depth);
            rn_wide_set(ctx->outputs[0], (entry * filters + filter) * plan->positions + position,
                        sum);
        }
    }
}

static rn_status deform_run(const rn_run *ctx)
{
    const deform_plan *plan = ctx->plan;
    rn_workers_for(ctx->machine->workers, plan->sizes.batch * plan->positions,
                   rn_workers_grain(THREAD_GRAIN, rn_tensor_count(ctx->inputs[WEIGHTS])),
                   convolve_positions, (void *)ctx);
    return RN_OK;
}

static rn_status deform_stream(rn_timing *ctx)
{
    if (ctx->output_axis != 0) {
        return RN_CANNOT_STREAM(RN_NEEDS_ALL_OF_TIME("its offsets may point anywhere in time",
                                                     "make time the batch axis"));
    }
    return RN_OK;
}

const rn_op rn_op_deform_conv = {
    .id = RN_ID(deform_conv),
    .name = "DeformConv",
    .first_opset = 19,
    .flags = RN_OP_PURE | RN_OP_UNMEASURED,
    .compute = RN_COMPUTE_DOUBLE,
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE},
                 {RN_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL},
                 {RN_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}),
    RN_OP_PARAMS(deform_params, deform_attrs),
    .data = &(const rn_window_kind){RN_WINDOW_CONV},
    .infer = deform_infer,
    .plan = plan_columns,
    .run = deform_run,
    .stream = deform_stream,
};
