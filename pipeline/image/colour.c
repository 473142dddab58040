/* Reorders the channels of pixels, and weighs them into gray as Pillow does. */
#include "pipeline/image/colour.h"

#include "loaders/base/try.h"

#include <string.h>

enum {
    GRAY_BITS = 16
};

/* ITU-R 601's weights for brightness, in units of 2^-16. */
static const uint32_t gray_weights[BITMAP_CHANNELS] = {19595, 38470, 7471};

/* The bytes of a pixel, and where red, green and blue are among them. */
static const struct {
    size_t size;
    int places[BITMAP_CHANNELS];
} formats[] = {
    [RN_PIXELS_RGB] = {3, {0, 1, 2}},  [RN_PIXELS_BGR] = {3, {2, 1, 0}},
    [RN_PIXELS_RGBA] = {4, {0, 1, 2}}, [RN_PIXELS_BGRA] = {4, {2, 1, 0}},
    [RN_PIXELS_GRAY] = {1, {0, 0, 0}},
};

rn_status rn_colour_check(const rn_picture *picture, rn_picture *checked)
{
    STATUS_TRY(rn_bitmap_check_size(picture->width, picture->height));
    if (!picture->pixels) {
        return STATUS_REFUSE("the picture's pixels are NULL");
    }
    if ((size_t)picture->format >= sizeof formats / sizeof *formats) {
        return STATUS_REFUSE("%d is not a pixel format", (int)picture->format);
    }

    size_t row_size = (size_t)picture->width * formats[picture->format].size;
    if (picture->stride != 0 && picture->stride < row_size) {
        return STATUS_REFUSE("the picture's stride is %zu bytes, but a row takes %zu",
                             picture->stride, row_size);
    }

    *checked = *picture;
    checked->stride = picture->stride != 0 ? picture->stride : row_size;
    return RN_OK;
}

void rn_colour_copy_as_rgb(const rn_picture *picture, uint8_t *levels)
{
    for (int64_t row = 0; row < picture->height; row++) {
        const uint8_t *pixel = picture->pixels + (size_t)row * picture->stride;
        for (int64_t column = 0; column < picture->width; column++) {
            for (int channel = 0; channel < BITMAP_CHANNELS; channel++) {
                *levels++ = pixel[formats[picture->format].places[channel]];
            }
            pixel += formats[picture->format].size;
        }
    }
}

void rn_colour_make_gray(uint8_t *pixels, int64_t count)
{
    for (int64_t i = 0; i < count; i++, pixels += BITMAP_CHANNELS) {
        uint32_t sum = 1U << (GRAY_BITS - 1);
        for (int channel = 0; channel < BITMAP_CHANNELS; channel++) {
            sum += gray_weights[channel] * pixels[channel];
        }
        memset(pixels, (int)(sum >> GRAY_BITS), BITMAP_CHANNELS);
    }
}
