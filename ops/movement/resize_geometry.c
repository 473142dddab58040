/* Works out the sizes and scales of a Resize, and maps its output's coordinates to its input's. */
#include "ops/movement/resize.h"

#include "ops/shared/operands.h"
#include "runtime/dim/scaling.h"

#include <math.h>

enum {
    /* A scale that is a multiple of one over this gives the output's size as a formula. */
    SCALE_DENOMINATOR = 256,
};

/* A coordinate that rounding has put this close to a half is taken to be the half. */
static const double tie_width = 1e-6;

bool rn_resize_fraction(double scale, int64_t *up, int64_t *down)
{
    for (*down = 1; scale > 0 && scale <= INT32_MAX && *down <= RN_LARGEST_SCALE_DENOMINATOR;
         ++*down) {
        *up = (int64_t)round(scale * (double)*down);
        double fraction = (double)*up / (double)*down;
        if (fraction == scale || (float)fraction == scale) {
            return true;
        }
    }
    return false;
}

static rn_status set_scale(rn_infer *ctx, double scale, rn_resize_axis *axis)
{
    RN_REQUIRE(ctx, scale > 0 && scale <= INT32_MAX, "the scale %g is out of range", scale);
    axis->scale = scale;

    int64_t up = 1;
    int64_t down = 1;
    double numerator = scale * SCALE_DENOMINATOR;
    if (numerator == floor(numerator)) {
        int64_t common = rn_gcd((int64_t)numerator, SCALE_DENOMINATOR);
        rn_dim scaled = rn_dim_affine(ctx->dims, axis->input_size, (int64_t)numerator / common, 0);
        axis->output_size =
            rn_dim_floor_div(ctx->dims, scaled, rn_dim_int(SCALE_DENOMINATOR / common));
    } else if (rn_dim_is_int(axis->input_size)) {
        double size = rn_round_as_float(scale * (double)axis->input_size.constant);
        RN_REQUIRE(ctx, size < (double)INT64_MAX, "the scale %g is out of range", scale);
        axis->output_size = rn_dim_int((int64_t)size);
    } else if (ctx->dims->length_symbol != NULL && rn_resize_fraction(scale, &up, &down)) {
        axis->output_size = rn_dim_scale_in_float(ctx->dims, axis->input_size, up, down);
    } else {
        axis->output_size = rn_dim_opaque_size(ctx->dims);
    }
    return RN_OK;
}

static void forget(rn_infer *ctx, const rn_axis_list *listed, rn_resize_axis *axes)
{
    for (int i = 0; i < listed->count; i++) {
        axes[listed->at[i]].output_size = rn_dim_opaque_size(ctx->dims);
        axes[listed->at[i]].scale = 0;
    }
}

static rn_status read_scales(rn_infer *ctx, const rn_axis_list *listed, rn_resize_axis *axes)
{
    const rn_fact *scales = ctx->inputs[RN_RESIZE_SCALES];
    RN_REQUIRE(ctx, rn_fact_count(scales) == listed->count, "it has %" PRId64 " scales for %d axes",
               rn_fact_count(scales), listed->count);

    if (!rn_infer_has_data(ctx, RN_RESIZE_SCALES)) {
        forget(ctx, listed, axes);
        return RN_OK;
    }
    for (int i = 0; i < listed->count; i++) {
        RN_TRY(set_scale(ctx, rn_fact_real(scales, i), &axes[listed->at[i]]));
    }
    return RN_OK;
}

double rn_resize_ratio(rn_dims *dims, rn_dim output, rn_dim input)
{
    if (rn_dim_same(output, input)) {
        return 1;
    }

    rn_dim quotient;
    int64_t denominator = 1;
    if (rn_dim_is(input, 0) || !rn_dim_divide(dims, output, input, &quotient, &denominator) ||
        !rn_dim_is_int(quotient)) {
        return 0;
    }
    return (double)quotient.constant / (double)denominator;
}

