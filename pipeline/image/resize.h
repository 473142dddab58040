/* Bringing a picture to a model's size, with the same pixels as Pillow and torchvision give. */
#ifndef RN_IMAGE_RESIZE_H
#define RN_IMAGE_RESIZE_H

#include "pipeline/base/bitmap.h"
#include "runnel/picture.h"

/*
 * `picture` is RGB, and its stride is not 0. A width or a height of 0 in the section is whatever
 * the picture's proportions make it. `result` is zeros, and the caller frees its pixels either way.
 */
rn_status rn_resize_picture(const rn_image_section *section, const rn_picture *picture,
                            rgb_bitmap *result);

/* The bitmap's pixels, borrowed. */
static inline rn_picture rn_picture_of_bitmap(const rgb_bitmap *bitmap)
{
    return (rn_picture){bitmap->pixels, bitmap->width, bitmap->height, RN_PIXELS_RGB,
                        (size_t)bitmap->width * BITMAP_CHANNELS};
}

#endif
