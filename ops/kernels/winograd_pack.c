/* Chooses a form of Winograd's method, and takes weights to its points. */
#include "ops/kernels/frozen.h"
#include "ops/kernels/winograd.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* With fewer, a plane's product cannot fill its tiles. */
    LEAST_CHANNELS = 16,

    /* A signal may turn out to be short, so one with fewer products to an output is not worth the
     * risk. */
    LEAST_SIGNAL_DEPTH = 256,

    /* The transforms cost so many multiply-adds for each plane: by the channel, and in any case. */
    ONE_AXIS_COST = 12,
    TWO_AXES_COST = 18,
    PLANE_COST = 200,

    /* Fetching a weight costs so many multiply-adds: some behind the arithmetic, some on top. */
    HIDDEN_FETCH_COST = 12,
    ADDED_FETCH_COST = 2,

    /* Two axes multiply their errors, so they get fewer points. */
    MOST_POINTS_OF_TWO = 6,
    MOST_TILE_OUTPUTS = 4,

    /* Channels are transformed so many at a time, in the L1 cache. */
    PACKED_CHANNELS = 4,
    MOST_TAPS = 3 * 3 * 3,
};

/* A form's products must save a fifth, to be worth its larger weights and its rounding. */
static const double worthwhile = 0.8;

/* The spatial axis that a form begins at. */
static int first_axis(const rn_taps *taps)
{
    return taps->rank > RN_WINOGRAD_AXES ? 1 : 0;
}

static size_t slice_count(const rn_taps *taps)
{
    return rn_box_volume(taps->kernel, first_axis(taps));
}

/* Costs count products of a whole matrix of weights with one position. */
static double cost_of(double planes, double tiles)
{
    return planes * (fmax(tiles, HIDDEN_FETCH_COST) + ADDED_FETCH_COST);
}

/* Infinite for a form that does not suit the kernel. */
static double form_cost(const rn_conv_shape *shape, rn_winograd_form form,
                        const int64_t *output_size)
{
    const rn_taps *taps = &shape->taps;
    bool has_two = form.points[0] > 1 && form.points[1] > 1;
    int first = first_axis(taps);
    double tiles = (double)rn_box_volume(output_size, first);

    for (int axis = first; axis < first + RN_WINOGRAD_AXES; axis++) {
        int64_t points = form.points[axis - first];
        int64_t kernel = axis < taps->rank ? taps->kernel[axis] : 1;
        int64_t outputs = points - kernel + 1;

        bool suits =
            kernel == 1 ? points == 1 : kernel > 2 && outputs >= 2 && outputs <= MOST_TILE_OUTPUTS;
        if (!suits || (has_two && points > MOST_POINTS_OF_TWO)) {
            return INFINITY;
        }
        if (axis < taps->rank) {
            double dilation = (double)taps->dilations[axis];
            tiles *= dilation * ceil((double)output_size[axis] / dilation / (double)outputs);
        }
    }

    double inputs = (double)slice_count(taps) * (double)shape->in_channels;
    double outputs = (double)shape->out_channels;
    double transforms = (has_two ? TWO_AXES_COST : ONE_AXIS_COST) * (inputs + outputs) + PLANE_COST;
    double planes = form.points[0] * form.points[1];

    return cost_of((double)slice_count(taps) * planes, tiles) / worthwhile +
           planes * tiles * transforms / ((double)shape->in_channels * outputs);
}

/* Slices and dilated taps in the padding cost it nothing. Windows are taken to be centred. */
static double direct_cost(const rn_taps *taps, const int64_t *output_size)
{
    double live_taps = 1;
    for (int axis = 0; axis < taps->rank; axis++) {
        bool skips = axis < first_axis(taps) || taps->dilations[axis] > 1;
        double step = skips ? (double)taps->dilations[axis] / (double)output_size[axis] : 0;

        double along = 0;
        for (int64_t tap = 0; tap < taps->kernel[axis]; tap++) {
            along += fmax(1 - step * (double)llabs(tap - taps->kernel[axis] / 2), 0);
        }
        live_taps *= along;
    }
    return cost_of(live_taps, (double)rn_box_volume(output_size, taps->rank));
}

rn_winograd_form rn_winograd_choose(const rn_conv_shape *shape, const int64_t *output_size)
{
    const rn_taps *taps = &shape->taps;
    size_t tap_count = rn_box_volume(taps->kernel, taps->rank);
    rn_winograd_form best = {0};

    if (shape->transposed || shape->groups != 1 || taps->rank > RN_WINOGRAD_AXES + 1 ||
        tap_count > MOST_TAPS ||
        rn_box_volume(taps->strides + first_axis(taps), taps->rank - first_axis(taps)) != 1 ||
        RN_MIN(shape->in_channels, shape->out_channels) < LEAST_CHANNELS) {
        return best;
    }
    if (taps->rank == 1 && rn_size_mul(tap_count, shape->in_channels) < LEAST_SIGNAL_DEPTH) {
        return best;
    }

    static const int32_t choices[] = {1, 4, 6, RN_MOST_POINTS};
    double least = direct_cost(taps, output_size);

    for (size_t i = 0; i < RN_COUNT_OF(choices); i++) {
        for (size_t j = 0; j < RN_COUNT_OF(choices); j++) {
            rn_winograd_form form = {{choices[i], choices[j]}};
            double cost = form_cost(shape, form, output_size);
            if (cost < least) {
                least = cost;
                best = form;
            }
        }
    }
    return best;
}