/* Gives all the listed axes one scale: the least or the greatest of those asked for. */
static rn_status keep_aspect(rn_infer *ctx, const rn_axis_list *listed, rn_resize_axis *axes)
{
    const rn_resize_params *params = ctx->params;
    bool takes_least = params->keep_aspect_ratio_policy == RN_RESIZE_NOT_LARGER;

    double scale = takes_least ? INFINITY : 0;
    for (int i = 0; i < listed->count; i++) {
        const rn_resize_axis *axis = &axes[listed->at[i]];
        if (!rn_dim_is_int(axis->input_size) || !rn_dim_is_int(axis->output_size)) {
            forget(ctx, listed, axes);
            return RN_OK;
        }
        scale = takes_least ? fmin(scale, axis->scale) : fmax(scale, axis->scale);
    }

    for (int i = 0; i < listed->count; i++) {
        rn_resize_axis *axis = &axes[listed->at[i]];
        double size = round(rn_round_as_float(scale * (double)axis->input_size.constant));
        RN_REQUIRE(ctx, size < (double)INT64_MAX, "the sizes are out of range");
        axis->output_size = rn_dim_int((int64_t)size);
        axis->scale = scale;
    }
    return RN_OK;
}

static rn_status read_sizes(rn_infer *ctx, const rn_axis_list *listed, rn_resize_axis *axes)
{
    const rn_resize_params *params = ctx->params;

    rn_dim_list sizes;
    RN_TRY(rn_infer_sizes(ctx, RN_RESIZE_SIZES, &sizes));
    RN_REQUIRE(ctx, sizes.count == listed->count, "it has %d sizes for %d axes", sizes.count,
               listed->count);

    for (int i = 0; i < listed->count; i++) {
        rn_resize_axis *axis = &axes[listed->at[i]];
        RN_REQUIRE(ctx,
                   !rn_dim_is(axis->input_size, 0) ||
                       rn_infer_may_equal(ctx, sizes.at[i], rn_dim_int(0)),
                   "axis %d is empty, so it cannot grow", listed->at[i]);
        axis->output_size = sizes.at[i];
        axis->scale = rn_resize_ratio(ctx->dims, axis->output_size, axis->input_size);
    }

    bool stretches = params->keep_aspect_ratio_policy == RN_RESIZE_STRETCH;
    return stretches ? RN_OK : keep_aspect(ctx, listed, axes);
}

static rn_status read_region(rn_infer *ctx, const rn_axis_list *listed, rn_resize_axis *axes)
{
    const rn_fact *roi = ctx->inputs[RN_RESIZE_ROI];
    int64_t count = roi != NULL ? rn_fact_count(roi) : 0;
    RN_REQUIRE(ctx, count < 0 || count == 2 * listed->count,
               "tf_crop_and_resize needs a roi of %d numbers", 2 * listed->count);

    bool is_known = rn_infer_has_data(ctx, RN_RESIZE_ROI);
    for (int i = 0; i < listed->count; i++) {
        rn_resize_axis *axis = &axes[listed->at[i]];
        axis->start = is_known ? rn_fact_real(roi, i) : NAN;
        axis->end = is_known ? rn_fact_real(roi, listed->count + i) : NAN;
    }
    return RN_OK;
}

/* Opset 11 has no way to leave `scales` out, so an empty operand counts as an absent one. */
static int64_t length_of(const rn_infer *ctx, int index)
{
    return ctx->inputs[index] != NULL ? rn_fact_count(ctx->inputs[index]) : 0;
}

rn_status rn_resize_resolve(rn_infer *ctx, rn_resize_axis axes[RN_MAX_RANK])
{
    const rn_resize_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];

    for (int axis = 0; axis < input->rank; axis++) {
        axes[axis] = (rn_resize_axis){input->shape[axis], input->shape[axis], .scale = 1, .end = 1};
    }

    rn_axis_list listed;
    RN_TRY(rn_infer_axes_or_all(ctx, &params->axes, &listed));
    if (params->coordinate_transformation_mode == RN_RESIZE_TF_CROP_AND_RESIZE) {
        RN_TRY(read_region(ctx, &listed, axes));
    }

    int64_t scale_count = length_of(ctx, RN_RESIZE_SCALES);
    int64_t size_count = length_of(ctx, RN_RESIZE_SIZES);
    if (scale_count < 0 || size_count < 0) {
        forget(ctx, &listed, axes);
        return RN_OK;
    }

    RN_REQUIRE(ctx, (scale_count > 0) != (size_count > 0), "it needs either scales or sizes");
    return scale_count > 0 ? read_scales(ctx, &listed, axes) : read_sizes(ctx, &listed, axes);
}

bool rn_resize_keeps(const rn_resize_axis *axis)
{
    return axis->scale == 1 && axis->start == 0 && axis->end == 1;
}

