/* GridSample: reads an image of any rank at the coordinates that a grid gives. */
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "ops/vision/sampling.h"

#include <math.h>

enum {
    IMAGE,
    GRID,
};

enum {
    CUBIC_TERMS = 4,
    BILINEAR_TERMS = 4,
    BLOCK_POINTS = 512,
    BLOCK_TERMS = 2048,
    THREAD_GRAIN = 4 * 1024,
};

/* The slope at 1 of the cubic convolution kernel. */
#define CUBIC_SLOPE (-0.75)

/* The last two are what opset 16 calls the linear and the cubic. */
typedef enum {
    MODE_LINEAR,
    MODE_NEAREST,
    MODE_CUBIC,
    MODE_BILINEAR,
    MODE_BICUBIC,
} sample_mode;

typedef enum {
    PADDING_ZEROS,
    PADDING_BORDER,
    PADDING_REFLECTION,
} sample_padding;

typedef struct {
    bool align_corners;
    sample_mode mode;
    sample_padding padding_mode;
} sample_params;

static const char *const mode_names[] = {"linear", "nearest", "cubic", "bilinear", "bicubic", NULL};
static const char *const padding_names[] = {"zeros", "border", "reflection", NULL};

static const rn_attr_spec sample_attrs[] = {
    RN_ATTR_BOOL(sample_params, align_corners, false),
    RN_ATTR_CHOICE(sample_params, mode, mode_names),
    RN_ATTR_CHOICE(sample_params, padding_mode, padding_names),
    {0},
};

static rn_status sample_infer(rn_infer *ctx)
{
    const rn_fact *image = ctx->inputs[IMAGE];
    const rn_fact *grid = ctx->inputs[GRID];
    int rank = image->rank;
    RN_REQUIRE(ctx, rank >= 3 && grid->rank == rank,
               "the image and the grid must have one rank, of at least 3");
    RN_REQUIRE(ctx, rn_infer_may_equal(ctx, image->shape[0], grid->shape[0]),
               "the image and the grid differ in their batch");
    RN_REQUIRE(ctx, rn_infer_may_equal(ctx, grid->shape[rank - 1], rn_dim_int(rank - 2)),
               "each point of the grid must have %d coordinates", rank - 2);

    rn_dim shape[RN_MAX_RANK] = {image->shape[0], image->shape[1]};
    for (int axis = 2; axis < rank; axis++) {
        shape[axis] = grid->shape[axis - 1];
    }
    return rn_infer_output(ctx, 0, image->dtype, shape, rank);
}

static size_t terms_per_axis(const sample_params *params)
{
    if (params->mode == MODE_CUBIC || params->mode == MODE_BICUBIC) {
        return CUBIC_TERMS;
    }
    return params->mode == MODE_NEAREST ? 1 : 2;
}

static size_t terms_per_point(const sample_params *params, int rank)
{
    size_t count = 1;
    for (int axis = 2; axis < rank; axis++) {
        count *= terms_per_axis(params);
    }
    return count;
}

/* The terms of a block of points are worked out once, and serve every channel. */
static size_t block_size(size_t point_terms)
{
    return RN_MAX(point_terms, BLOCK_TERMS) * sizeof(rn_pixel_term);
}

static rn_status sample_plan(rn_plan *ctx)
{
    rn_plan_thread_scratch(ctx, block_size(terms_per_point(ctx->params, ctx->outputs[0]->rank)));
    return RN_OK;
}

/* Brings a coordinate into the image, unless what lies around it is zeros. */
static double apply_padding(const sample_params *params, double coordinate, int64_t size)
{
    double last = (double)size - 1;
    if (params->padding_mode == PADDING_ZEROS || (coordinate >= 0 && coordinate <= last)) {
        return coordinate;
    }

    if (params->padding_mode == PADDING_REFLECTION) {
        double margin = params->align_corners ? 0 : 0.5;
        coordinate = fabs(remainder(coordinate + margin, 2 * (last + 2 * margin))) - margin;
    }
    return fmin(fmax(coordinate, 0), last);
}

static double cubic_weight(double distance)
{
    if (distance <= 1) {
        return ((CUBIC_SLOPE + 2) * distance - (CUBIC_SLOPE + 3)) * distance * distance + 1;
    }
    return CUBIC_SLOPE * (distance - 1) * (distance - 2) * (distance - 2);
}

static size_t axis_terms(const sample_params *params, double coordinate, int64_t size,
                         rn_pixel_term *terms)
{
    if (terms_per_axis(params) == 2) {
        return rn_terms_linear(apply_padding(params, coordinate, size), size, terms);
    }

    bool is_nearest = params->mode == MODE_NEAREST;
    double first = is_nearest ? nearbyint(coordinate) : floor(coordinate) - 1;

    size_t count = 0;
    for (size_t i = 0; i < terms_per_axis(params); i++) {
        double pixel = apply_padding(params, first + (double)i, size);
        if (pixel >= 0 && pixel < (double)size) {
            double weight =
                is_nearest ? 1 : cubic_weight(fabs(coordinate - floor(coordinate) + 1 - (double)i));
            terms[count++] = (rn_pixel_term){(size_t)pixel, weight};
        }
    }
    return count;
}

