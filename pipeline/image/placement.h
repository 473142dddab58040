/* Where a picture comes to lie in a model's input. */
#ifndef RN_IMAGE_PLACEMENT_H
#define RN_IMAGE_PLACEMENT_H

#include "runnel/picture.h"

/* A width or a height of 0 in the section is whatever the picture's proportions make it. */
rn_status rn_placement_choose(const rn_image_section *section, const rn_picture *picture,
                              rn_placement *placement);

/* For one that came from a caller. NULL passes. */
rn_status rn_placement_check(const rn_placement *placement);

#endif
