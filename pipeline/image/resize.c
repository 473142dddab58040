/*
 * Resizes along rows and then along columns, with a filter that widens as the picture shrinks.
 * Models were trained on Pillow's results, so weights have its 22 fractional bits, and each pass
 * rounds to 8.
 */
#include "pipeline/image/resize.h"

#include "loaders/data/failure.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    WEIGHT_BITS = 22
};

/* One axis is scaled to `scaled` pixels, of which `kept` from `first` on are wanted. */
typedef struct {
    int64_t scaled;
    int64_t first;
    int64_t kept;
} axis_plan;

/* The source pixels that make one result, from `first` on. */
typedef struct {
    int64_t first;
    int64_t count;
    int32_t *weights;
} filter_taps;

static double triangle(double distance)
{
    return distance < 1 ? 1 - distance : 0;
}

/* Keys's cubic with a = -1/2. */
static double cubic(double distance)
{
    if (distance < 1) {
        return (1.5 * distance - 2.5) * distance * distance + 1;
    }
    return distance < 2 ? -0.5 * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

static const struct {
    double (*weigh)(double distance);
    double radius;
} filters[] = {[FILTER_BILINEAR] = {triangle, 1}, [FILTER_BICUBIC] = {cubic, 2}};

static void find_taps(picture_filter filter, int64_t length, int64_t scaled, int64_t position,
                      filter_taps *taps)
{
    double step = (double)length / (double)scaled;
    double widening = fmax(step, 1);
    double centre = ((double)position + 0.5) * step;
    double reach = filters[filter].radius * widening;

    taps->first = (int64_t)fmax(centre - reach + 0.5, 0);
    taps->count = (int64_t)fmin(centre + reach + 0.5, (double)length) - taps->first;
    double offset = (double)taps->first - centre + 0.5;

    double total = 0;
    for (int64_t i = 0; i < taps->count; i++) {
        total += filters[filter].weigh(fabs(offset + (double)i) / widening);
    }
    for (int64_t i = 0; i < taps->count; i++) {
        double weight = filters[filter].weigh(fabs(offset + (double)i) / widening) / total;
        taps->weights[i] = (int32_t)lround(ldexp(weight, WEIGHT_BITS));
    }
}

static void blend(const filter_taps *taps, const uint8_t *source, uint8_t *result)
{
    for (int channel = 0; channel < PICTURE_CHANNELS; channel++) {
        int64_t sum = 1 << (WEIGHT_BITS - 1);
        for (int64_t i = 0; i < taps->count; i++) {
            sum += (int64_t)taps->weights[i] * source[i * PICTURE_CHANNELS + channel];
        }

        int64_t level = sum < 0 ? 0 : sum >> WEIGHT_BITS;
        result[channel] = level > UINT8_MAX ? UINT8_MAX : (uint8_t)level;
    }
}

/* Resizes the rows and makes them columns, so that doing it twice resizes both axes. */
static bool resize_and_transpose(picture_filter filter, axis_plan plan, rgb_picture *picture)
{
    rgb_picture result;
    TRY(picture_create(picture->height, plan.kept, &result));

    filter_taps taps = {.weights = calloc((size_t)picture->width, sizeof(int32_t))};
    for (int64_t position = 0; taps.weights && position < plan.kept; position++) {
        find_taps(filter, picture->width, plan.scaled, plan.first + position, &taps);
        for (int64_t row = 0; row < picture->height; row++) {
            blend(&taps, picture_at(picture, taps.first, row), picture_at(&result, row, position));
        }
    }

    bool ok = taps.weights || FAIL_MEMORY();
    free(taps.weights);
    picture_replace(picture, result);
    return ok;
}

/* The other side's size once `side` becomes `target`. torchvision truncates it before a crop. */
static int64_t in_proportion(const picture_frame *frame, int64_t other, int64_t side,
                             int64_t target)
{
    double size = (double)(other * target) / (double)side;
    return (int64_t)fmax(frame->fit == FIT_CROP ? size : nearbyint(size), 1);
}

/* The size of the whole picture once it is scaled. */
static void choose_scale(const picture_frame *frame, const rgb_picture *picture, axis_plan *across,
                         axis_plan *down)
{
    int64_t width = frame->width;
    int64_t height = frame->height;

    if (frame->shorter_edge > 0) {
        width = picture->width <= picture->height ? frame->shorter_edge : 0;
        height = width == 0 ? frame->shorter_edge : 0;
    } else if (width == 0 && height == 0) {
        width = picture->width;
    } else if (width > 0 && height > 0 && frame->fit != FIT_STRETCH) {
        bool is_wider = picture->width * height > picture->height * width;
        bool matches_width = is_wider == (frame->fit == FIT_LETTERBOX);
        width = matches_width ? width : 0;
        height = matches_width ? 0 : height;
    }

    across->scaled = width ? width : in_proportion(frame, picture->width, picture->height, height);
    down->scaled = height ? height : in_proportion(frame, picture->height, picture->width, width);
}

/* Keeps the middle. A tie goes to the even offset, as in torchvision. */
static void choose_crop(int64_t wanted, axis_plan *plan)
{
    plan->kept = wanted > 0 && wanted < plan->scaled ? wanted : plan->scaled;
    plan->first = (int64_t)nearbyint((double)(plan->scaled - plan->kept) / 2);
}

/* Puts the picture in the middle of the frame. An odd pixel goes to the right, or below. */
static bool pad(const picture_frame *frame, rgb_picture *picture)
{
    int64_t width = frame->width > 0 ? frame->width : picture->width;
    int64_t height = frame->height > 0 ? frame->height : picture->height;
    if (width == picture->width && height == picture->height) {
        return true;
    }
    TRY(frame->fit == FIT_LETTERBOX ||
        FAIL("a shorter edge of %" PRId64 " is too small for a crop of %" PRId64 " by %" PRId64,
             frame->shorter_edge, width, height));

    rgb_picture padded;
    TRY(picture_create(width, height, &padded));
    for (int64_t i = 0; i < width * height; i++) {
        memcpy(padded.pixels + i * PICTURE_CHANNELS, frame->fill, PICTURE_CHANNELS);
    }

    for (int64_t row = 0; row < picture->height; row++) {
        memcpy(
            picture_at(&padded, (width - picture->width) / 2, (height - picture->height) / 2 + row),
            picture_at(picture, 0, row), (size_t)picture->width * PICTURE_CHANNELS);
    }

    picture_replace(picture, padded);
    return true;
}

bool resize_to_frame(const picture_frame *frame, rgb_picture *picture)
{
    axis_plan across;
    axis_plan down;
    choose_scale(frame, picture, &across, &down);
    choose_crop(frame->width, &across);
    choose_crop(frame->height, &down);

    return resize_and_transpose(frame->filter, across, picture) &&
           resize_and_transpose(frame->filter, down, picture) && pad(frame, picture);
}