/* A grid's coordinates run from -1 to 1, and from the image's last axis to its first. */
static size_t point_terms(const rn_run *ctx, size_t point, rn_pixel_term *terms)
{
    const sample_params *params = ctx->params;
    const rn_tensor *image = ctx->inputs[IMAGE];
    const rn_tensor *grid = ctx->inputs[GRID];
    size_t place = (point + 1) * (size_t)(image->rank - 2);

    size_t count = 1;
    terms[0] = (rn_pixel_term){0, 1};
    for (int axis = 2; axis < image->rank; axis++) {
        int64_t size = image->shape[axis];
        double shifted = rn_round_as(grid->dtype, rn_wide_get(grid, --place) + 1);
        double doubled = rn_round_as(grid->dtype, shifted * (double)(size - params->align_corners));
        double coordinate = (params->align_corners ? doubled : doubled - 1) / 2;

        rn_pixel_term along[CUBIC_TERMS];
        size_t along_count = axis_terms(params, coordinate, size, along);
        count = rn_terms_extend(terms, count, along, along_count, size);
    }
    return count;
}

/* The terms of point i are those from starts[i] up to starts[i + 1]. */
typedef struct {
    const rn_pixel_term *terms;
    const size_t *starts;
    size_t count;
} point_list;

static inline __attribute__((always_inline)) void
sample_channels(rn_channels channels, point_list points, float *output, size_t output_stride)
{
    for (size_t i = 0; i < points.count; i++) {
        float sums[RN_CHANNELS_AT_ONCE] = {0};
        const rn_pixel_term *terms = points.terms + points.starts[i];
        size_t count = points.starts[i + 1] - points.starts[i];

        /* The usual count is a constant, so that its loop is unrolled. */
        if (count == BILINEAR_TERMS) {
            rn_terms_add(channels, terms, BILINEAR_TERMS, 1, sums);
        } else {
            rn_terms_add(channels, terms, count, 1, sums);
        }
#pragma GCC unroll 8
        for (size_t c = 0; c < channels.count; c++) {
            output[c * output_stride + i] = sums[c];
        }
    }
}

static void sample_floats(rn_channels all, point_list points, float *output, size_t output_stride)
{
    for (size_t done = 0; done < all.count;) {
        const float *pixels = all.pixels + done * all.plane_size;
        float *target = output + done * output_stride;

        if (all.count - done >= RN_CHANNELS_AT_ONCE) {
            sample_channels((rn_channels){pixels, all.plane_size, RN_CHANNELS_AT_ONCE}, points,
                            target, output_stride);
            done += RN_CHANNELS_AT_ONCE;
        } else {
            sample_channels((rn_channels){pixels, all.plane_size, 1}, points, target,
                            output_stride);
            done++;
        }
    }
}

/* The points belong to one image of the batch. */
static void sample_block(const rn_run *ctx, size_t first, size_t count, rn_pixel_term *terms)
{
    size_t starts[BLOCK_POINTS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[i + 1] = starts[i] + point_terms(ctx, first + i, terms + starts[i]);
    }

    const rn_tensor image = *ctx->inputs[IMAGE];
    const rn_tensor output = *ctx->outputs[0];
    size_t channels = (size_t)image.shape[1];
    size_t pixels = rn_tensor_extent(ctx->inputs[IMAGE], 2, image.rank);
    size_t points = rn_tensor_extent(ctx->outputs[0], 2, image.rank);

    if (image.dtype == RN_F32) {
        size_t plane = first / points * channels;
        sample_floats((rn_channels){(const float *)image.data + plane * pixels, pixels, channels},
                      (point_list){terms, starts, count},
                      (float *)output.data + plane * points + first % points, points);
        return;
    }

    for (size_t channel = 0; channel < channels; channel++) {
        size_t plane = first / points * channels + channel;
        size_t target = plane * points + first % points;
        for (size_t i = 0; i < count; i++) {
            double sum =
                rn_terms_sum(&image, plane * pixels, terms + starts[i], starts[i + 1] - starts[i]);
            rn_wide_set(&output, target + i, sum);
        }
    }
}

static void sample_points(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    const rn_tensor *output = ctx->outputs[0];
    size_t points = rn_tensor_extent(output, 2, output->rank);
    size_t most_terms = terms_per_point(ctx->params, output->rank);
    size_t block = RN_MIN(RN_MAX(BLOCK_TERMS / most_terms, 1), BLOCK_POINTS);
    rn_pixel_term *terms = rn_thread_scratch(ctx->scratch, block_size(most_terms), thread);

    while (begin < end && !rn_workers_are_interrupted(ctx->machine->workers)) {
        size_t count = RN_MIN(RN_MIN(end - begin, block), points - begin % points);
        sample_block(ctx, begin, count, terms);
        begin += count;
    }
}

static rn_status sample_run(const rn_run *ctx)
{
    size_t channels = (size_t)ctx->outputs[0]->shape[1];
    rn_workers_for(ctx->machine->workers, rn_tensor_count(ctx->outputs[0]) / channels,
                   rn_workers_grain(THREAD_GRAIN, channels), sample_points, (void *)ctx);
    return RN_OK;
}

static rn_status sample_stream(rn_timing *ctx)
{
    if (ctx->receptive_fields[IMAGE].axis > 1) {
        return RN_CANNOT_STREAM(RN_NEEDS_ALL_OF_TIME("its grid may point anywhere in time",
                                                     "make time the batch axis"));
    }
    return rn_stream_each_frame(ctx);
}

const rn_op rn_op_grid_sample = {
    .id = RN_ID(grid_sample),
    .name = "GridSample",
    .first_opset = 16,
    .flags = RN_OP_PURE | RN_OP_UNMEASURED,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_NUMBERS | RN_SET(RN_BOOL), 0}, {RN_FLOATS, 0}),
    RN_OP_PARAMS(sample_params, sample_attrs),
    .infer = sample_infer,
    .plan = sample_plan,
    .run = sample_run,
    .stream = sample_stream,
};
