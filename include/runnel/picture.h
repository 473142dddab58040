/*
 * Pictures as the tensors that a model takes or gives. These functions are in the library
 * runnel-pipeline. They keep nothing, so any number of threads may call them at once.
 */
#ifndef RUNNEL_PICTURE_H
#define RUNNEL_PICTURE_H

#include "runnel/card_sections.h"
#include "runnel/model.h"

/* The bytes of one pixel. Alpha is ignored. */
typedef enum rn_pixel_format {
    RN_PIXELS_RGB = 0,
    RN_PIXELS_BGR = 1,
    RN_PIXELS_RGBA = 2,
    RN_PIXELS_BGRA = 3,
    RN_PIXELS_GRAY = 4,
} rn_pixel_format;

/* Decoded pixels, in rows from the top. There may be at most 2^27. */
typedef struct rn_picture {
    const uint8_t *pixels; /* only read, and only during a call */
    int64_t width;
    int64_t height;
    rn_pixel_format format;
    size_t stride; /* bytes from one row to the next; 0 when there are no gaps */
} rn_picture;

/*
 * Resizes and normalizes a picture, and makes a tensor of the input's dtype and shape for the
 * caller to free. A NULL section has all the defaults. On failure `tensor` is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_picture_prepare(const rn_picture *picture,
                                                  const rn_image_section *section,
                                                  const rn_port *input, rn_tensor **tensor);

/* Where rn_picture_prepare puts a picture. All numbers are in pixels. */
typedef struct rn_placement {
    int64_t picture_width;
    int64_t picture_height;
    int64_t input_width;
    int64_t input_height;
    int64_t scaled_width; /* of the whole picture, before any crop */
    int64_t scaled_height;
    int64_t left; /* of the scaled picture in the input: above 0 in a letterbox, below in a crop */
    int64_t top;
} rn_placement;

/* Reads only the picture's width and height. */
RN_API RN_MUST_CHECK rn_status rn_picture_place(const rn_picture *picture,
                                                const rn_image_section *section,
                                                const rn_port *input, rn_placement *placement);

/*
 * Makes the value of a section's `mask_input`, which is [1, height, width], for the caller to free:
 * 1 where the picture lies, and 0 on padding. On failure `tensor` is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_placement_mark(const rn_placement *placement,
                                                 const rn_port *input, rn_tensor **tensor);

/*
 * Undoes the normalization of a tensor that holds one picture, and makes uint8 RGB pixels of shape
 * [height, width, 3] for the caller to free. Levels outside 0 to 255 are clipped, and counted in
 * `clipped`. NaN is a failure. On failure `pixels` is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_picture_restore(const rn_tensor *tensor,
                                                  const rn_image_section *section,
                                                  rn_tensor **pixels, size_t *clipped);

/* How one picture lies in a shape of rank 2 to 4. Sizes that vary are -1. */
typedef struct rn_picture_shape {
    rn_image_layout layout; /* never RN_LAYOUT_BY_SHAPE */
    int rank;
    int64_t channels;
    int64_t height;
    int64_t width;
} rn_picture_shape;

/* False for a port that cannot hold one picture in this layout. It sets no message. */
RN_API bool rn_picture_shape_of(const rn_port *port, rn_image_layout layout,
                                rn_picture_shape *shape);

#endif
