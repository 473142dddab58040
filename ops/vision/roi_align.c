/* RoiAlign: pools each bin of a region from evenly spaced bilinear samples. */
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "ops/vision/regions.h"
#include "ops/vision/sampling.h"

#include <math.h>

enum {
    IMAGES,
    REGIONS,
    BATCH_INDICES,
};

enum {
    REGION_NUMBERS = 4,        /* left, top, right, bottom */
    MOST_SAMPLING_RATIO = 256, /* each bin takes its square in samples */
    THREAD_GRAIN = 2 * 1024,
};

typedef enum {
    MODE_AVERAGE,
    MODE_MAX,
} align_mode;

typedef enum {
    HALF_PIXEL,
    OUTPUT_HALF_PIXEL,
} align_coordinates;

typedef struct {
    align_coordinates coordinate_transformation_mode;
    align_mode mode;
    int64_t output_height;
    int64_t output_width;
    int64_t sampling_ratio;
    float spatial_scale;
} align_params;

static const char *const coordinate_names[] = {"half_pixel", "output_half_pixel", NULL};
static const char *const mode_names[] = {"avg", "max", NULL};

static const rn_attr_spec align_attrs[] = {
    RN_ATTR_CHOICE(align_params, coordinate_transformation_mode, coordinate_names),
    RN_ATTR_CHOICE(align_params, mode, mode_names),
    RN_ATTR_INT(align_params, output_height, 1),
    RN_ATTR_INT(align_params, output_width, 1),
    RN_ATTR_INT(align_params, sampling_ratio, 0),
    RN_ATTR_FLOAT(align_params, spatial_scale, 1.0f),
    {0},
};

static rn_status align_infer(rn_infer *ctx)
{
    const align_params *params = ctx->params;
    if (params->sampling_ratio > MOST_SAMPLING_RATIO) {
        return RN_FAIL(RN_LIMIT, "sampling_ratio is %" PRId64 ", but the limit is %d",
                       params->sampling_ratio, MOST_SAMPLING_RATIO);
    }

    RN_TRY(rn_regions_infer(
        ctx, REGION_NUMBERS,
        (rn_dim[]){rn_dim_int(params->output_height), rn_dim_int(params->output_width)}));
    RN_REQUIRE(
        ctx,
        rn_infer_may_have_shape(ctx, ctx->inputs[BATCH_INDICES], ctx->inputs[REGIONS]->shape, 1),
        "batch_indices must have one index for each region");
    return RN_OK;
}

/*
 * The samples of one bin along one axis. Those of the bin itself are all pairs from two of these.
 */
typedef struct {
    const rn_pixel_term *terms;
    size_t count;
    bool is_cut; /* some samples lie outside the image, and are zeros */
} bin_side;

/* For each of the two axes. A thread's scratch has the sides of all bins, and then their terms. */
typedef struct {
    size_t bins[2];
    size_t most_samples[2]; /* of one bin, inside the image */
    size_t thread_size;
} align_plan;

static rn_status plan_bins(rn_plan *ctx)
{
    const align_params *params = ctx->params;
    align_plan *plan = RN_PLAN_NEW(ctx, align_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int axis = 0; axis < 2; axis++) {
        /* Without a ratio, the samples of a bin are more than half a pixel apart. */
        size_t adaptive = 2 * ((size_t)ctx->inputs[IMAGES]->shape[2 + axis] + 2);
        plan->bins[axis] = (size_t)ctx->outputs[0]->shape[2 + axis];
        plan->most_samples[axis] =
            params->sampling_ratio > 0 ? (size_t)params->sampling_ratio : adaptive;

        size_t bin_size = rn_size_add(
            sizeof(bin_side), rn_size_mul(plan->most_samples[axis], 2 * sizeof(rn_pixel_term)));
        plan->thread_size = rn_size_add(plan->thread_size, rn_size_mul(plan->bins[axis], bin_size));
    }

    rn_plan_thread_scratch(ctx, plan->thread_size);
    ctx->plan = plan;
    return RN_OK;
}

/* How a region is cut along one axis. */
typedef struct {
    double start;
    double bin_size;
    double samples; /* in a bin */
} region_cuts;

