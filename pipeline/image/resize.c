/*
 * Resizes one axis and then the other, with a filter that widens as the picture shrinks.
 * Models were trained on Pillow's results, so weights have its 22 fractional bits, and each pass
 * rounds to 8.
 */
#include "pipeline/image/resize.h"

#include "loaders/base/try.h"
#include "pipeline/image/placement.h"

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
    bool is_down;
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

static double sinc(double distance)
{
    return distance == 0 ? 1 : sin(M_PI * distance) / (M_PI * distance);
}

static double lanczos(double distance)
{
    return distance < 3 ? sinc(distance) * sinc(distance / 3) : 0;
}

static const struct {
    double (*weigh)(double distance);
    double radius;
} filters[] = {
    [RN_FILTER_BILINEAR] = {triangle, 1},
    [RN_FILTER_BICUBIC] = {cubic, 2},
    [RN_FILTER_LANCZOS] = {lanczos, 3},
};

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

static void blend(const filter_taps *taps, const uint8_t *source, size_t step, uint8_t *result)
{
    for (int channel = 0; channel < BITMAP_CHANNELS; channel++) {
        int64_t sum = 1 << (WEIGHT_BITS - 1);
        for (int64_t i = 0; i < taps->count; i++) {
            sum += (int64_t)taps->weights[i] * source[(size_t)i * step + (size_t)channel];
        }

        int64_t level = sum < 0 ? 0 : sum >> WEIGHT_BITS;
        result[channel] = level > UINT8_MAX ? UINT8_MAX : (uint8_t)level;
    }
}

static rn_status resize_axis(rn_image_filter filter, axis_plan plan, const rn_picture *picture,
                             rgb_bitmap *result)
{
    int64_t length = plan.is_down ? picture->height : picture->width;
    int64_t lines = plan.is_down ? picture->width : picture->height;
    size_t step = plan.is_down ? picture->stride : BITMAP_CHANNELS;
    size_t line_step = plan.is_down ? BITMAP_CHANNELS : picture->stride;
    STATUS_TRY(plan.is_down ? rn_bitmap_create(lines, plan.kept, result)
                            : rn_bitmap_create(plan.kept, lines, result));

    filter_taps taps = {.weights = calloc((size_t)length, sizeof(int32_t))};
    if (!taps.weights) {
        return STATUS_FAIL_MEMORY();
    }

    for (int64_t position = 0; position < plan.kept; position++) {
        find_taps(filter, length, plan.scaled, plan.first + position, &taps);
        const uint8_t *first = picture->pixels + (size_t)taps.first * step;
        for (int64_t line = 0; line < lines; line++) {
            blend(&taps, first + (size_t)line * line_step, step,
                  plan.is_down ? rn_bitmap_at(result, line, position)
                               : rn_bitmap_at(result, position, line));
        }
    }

    free(taps.weights);
    return RN_OK;
}

/* Pillow 13's rule. Each pass rounds, so their order shows in the pixels. */
static bool is_height_cheaper(const rn_placement *place)
{
    int64_t lost_rows = place->picture_height - place->scaled_height;
    return lost_rows > 0 && lost_rows > 2 * (place->picture_width - place->scaled_width);
}

/* The part of a scaled axis that lies in the input, when it begins at `offset` there. */
static axis_plan plan_axis(int64_t scaled, int64_t offset, int64_t input_size)
{
    return (axis_plan){scaled, offset < 0 ? -offset : 0, scaled < input_size ? scaled : input_size,
                       false};
}

static rn_status pad(const rn_image_section *section, const rn_placement *place,
                     rgb_bitmap *picture)
{
    if (place->input_width == picture->width && place->input_height == picture->height) {
        return RN_OK;
    }

    rgb_bitmap padded;
    STATUS_TRY(rn_bitmap_create(place->input_width, place->input_height, &padded));
    for (int64_t i = 0; i < padded.width * padded.height; i++) {
        memcpy(padded.pixels + i * BITMAP_CHANNELS, section->fill, BITMAP_CHANNELS);
    }

    for (int64_t row = 0; row < picture->height; row++) {
        memcpy(rn_bitmap_at(&padded, place->left, place->top + row), rn_bitmap_at(picture, 0, row),
               (size_t)picture->width * BITMAP_CHANNELS);
    }

    rn_bitmap_replace(picture, padded);
    return RN_OK;
}

rn_status rn_resize_picture(const rn_image_section *section, const rn_picture *picture,
                            rgb_bitmap *result)
{
    rn_placement place;
    STATUS_TRY(rn_placement_choose(section, picture, &place));
    axis_plan across = plan_axis(place.scaled_width, place.left, place.input_width);
    axis_plan down = plan_axis(place.scaled_height, place.top, place.input_height);
    down.is_down = true;
    bool starts_down = section->does_cheaper_first && is_height_cheaper(&place);

    rgb_bitmap halfway = {0};
    rn_status status = resize_axis(section->filter, starts_down ? down : across, picture, &halfway);
    if (status == RN_OK) {
        rn_picture half_done = rn_picture_of_bitmap(&halfway);
        status = resize_axis(section->filter, starts_down ? across : down, &half_done, result);
    }

    free(halfway.pixels);
    return status == RN_OK ? pad(section, &place, result) : status;
}
