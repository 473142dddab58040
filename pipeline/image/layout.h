/* Where a picture lies in a tensor, and what a section leaves to the model's shape. */
#ifndef RN_IMAGE_LAYOUT_H
#define RN_IMAGE_LAYOUT_H

#include "runnel/picture.h"

/* Checks a caller's section, which may be NULL, and copies it with its defaults for this dtype. */
rn_status rn_image_complete_section(const rn_image_section *given, rn_dtype dtype,
                                    rn_image_section *section);

/* Finds an input's shape, with its channels settled, and gives the section the sizes it fixes. */
rn_status rn_image_fit_input(const rn_port *input, rn_image_section *section,
                             rn_picture_shape *shape);

rn_status rn_image_fit_tensor(const rn_tensor *tensor, const rn_image_section *section,
                              rn_picture_shape *shape);

/* No size in `shape` may vary. */
rn_status rn_image_create_floats(const rn_picture_shape *shape, rn_tensor **tensor);

#endif