static region_cuts cut_region(const rn_run *ctx, size_t region, int axis)
{
    const align_params *params = ctx->params;
    const rn_tensor *regions = ctx->inputs[REGIONS];
    bool is_centered = params->coordinate_transformation_mode == HALF_PIXEL;

    double ends[2];
    for (size_t i = 0; i < 2; i++) {
        double given = rn_wide_get(regions, region * REGION_NUMBERS + 2 * i + 1 - (size_t)axis);
        double scaled = rn_round_as(regions->dtype, given * params->spatial_scale);
        ends[i] = rn_round_as(regions->dtype, scaled - (is_centered ? 0.5 : 0));
    }

    double extent = rn_round_as(regions->dtype, ends[1] - ends[0]);
    double bins = (double)ctx->outputs[0]->shape[2 + axis];
    double bin_size = rn_round_as(regions->dtype, (is_centered ? extent : fmax(extent, 1)) / bins);
    double samples = params->sampling_ratio > 0 ? (double)params->sampling_ratio : ceil(bin_size);
    return (region_cuts){ends[0], bin_size, samples};
}

/* An average's weights are divided by the number of samples. */
static bin_side sample_bin(const rn_run *ctx, const region_cuts *cuts, int axis, size_t bin,
                           rn_pixel_term *terms)
{
    const align_params *params = ctx->params;
    const align_plan *plan = ctx->plan;
    int64_t size = ctx->inputs[IMAGES]->shape[2 + axis];
    double start = cuts->start + (double)bin * cuts->bin_size;
    double step = cuts->bin_size / cuts->samples;

    /* A region may be far larger than the image, so the samples ahead of the image are skipped. */
    double first = params->sampling_ratio > 0 ? 0 : fmax(floor((-1 - start) / step - 0.5), 0);
    bin_side side = {.terms = terms};
    size_t inside = 0;
    for (size_t i = 0; i < plan->most_samples[axis] && first + (double)i < cuts->samples; i++) {
        double coordinate = start + (first + (double)i + 0.5) * step;
        if (coordinate >= -1 && coordinate <= (double)size) {
            coordinate = fmin(fmax(coordinate, 0), (double)size - 1);
            side.count += rn_terms_linear(coordinate, size, terms + side.count);

            /* A sample on the last pixel has a second term of zero, which a maximum can see. */
            inside += coordinate < (double)size - 1;
        }
    }

    side.is_cut = (double)inside < cuts->samples;
    for (size_t i = 0; i < side.count && params->mode == MODE_AVERAGE; i++) {
        terms[i].weight /= cuts->samples;
    }
    return side;
}

static void sample_region(const rn_run *ctx, size_t region, bin_side *sides)
{
    const align_plan *plan = ctx->plan;
    rn_pixel_term *terms = (rn_pixel_term *)(sides + plan->bins[0] + plan->bins[1]);

    for (int axis = 0; axis < 2; axis++) {
        region_cuts cuts = cut_region(ctx, region, axis);
        for (size_t bin = 0; bin < plan->bins[axis]; bin++) {
            *sides = sample_bin(ctx, &cuts, axis, bin, terms);
            terms += sides->count;
            sides++;
        }
    }
}

static double average_bin(const rn_tensor *images, size_t start, const bin_side *rows,
                          const bin_side *columns)
{
    double sum = 0;
    for (const rn_pixel_term *row = rows->terms; row < rows->terms + rows->count; row++) {
        size_t row_start = start + row->offset * (size_t)images->shape[3];
        sum += row->weight * rn_terms_sum(images, row_start, columns->terms, columns->count);
    }
    return sum;
}

/* ONNX takes the largest of the weighted pixels, rather than of the samples that they add up to. */
static double max_bin(const rn_tensor *images, size_t start, const bin_side *rows,
                      const bin_side *columns)
{
    bool has_zeros = rows->is_cut || columns->is_cut || rows->count == 0 || columns->count == 0;
    double largest = has_zeros ? 0 : -INFINITY;
    for (const rn_pixel_term *row = rows->terms; row < rows->terms + rows->count; row++) {
        size_t row_start = start + row->offset * (size_t)images->shape[3];
        for (size_t i = 0; i < columns->count; i++) {
            largest =
                fmax(largest, row->weight * rn_terms_sum(images, row_start, columns->terms + i, 1));
        }
    }
    return largest;
}

