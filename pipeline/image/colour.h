/* Pixels of any format as RGB, or as gray. */
#ifndef RN_IMAGE_COLOUR_H
#define RN_IMAGE_COLOUR_H

#include "pipeline/base/bitmap.h"
#include "runnel/picture.h"

/* Checks a caller's picture, and copies it to `checked` with a stride that is not 0. */
rn_status rn_colour_check(const rn_picture *picture, rn_picture *checked);

/* Copies a checked picture as RGB. The caller frees the pixels either way. */
rn_status rn_colour_to_rgb(const rn_picture *picture, rgb_bitmap *bitmap);

/* Gives all three channels of each RGB pixel its brightness. */
void rn_colour_make_gray(uint8_t *pixels, int64_t count);

#endif
