/*
 * Resizes along rows and then along columns, with a filter that widens as the picture shrinks.
 * Models were trained on Pillow's results, so weights have its 22 fractional bits, and each pass
 * rounds to 8.
 */
#include "pipeline/image/resize.h"

#include "loaders/base/try.h"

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
} filters[] = {[RN_FILTER_BILINEAR] = {triangle, 1}, [RN_FILTER_BICUBIC] = {cubic, 2}};

static void find_taps(rn_image_filter filter, int64_t length, int64_t scaled, int64_t position,
                      filter_taps *taps)
{
    double step = (double)length / (double)scaled;
    double widening = fmax(step, 1);
    double centre = ((double)position + 0.5) * step;
    double radius = filters[filter].radius * widening;

    taps->first = (int64_t)fmax(centre - radius + 0.5, 0);
    taps->count = (int64_t)fmin(centre + radius + 0.5, (double)length) - taps->first;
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
    for (int channel = 0; channel < BITMAP_CHANNELS; channel++) {
        int64_t sum = 1 << (WEIGHT_BITS - 1);
        for (int64_t i = 0; i < taps->count; i++) {
            sum += (int64_t)taps->weights[i] * source[i * BITMAP_CHANNELS + channel];
        }

        int64_t level = sum < 0 ? 0 : sum >> WEIGHT_BITS;
        result[channel] = level > UINT8_MAX ? UINT8_MAX : (uint8_t)level;
    }
}

/* Resizes the rows and makes them columns, so that doing it twice resizes both axes. */
static rn_status resize_and_transpose(rn_image_filter filter, axis_plan plan,
                                      const rn_picture *picture, rgb_bitmap *result)
{
    STATUS_TRY(rn_bitmap_create(picture->height, plan.kept, result));

    filter_taps taps = {.weights = calloc((size_t)picture->width, sizeof(int32_t))};
    if (!taps.weights) {
        return STATUS_FAIL_MEMORY();
    }

    for (int64_t position = 0; position < plan.kept; position++) {
        find_taps(filter, picture->width, plan.scaled, plan.first + position, &taps);
        const uint8_t *column = picture->pixels + taps.first * BITMAP_CHANNELS;
        for (int64_t row = 0; row < picture->height; row++) {
            blend(&taps, column + (size_t)row * picture->stride,
                  rn_bitmap_at(result, row, position));
        }
    }

    free(taps.weights);
    return RN_OK;
}

/* The other side's size once `side` becomes `target`. torchvision truncates it before a crop. */
static int64_t in_proportion(const rn_image_section *section, int64_t other, int64_t side,
                             int64_t target)
{
    double size = (double)(other * target) / (double)side;
    return (int64_t)fmax(section->fit == RN_FIT_CROP ? size : nearbyint(size), 1);
}

/* The size of the whole picture once it is scaled. */
static void choose_scale(const rn_image_section *section, const rn_picture *picture,
                         axis_plan *across, axis_plan *down)
{
    int64_t width = section->width;
    int64_t height = section->height;

    if (section->shorter_edge > 0) {
        width = picture->width <= picture->height ? section->shorter_edge : 0;
        height = width == 0 ? section->shorter_edge : 0;
    } else if (width == 0 && height == 0) {
        width = picture->width;
    } else if (width > 0 && height > 0 && section->fit != RN_FIT_STRETCH) {
        bool is_wider = picture->width * height > picture->height * width;
        bool matches_width = is_wider == (section->fit == RN_FIT_LETTERBOX);
        width = matches_width ? width : 0;
        height = matches_width ? 0 : height;
    }

    across->scaled =
        width ? width : in_proportion(section, picture->width, picture->height, height);
    down->scaled = height ? height : in_proportion(section, picture->height, picture->width, width);
}

/* Keeps the middle. A tie goes to the even offset, as in torchvision. */
static void choose_crop(int64_t wanted, axis_plan *plan)
{
    plan->kept = wanted > 0 && wanted < plan->scaled ? wanted : plan->scaled;
    plan->first = (int64_t)nearbyint((double)(plan->scaled - plan->kept) / 2);
}

/* Puts the picture in the middle of the section's size. An odd pixel goes to the right, or below.
 */
static rn_status pad(const rn_image_section *section, rgb_bitmap *picture)
{
    int64_t width = section->width > 0 ? section->width : picture->width;
    int64_t height = section->height > 0 ? section->height : picture->height;
    if (width == picture->width && height == picture->height) {
        return RN_OK;
    }
    if (section->fit != RN_FIT_LETTERBOX) {
        return STATUS_REFUSE("a shorter edge of %" PRId64 " is too small for a crop of %" PRId64
                             " by %" PRId64,
                             section->shorter_edge, width, height);
    }

    rgb_bitmap padded;
    STATUS_TRY(rn_bitmap_create(width, height, &padded));
    for (int64_t i = 0; i < width * height; i++) {
        memcpy(padded.pixels + i * BITMAP_CHANNELS, section->fill, BITMAP_CHANNELS);
    }

    for (int64_t row = 0; row < picture->height; row++) {
        memcpy(rn_bitmap_at(&padded, (width - picture->width) / 2,
                            (height - picture->height) / 2 + row),
               rn_bitmap_at(picture, 0, row), (size_t)picture->width * BITMAP_CHANNELS);
    }

    rn_bitmap_replace(picture, padded);
    return RN_OK;
}

rn_status rn_resize_picture(const rn_image_section *section, const rn_picture *picture,
                            rgb_bitmap *result)
{
    axis_plan across;
    axis_plan down;
    choose_scale(section, picture, &across, &down);
    choose_crop(section->width, &across);
    choose_crop(section->height, &down);

    rgb_bitmap halfway = {0};
    rn_status status = resize_and_transpose(section->filter, across, picture, &halfway);
    if (status == RN_OK) {
        rn_picture columns = rn_picture_of_bitmap(&halfway);
        status = resize_and_transpose(section->filter, down, &columns, result);
    }

    free(halfway.pixels);
    return status == RN_OK ? pad(section, result) : status;
}
