/* Pixels of any format as RGB, or as gray. */
#ifndef RN_IMAGE_COLOUR_H
#define RN_IMAGE_COLOUR_H

#include "pipeline/base/bitmap.h"
#include "runnel/picture.h"

/* Checks a caller's picture, and copies it to `checked` with a stride that is not 0. */
rn_status rn_colour_check(const rn_picture *picture, rn_picture *checked);

/* Copies a checked picture as RGB, in rows without gaps. */
void rn_colour_copy_as_rgb(const rn_picture *picture, uint8_t *levels);

/* Gives all three channels of each RGB pixel its brightness. */
void rn_colour_make_gray(uint8_t *pixels, int64_t count);

#endif
