/* Chooses a form of Winograd's method, and takes weights to its points. */
#include "ops/kernels/winograd.h"

#include <math.h>
#include <string.h>

enum {
    /* With fewer products to an output, or fewer outputs to a position, the transforms dominate. */
    LEAST_DEPTH = 256,
    LEAST_CHANNELS = 24,

    /* Fetching a weight costs so many multiply-adds: some behind the arithmetic, some on top. */
    HIDDEN_FETCH_COST = 12,
    ADDED_FETCH_COST = 2,

    /* Two axes multiply their errors, so they get fewer points. */
    MOST_POINTS_OF_TWO = 6,
    MOST_TILE_OUTPUTS = 4,

    /* Channels are transformed so many at a time, in the L1 cache. */
    PACKED_CHANNELS = 4,
    MOST_TAPS = (MOST_POINTS_OF_TWO - 1) * (MOST_POINTS_OF_TWO - 1),
};

/* A form must save a fifth, to be worth its larger weights and its rounding. */
static const double worthwhile = 0.8;

static double cost_of(double planes, double tiles)
{
    return planes * (fmax(tiles, HIDDEN_FETCH_COST) + ADDED_FETCH_COST);
}

/* Infinite for a form that does not suit the kernel. */
static double form_cost(const rn_taps *taps, rn_winograd_form form, const int64_t *output_size)
{
    bool has_two = form.points[0] > 1 && form.points[1] > 1;
    double tiles = 1;

    for (int axis = 0; axis < RN_WINOGRAD_AXES; axis++) {
        int64_t points = form.points[axis];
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
    return cost_of(form.points[0] * form.points[1], tiles);
}

rn_winograd_form rn_winograd_choose(const rn_conv_shape *shape, const int64_t *output_size)
{
    const rn_taps *taps = &shape->taps;
    size_t tap_count = rn_box_volume(taps->kernel, taps->rank);
    rn_winograd_form best = {0};

    if (shape->transposed || shape->groups != 1 || taps->rank > RN_WINOGRAD_AXES ||
        rn_box_volume(taps->strides, taps->rank) != 1 ||
        RN_MIN(shape->in_channels, shape->out_channels) < LEAST_CHANNELS ||
        rn_size_mul(tap_count, shape->in_channels) < LEAST_DEPTH) {
        return best;
    }

    static const int32_t choices[] = {1, 4, 6, RN_MOST_POINTS};
    double least =
        worthwhile * cost_of((double)tap_count, (double)rn_box_volume(output_size, taps->rank));

    for (size_t i = 0; i < RN_COUNT_OF(choices); i++) {
        for (size_t j = 0; j < RN_COUNT_OF(choices); j++) {
            rn_winograd_form form = {{choices[i], choices[j]}};
            double cost = form_cost(taps, form, output_size);
            if (cost < least) {
                least = cost;
                best = form;
            }
        }
    }
    return best;
}

/* Of a float for each input channel. */
static size_t position_size(const rn_conv_shape *shape)
{
    return rn_size_round_up(rn_size_mul(shape->in_channels, sizeof(float)), RN_ALIGNMENT);
}

size_t rn_winograd_packed_size(const rn_conv_shape *shape, rn_winograd_form form)
{
    size_t columns = rn_size_round_up(shape->out_channels, RN_WINOGRAD_PADDING);
    size_t plane_size = rn_size_mul(rn_size_mul(columns, shape->in_channels), sizeof(float));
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
    return (float *)conv->panels + columns_before * conv->shape.in_channels;
}

/* Transforms some channels of the panel that starts at `column`. */
static void pack_part(const pack_job *job, size_t column, size_t channel, size_t channels)
{
    const rn_winograd *conv = job->conv;
    const rn_kernels *kernels = conv->kernels;
    const rn_winograd_axis *axes = conv->axes;
    size_t width = kernels->pack->panel_width;
    size_t k = conv->shape.in_channels;
    size_t taps = axes[0].taps * axes[1].taps;
    size_t length = channels * width;

    _Alignas(RN_ALIGNMENT) float by_tap[MOST_TAPS * PACKED_CHANNELS * RN_WINOGRAD_PADDING];
    rn_matrix part = {
        .data = job->source + (column * k + channel) * taps * sizeof(float),
        .k = channels * taps,
        .n = RN_MIN(conv->shape.out_channels - column, width),
        .row_stride = 1,
        .column_stride = k * taps,
        .taps = taps,
    };
    kernels->pack->pack(&part, by_tap);

    for (size_t i = 0; i < axes[0].points; i++) {
        _Alignas(RN_ALIGNMENT) float line[RN_MOST_POINTS * PACKED_CHANNELS * RN_WINOGRAD_PADDING];
        size_t line_length = axes[1].taps * length;
        kernels->winograd->combine(job->factors[0][i], axes[0].taps, by_tap, line_length, line,
                                   line_length);

        for (size_t j = 0; j < axes[1].points; j++) {
            float *target = panel_at(conv, column, i * axes[1].points + j) + channel * width;
            kernels->winograd->combine(job->factors[1][j], axes[1].taps, line, length, target,
                                       length);
        }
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
    size_t k = conv->shape.in_channels;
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

static rn_winograd_axis describe_axis(const rn_taps *taps, rn_winograd_form form, int source)
{
    if (source >= taps->rank) {
        return (rn_winograd_axis){
            .source = -1, .taps = 1, .points = 1, .outputs = 1, .dilation = 1};
    }

    size_t points = (size_t)form.points[source];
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