/* `narrow` rounds each quotient, and so chooses the arithmetic. */
static double map_coordinate(rn_resize_transform transform, const rn_resize_axis *axis,
                             double index, double (*narrow)(double))
{
    double scale = narrow(axis->scale);
    double input_size = (double)axis->input_size.constant;
    double output_size = (double)axis->output_size.constant;

    /* The length that the scale asks for, of which the output holds the whole elements. */
    double length = rn_round_as_float(axis->scale * input_size);
    double from_centre = narrow((index + 0.5) / scale);

    switch (transform) {
    case RN_RESIZE_HALF_PIXEL_SYMMETRIC:
        return narrow(input_size / 2 * (1 - output_size / length) + from_centre - 0.5);
    case RN_RESIZE_PYTORCH_HALF_PIXEL:
        return output_size > 1 ? from_centre - 0.5 : 0;
    case RN_RESIZE_ALIGN_CORNERS:
        return output_size > 1 ? narrow(index * (input_size - 1) / (output_size - 1)) : 0;
    case RN_RESIZE_ASYMMETRIC:
        return narrow(index / scale);
    case RN_RESIZE_TF_HALF_PIXEL_FOR_NN:
        return from_centre;
    case RN_RESIZE_TF_CROP_AND_RESIZE: {
        double progress = output_size > 1 ? index / (output_size - 1) : 0.5;
        return narrow((axis->start * (1 - progress) + axis->end * progress) * (input_size - 1));
    }
    default:
        return from_centre - 0.5;
    }
}

static double as_double(double value)
{
    return value;
}

/* Whether a stream's whole output is one frame, which it knows before it makes that frame. */
static bool gives_one_frame(const rn_segment *segment)
{
    return segment->input_total < rn_ceil_div(2 * segment->pads[1], segment->pads[0]);
}

/*
 * In the whole signal, where a stream goes by half_pixel for the transforms that come to the same.
 */
static double absolute_coordinate(const rn_resize_params *params, const rn_resize_axis *axis,
                                  int64_t index, double (*narrow)(double))
{
    rn_resize_transform transform = params->coordinate_transformation_mode;
    const rn_segment *segment = axis->segment;
    if (segment == NULL) {
        return map_coordinate(transform, axis, (double)index, narrow);
    }

    if (transform == RN_RESIZE_PYTORCH_HALF_PIXEL && gives_one_frame(segment)) {
        return 0;
    }
    if (transform == RN_RESIZE_HALF_PIXEL_SYMMETRIC || transform == RN_RESIZE_PYTORCH_HALF_PIXEL) {
        transform = RN_RESIZE_HALF_PIXEL;
    }

    int64_t up = segment->pads[0];
    int64_t down = segment->pads[1];
    index += segment->output_start;
    int64_t periods = RN_MAX(index / up - RN_LAST_DRIFTING_SIZE / down, 0);
    return map_coordinate(transform, axis, (double)(index - periods * up), narrow) +
           (double)(periods * down);
}

static double window_start(const rn_resize_axis *axis)
{
    return axis->segment != NULL ? (double)axis->segment->input_start : 0;
}

double rn_resize_coordinate(const rn_resize_params *params, const rn_resize_axis *axis,
                            int64_t index)
{
    return absolute_coordinate(params, axis, index, as_double) - window_start(axis);
}

int64_t rn_resize_nearest(const rn_resize_params *params, const rn_resize_axis *axis, int64_t index)
{
    /* Which way a tie falls picks another element, so this counts as the model's makers did. */
    double coordinate = absolute_coordinate(params, axis, index, as_double);
    if (fabs(coordinate) < RN_FLOAT_RESOLVES_HALVES) {
        coordinate = absolute_coordinate(params, axis, index, rn_round_as_float);
    }
    coordinate -= window_start(axis);

    switch (params->nearest_mode) {
    case RN_RESIZE_ROUND_PREFER_FLOOR:
        return (int64_t)ceil(coordinate - 0.5 - tie_width);
    case RN_RESIZE_ROUND_PREFER_CEIL:
        return (int64_t)floor(coordinate + 0.5 + tie_width);
    case RN_RESIZE_CEIL:
        return (int64_t)ceil(coordinate);
    case RN_RESIZE_CEIL_IF_SHRINKING:
        return (int64_t)(axis->scale < 1 ? ceil(coordinate) : floor(coordinate));
    default:
        return (int64_t)floor(coordinate);
    }
}