static inline __attribute__((always_inline)) void
average_channels(const rn_run *ctx, const bin_side *rows, rn_channels channels, float *output)
{
    const align_plan *plan = ctx->plan;
    const bin_side *columns = rows + plan->bins[0];
    size_t width = (size_t)ctx->inputs[IMAGES]->shape[3];
    size_t bins = plan->bins[0] * plan->bins[1];

    for (const bin_side *side = rows; side < columns; side++) {
        for (const bin_side *column = columns;
             column < columns + plan->bins[1] && rn_run_goes_on(ctx); column++, output++) {
            float sums[RN_CHANNELS_AT_ONCE] = {0};
            for (const rn_pixel_term *row = side->terms; row < side->terms + side->count; row++) {
                rn_channels line = channels;
                line.pixels += row->offset * width;
                rn_terms_add(line, column->terms, column->count, row->weight, sums);
            }
#pragma GCC unroll 8
            for (size_t c = 0; c < channels.count; c++) {
                output[c * bins] = sums[c];
            }
        }
    }
}

/* Averages one channel of float32, or several of the `most` that follow. Returns how many. */
static size_t average_floats(const rn_run *ctx, const bin_side *rows, size_t start, size_t target,
                             size_t most)
{
    const float *pixels = (const float *)ctx->inputs[IMAGES]->data + start;
    size_t plane_size = rn_tensor_extent(ctx->inputs[IMAGES], 2, 4);
    float *output = (float *)ctx->outputs[0]->data + target;

    if (most >= RN_CHANNELS_AT_ONCE) {
        average_channels(ctx, rows, (rn_channels){pixels, plane_size, RN_CHANNELS_AT_ONCE}, output);
        return RN_CHANNELS_AT_ONCE;
    }
    average_channels(ctx, rows, (rn_channels){pixels, plane_size, 1}, output);
    return 1;
}

static void pool_planes(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    const align_plan *plan = ctx->plan;
    const rn_tensor *images = ctx->inputs[IMAGES];
    bool is_average = ((const align_params *)ctx->params)->mode == MODE_AVERAGE;
    size_t channels = (size_t)images->shape[1];
    bin_side *rows = rn_thread_scratch(ctx->scratch, plan->thread_size, thread);
    const bin_side *columns = rows + plan->bins[0];

    for (size_t plane = begin; plane < end && rn_run_goes_on(ctx);) {
        if (plane == begin || plane % channels == 0) {
            sample_region(ctx, plane / channels, rows);
        }

        size_t image =
            (size_t)((const int64_t *)ctx->inputs[BATCH_INDICES]->data)[plane / channels];
        size_t start = (image * channels + plane % channels) * rn_tensor_extent(images, 2, 4);
        size_t target = plane * plan->bins[0] * plan->bins[1];
        if (is_average && images->dtype == RN_F32) {
            plane += average_floats(ctx, rows, start, target,
                                    RN_MIN(end - plane, channels - plane % channels));
            continue;
        }

        plane++;
        for (const bin_side *row = rows; row < columns; row++) {
            for (const bin_side *column = columns;
                 column < columns + plan->bins[1] && rn_run_goes_on(ctx); column++) {
                rn_wide_set(ctx->outputs[0], target++,
                            is_average ? average_bin(images, start, row, column)
                                       : max_bin(images, start, row, column));
            }
        }
    }
}

static rn_status align_run(const rn_run *ctx)
{
    const rn_tensor *output = ctx->outputs[0];
    RN_TRY(rn_regions_check_images(ctx, ctx->inputs[BATCH_INDICES], 1));
    rn_workers_for(ctx->machine->workers, rn_tensor_extent(output, 0, 2),
                   rn_workers_grain(THREAD_GRAIN, rn_tensor_extent(output, 2, 4)), pool_planes,
                   (void *)ctx);
    return RN_OK;
}

const rn_op rn_op_roi_align = {
    .id = RN_ID(roi_align),
    .name = "RoiAlign",
    .first_opset = 10,
    .flags = RN_OP_PURE | RN_OP_UNMEASURED,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE}, {RN_INDICES, 0}),
    RN_OP_PARAMS(align_params, align_attrs),
    .infer = align_infer,
    .plan = plan_bins,
    .run = align_run,
};
