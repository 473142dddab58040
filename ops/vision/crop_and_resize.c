/* ONNX Runtime's CropAndResize: TensorFlow's sampling of boxes, whose corners run from 0 to 1. */
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "ops/vision/regions.h"

#include <math.h>

enum {
    IMAGES,
    BOXES, /* rows of top, left, bottom and right */
    IMAGE_INDICES,
    CROP_SIZE,
};

enum {
    BOX_NUMBERS = 4,
    THREAD_GRAIN = 4 * 1024,
};

typedef enum {
    MODE_BILINEAR,
    MODE_NEAREST,
} crop_mode;

typedef struct {
    crop_mode mode;
    float extrapolation_value;
} crop_params;

static const char *const mode_names[] = {"bilinear", "nearest", NULL};

static const rn_attr_spec crop_attrs[] = {
    RN_ATTR_CHOICE(crop_params, mode, mode_names),
    RN_ATTR_FLOAT(crop_params, extrapolation_value, 0.0f),
    {0},
};

static rn_status crop_infer(rn_infer *ctx)
{
    rn_dim_list size;
    RN_TRY(rn_infer_exact_sizes(ctx, CROP_SIZE, 2, &size));
    RN_TRY(rn_regions_infer(ctx, BOX_NUMBERS, size.at));
    RN_REQUIRE(
        ctx, rn_infer_may_have_shape(ctx, ctx->inputs[IMAGE_INDICES], ctx->inputs[BOXES]->shape, 1),
        "batch_indices must have an element for each box");
    return RN_OK;
}

/* The two pixels that a sample lies between along one axis, and the second's share. */
typedef struct {
    bool is_inside;
    size_t low;
    size_t high;
    float share;
} neighbours;

/* The ends are worked out apart, so that rounding cannot take a whole image's edge outside it. */
static float coordinate_of(float start, float end, float last_pixel, size_t index, size_t count)
{
    if (count == 1) {
        return (start + end) / 2 * last_pixel;
    }
    if (index == 0 || index == count - 1) {
        return (index == 0 ? start : end) * last_pixel;
    }
    return start * last_pixel + (float)index * ((end - start) * last_pixel / (float)(count - 1));
}

/* `axis` is 0 for rows, and 1 for columns. */
static neighbours locate(const rn_run *ctx, const float *box, int axis, size_t index)
{
    int64_t last_pixel = ctx->inputs[IMAGES]->shape[2 + axis] - 1;
    float place = coordinate_of(box[axis], box[2 + axis], (float)last_pixel, index,
                                (size_t)ctx->outputs[0]->shape[2 + axis]);
    if (!(place >= 0 && place <= (double)last_pixel)) {
        return (neighbours){0};
    }

    place = ((const crop_params *)ctx->params)->mode == MODE_NEAREST ? roundf(place) : place;
    size_t high = RN_MIN((size_t)ceilf(place), (size_t)last_pixel);
    return (neighbours){true, RN_MIN((size_t)place, high), high, place - floorf(place)};
}

static float blend(float low, float high, float share)
{
    return share == 0 ? low : low + (high - low) * share;
}

/* One pixel of one crop, in every channel. Pixels are numbered through all the crops. */
static void sample_pixel(const rn_run *ctx, size_t pixel)
{
    const rn_tensor *images = ctx->inputs[IMAGES];
    const rn_tensor *crops = ctx->outputs[0];
    size_t area = rn_tensor_extent(crops, 2, 4);
    size_t channels = (size_t)images->shape[1];
    size_t width = (size_t)images->shape[3];

    size_t crop = pixel / area;
    const float *box = (const float *)ctx->inputs[BOXES]->data + crop * BOX_NUMBERS;
    neighbours y = locate(ctx, box, 0, pixel % area / (size_t)crops->shape[3]);
    neighbours x = locate(ctx, box, 1, pixel % (size_t)crops->shape[3]);

    size_t plane_size = rn_tensor_extent(images, 2, 4);
    size_t image = (size_t)rn_tensor_int(ctx->inputs[IMAGE_INDICES], crop);
    float *output = (float *)crops->data + crop * channels * area + pixel % area;

    for (size_t channel = 0; channel < channels; channel++) {
        float value = ((const crop_params *)ctx->params)->extrapolation_value;
        if (y.is_inside && x.is_inside) {
            const float *plane =
                (const float *)images->data + (image * channels + channel) * plane_size;
            const float *top = plane + y.low * width;
            const float *bottom = plane + y.high * width;
            value = blend(blend(top[x.low], top[x.high], x.share),
                          blend(bottom[x.low], bottom[x.high], x.share), y.share);
        }
        output[channel * area] = value;
    }
}

static void sample_pixels(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    for (size_t pixel = begin; pixel < end; pixel++) {
        sample_pixel(context, pixel);
    }
}

static rn_status crop_run(const rn_run *ctx)
{
    size_t channels = (size_t)ctx->outputs[0]->shape[1];
    RN_TRY(rn_regions_check_images(ctx, ctx->inputs[IMAGE_INDICES], 1));
    rn_workers_for(ctx->machine->workers, rn_tensor_count(ctx->outputs[0]) / channels,
                   rn_workers_grain(THREAD_GRAIN, channels), sample_pixels, (void *)ctx);
    return RN_OK;
}

const rn_op rn_op_crop_and_resize = {
    .id = RN_ID(crop_and_resize),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "CropAndResize",
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_SINGLE_FLOATS, RN_SAME_DTYPE}, {RN_SINGLE_FLOATS, RN_SAME_DTYPE},
                 {RN_INDICES, 0}, {RN_INDICES, 0}),
    RN_OP_PARAMS(crop_params, crop_attrs),
    .infer = crop_infer,
    .run = crop_run,
};