static size_t plane_depth(const rn_conv_shape *shape)
{
    return rn_size_mul(shape->in_channels, slice_count(&shape->taps));
}

/* Of a float for each term of a plane's product. */
static size_t position_size(const rn_conv_shape *shape)
{
    return rn_size_round_up(rn_size_mul(plane_depth(shape), sizeof(float)), RN_ALIGNMENT);
}

size_t rn_winograd_packed_size(const rn_conv_shape *shape, rn_winograd_form form)
{
    size_t columns = rn_size_round_up(shape->out_channels, RN_WINOGRAD_PADDING);
    size_t plane_size = rn_size_mul(rn_size_mul(columns, plane_depth(shape)), sizeof(float));
    size_t header = rn_size_add(rn_size_round_up(sizeof(rn_winograd), RN_ALIGNMENT),
                                rn_size_mul(position_size(shape), 2));
    return rn_size_add(header,
                       rn_size_mul(plane_size, (size_t)form.points[0] * (size_t)form.points[1]));
}

typedef float tap_factors[RN_MOST_POINTS][RN_MOST_POINTS];

static double finite_point(size_t points, size_t index)
{
    if (index == 0) {
        return 0;
    }
    double point = rn_winograd_point(points, (index - 1) / 2);
    return index % 2 == 1 ? point : -point;
}

/* The kernel's value at each point, over the product of that point's distances to the others. */
static void find_factors(const rn_winograd_axis *axis, tap_factors factors)
{
    size_t finite = axis->points - 1;
    factors[finite][axis->taps - 1] = 1;

    for (size_t i = 0; i < finite; i++) {
        double point = finite_point(axis->points, i);
        double factor = 1;
        for (size_t other = 0; other < finite; other++) {
            factor /= other != i ? point - finite_point(axis->points, other) : 1;
        }

        for (size_t tap = 0; tap < axis->taps; tap++) {
            factors[i][tap] = (float)factor;
            factor *= point;
        }
    }
}

typedef struct {
    const rn_winograd *conv;
    const char *source;
    tap_factors factors[RN_WINOGRAD_AXES];
} pack_job;

/* One plane's panel that starts at `column`. */
static float *panel_at(const rn_winograd *conv, size_t column, size_t plane)
{
    size_t first = column - column % RN_WINOGRAD_COLUMNS;
    size_t columns = rn_size_round_up(RN_MIN(conv->shape.out_channels - first, RN_WINOGRAD_COLUMNS),
                                      conv->kernels->pack->panel_width);
    size_t columns_before = first * conv->planes + plane * columns + column - first;
    return (float *)conv->panels + columns_before * conv->depth;
}

/* Takes `length` weights of each tap to the points, for the panel that starts at `column`. */
static void transform(const pack_job *job, const float *by_tap, size_t length, size_t column,
                      size_t first_row)
{
    const rn_winograd *conv = job->conv;
    const rn_kernels *kernels = conv->kernels;
    const rn_winograd_axis *axes = conv->axes;

    for (size_t i = 0; i < axes[0].points; i++) {
        _Alignas(RN_ALIGNMENT) float line[RN_MOST_POINTS * PACKED_CHANNELS * RN_WINOGRAD_PADDING];
        size_t line_length = axes[1].taps * length;
        kernels->winograd->combine(job->factors[0][i], axes[0].taps, by_tap, line_length, line,
                                   line_length);

        for (size_t j = 0; j < axes[1].points; j++) {
            float *panel = panel_at(conv, column, i * axes[1].points + j);
            kernels->winograd->combine(job->factors[1][j], axes[1].taps, line, length,
                                       panel + first_row * kernels->pack->panel_width, length);
        }
    }
}

/* Transforms some channels of the panel that starts at `column`. */
static void pack_part(const pack_job *job, size_t column, size_t channel, size_t channels)
{
    const rn_winograd *conv = job->conv;
    size_t width = conv->kernels->pack->panel_width;
    size_t k = conv->shape.in_channels;
    size_t slice_taps = conv->axes[0].taps * conv->axes[1].taps;
    size_t taps = conv->slices * slice_taps;

    _Alignas(RN_ALIGNMENT) float by_tap[MOST_TAPS * PACKED_CHANNELS * RN_WINOGRAD_PADDING];
    rn_matrix part = {
        .data = job->source + (column * k + channel) * taps * sizeof(float),
        .k = channels * taps,
        .n = RN_MIN(conv->shape.out_channels - column, width),
        .row_stride = 1,
        .column_stride = k * taps,
        .taps = taps,
    };
    conv->kernels->pack->pack(&part, by_tap);

    size_t length = channels * width;
    for (size_t slice = 0; slice < conv->slices; slice++) {
        transform(job, by_tap + slice * slice_taps * length, length, column, slice * k + channel);
    }
}

