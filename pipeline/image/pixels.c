/* Orders and scales a picture's channels for a model, and back. */
#include "loaders/base/try.h"
#include "pipeline/base/element.h"
#include "pipeline/image/colour.h"
#include "pipeline/image/layout.h"
#include "pipeline/image/resize.h"

#include <math.h>
#include <stdlib.h>

static size_t element_index(const rn_picture_shape *shape, int64_t pixel, int64_t channel)
{
    return (size_t)(shape->layout == RN_LAYOUT_NCHW ? channel * shape->height * shape->width + pixel
                                                    : pixel * shape->channels + channel);
}

/* Which of a picture's channels one of the tensor's is, and the other way round. */
static int64_t counterpart(const rn_image_section *section, int64_t channel)
{
    return section->channels == RN_CHANNELS_BGR ? BITMAP_CHANNELS - 1 - channel : channel;
}

static rn_status fill_tensor(const rgb_bitmap *bitmap, const rn_image_section *section,
                             const rn_picture_shape *shape, rn_dtype dtype, rn_tensor **tensor)
{
    rn_tensor *floats = NULL;
    STATUS_TRY(rn_image_create_floats(shape, &floats));

    float *numbers = rn_tensor_mutable_data(floats);
    bool is_whole = rn_element_kind_of(dtype) != ELEMENT_FLOAT;

    for (int64_t channel = 0; channel < shape->channels; channel++) {
        const uint8_t *levels = bitmap->pixels + counterpart(section, channel);
        for (int64_t pixel = 0; pixel < shape->height * shape->width; pixel++) {
            double scaled = levels[pixel * BITMAP_CHANNELS] * section->full_scale / UINT8_MAX;
            double number = (scaled - section->mean[channel]) / section->std[channel];
            numbers[element_index(shape, pixel, channel)] =
                (float)(is_whole ? rint(number) : number);
        }
    }
    if (dtype == RN_F32) {
        *tensor = floats;
        return RN_OK;
    }

    rn_status status = rn_elements_convert(floats, dtype, tensor);
    rn_tensor_free(floats);
    return status;
}

/* Colours turn gray before they are resized, as they do in torchvision. */
static rn_status recolour_and_resize(const rn_picture *picture, rn_image_section section,
                                     bool is_gray, rgb_bitmap *resized)
{
    if (picture->format == RN_PIXELS_RGB && !is_gray) {
        return rn_resize_picture(&section, picture, resized);
    }

    rgb_bitmap copy = {0};
    STATUS_TRY(rn_bitmap_create(picture->width, picture->height, &copy));
    rn_colour_copy_as_rgb(picture, copy.pixels);
    if (is_gray) {
        rn_colour_make_gray(copy.pixels, copy.width * copy.height);
        rn_colour_make_gray(section.fill, 1);
    }

    rn_picture recoloured = rn_picture_of_bitmap(&copy);
    rn_status status = rn_resize_picture(&section, &recoloured, resized);
    free(copy.pixels);
    return status;
}

rn_status rn_picture_prepare(const rn_picture *picture, const rn_image_section *section,
                             const rn_port *input, rn_tensor **tensor)
{
    *tensor = NULL;

    rn_picture checked;
    rn_image_section complete;
    rn_picture_shape shape;
    STATUS_TRY(rn_colour_check(picture, &checked));
    STATUS_TRY(rn_image_complete_section(section, rn_port_dtype(input), &complete));
    STATUS_TRY(rn_image_fit_input(input, &complete, &shape));

    rgb_bitmap resized = {0};
    rn_status status = recolour_and_resize(&checked, complete, shape.channels == 1, &resized);
    if (status == RN_OK) {
        shape.width = resized.width;
        shape.height = resized.height;
        status = fill_tensor(&resized, &complete, &shape, rn_port_dtype(input), tensor);
    }

    free(resized.pixels);
    return status;
}

static rn_status fill_pixels(const rn_tensor *tensor, const rn_image_section *section,
                             const rn_picture_shape *shape, uint8_t *levels, size_t *clipped)
{
    rn_tensor *wide = NULL;
    STATUS_TRY(rn_elements_widen(tensor, &wide));

    bool has_nan = false;
    for (int64_t i = 0; i < shape->height * shape->width * BITMAP_CHANNELS; i++) {
        int64_t channel = shape->channels == 1 ? 0 : counterpart(section, i % BITMAP_CHANNELS);
        double number =
            (double)rn_element_at(wide, element_index(shape, i / BITMAP_CHANNELS, channel));
        double scaled = number * section->std[channel] + section->mean[channel];
        double level = rint(scaled / section->full_scale * UINT8_MAX);

        has_nan |= isnan(level);
        *clipped += level < 0 || level > UINT8_MAX;
        levels[i] = (uint8_t)fmin(fmax(level, 0), UINT8_MAX);
    }

    rn_tensor_free(wide);
    return has_nan ? STATUS_REFUSE("it holds NaN, which is no colour") : RN_OK;
}

rn_status rn_picture_restore(const rn_tensor *tensor, const rn_image_section *section,
                             rn_tensor **pixels, size_t *clipped)
{
    *pixels = NULL;
    *clipped = 0;

    rn_image_section complete;
    rn_picture_shape shape;
    STATUS_TRY(rn_image_complete_section(section, rn_tensor_dtype(tensor), &complete));
    STATUS_TRY(rn_image_fit_tensor(tensor, &complete, &shape));

    const int64_t sizes[] = {shape.height, shape.width, BITMAP_CHANNELS};
    STATUS_TRY(rn_tensor_create(RN_U8, sizes, sizeof sizes / sizeof *sizes, pixels));

    rn_status status =
        fill_pixels(tensor, &complete, &shape, rn_tensor_mutable_data(*pixels), clipped);
    if (status != RN_OK) {
        rn_tensor_free(*pixels);
        *pixels = NULL;
    }
    return status;
}