static void pack_panel(void *context, size_t panel, int thread)
{
    (void)thread;
    const pack_job *job = context;
    size_t k = job->conv->shape.in_channels;

    for (size_t channel = 0; channel < k; channel += PACKED_CHANNELS) {
        pack_part(job, panel * job->conv->kernels->pack->panel_width, channel,
                  RN_MIN(k - channel, PACKED_CHANNELS));
    }
}

/* The weights at point 1 of both axes are a mixture of all the taps, and so stand for them. */
static void find_gains(const rn_winograd *conv, float *gains)
{
    size_t width = conv->kernels->pack->panel_width;
    size_t k = conv->depth;
    size_t plane = conv->axes[0].points > 1 ? conv->axes[1].points + 1 : 1;

    for (size_t column = 0; column < conv->shape.out_channels; column += width) {
        const float *weights = panel_at(conv, column, plane);
        for (size_t channel = 0; channel < k; channel++, weights += width) {
            for (size_t i = 0; i < width; i++) {
                gains[channel] = RN_MAX(gains[channel], fabsf(weights[i]));
            }
        }
    }
}

static rn_winograd_axis describe_axis(const rn_taps *taps, rn_winograd_form form, int axis)
{
    int source = first_axis(taps) + axis;
    if (source >= taps->rank) {
        return (rn_winograd_axis){
            .source = -1, .taps = 1, .points = 1, .outputs = 1, .dilation = 1};
    }

    size_t points = (size_t)form.points[axis];
    size_t kernel = (size_t)taps->kernel[source];
    return (rn_winograd_axis){source, kernel, points, points - kernel + 1, taps->dilations[source]};
}

const rn_winograd *rn_winograd_pack(const rn_kernels *kernels, rn_workers *workers,
                                    const rn_conv_shape *shape, rn_winograd_form form,
                                    const void *weights, void *memory)
{
    char *zeros = (char *)memory + rn_size_round_up(sizeof(rn_winograd), RN_ALIGNMENT);
    char *gains = zeros + position_size(shape);
    int second = form.points[1] > 1 ? 1 : 0;

    rn_winograd *conv = memory;
    *conv = (rn_winograd){
        .kernels = kernels,
        .shape = *shape,
        .axes = {describe_axis(&shape->taps, form, 1 - second),
                 describe_axis(&shape->taps, form, second)},
        .planes = (size_t)form.points[0] * (size_t)form.points[1],
        .slices = slice_count(&shape->taps),
        .depth = plane_depth(shape),
        .zeros = memset(zeros, 0, position_size(shape)),
        .gains = memset(gains, 0, position_size(shape)),
        .panels = (const float *)(gains + position_size(shape)),
    };

    pack_job job = {.conv = conv, .source = weights};
    for (int axis = 0; axis < RN_WINOGRAD_AXES; axis++) {
        find_factors(&conv->axes[axis], job.factors[axis]);
    }
    rn_workers_run(workers, rn_size_pieces(shape->out_channels, kernels->pack->panel_width),
                   pack_panel, &job);
    find_gains(conv, (float *)gains);
    return conv;
}

static void list_winograd_axis(rn_members *members, const void *object)
{
    const rn_winograd_axis *axis = object;
    RN_LIST_NUMBER(members, axis, source);
    RN_LIST_NUMBER(members, axis, taps);
    RN_LIST_NUMBER(members, axis, points);
    RN_LIST_NUMBER(members, axis, outputs);
    RN_LIST_NUMBER(members, axis, dilation);
}

static const rn_type winograd_axis_type = RN_STRUCT_TYPE(rn_winograd_axis, list_winograd_axis);

static void list_winograd(rn_members *members, const void *object)
{
    const rn_winograd *conv = object;
    RN_LIST_POINTER(members, conv, kernels, &rn_kernels_type, 1);
    RN_LIST_MEMBER(members, conv, shape, &rn_conv_shape_type);
    RN_LIST_ARRAY(members, conv, axes, &winograd_axis_type, RN_WINOGRAD_AXES);
    RN_LIST_NUMBER(members, conv, planes);
    RN_LIST_NUMBER(members, conv, slices);
    RN_LIST_NUMBER(members, conv, depth);
    RN_LIST_PACKED(members, conv, zeros);
    RN_LIST_PACKED(members, conv, gains);
    RN_LIST_PACKED(members, conv, panels);
}

const rn_type rn_winograd_type = RN_STRUCT_TYPE(rn_winograd, list_winograd);
