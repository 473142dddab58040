/* Pictures as the numbers that a model takes or gives. */
#ifndef RN_IMAGE_PIXELS_H
#define RN_IMAGE_PIXELS_H

#include "pipeline/image/resize.h"
#include "runnel/model.h"

typedef enum {
    CHANNELS_BY_SHAPE,
    CHANNELS_RGB,
    CHANNELS_BGR,
    CHANNELS_GRAY,
} pixel_channels;

typedef enum {
    LAYOUT_BY_SHAPE,
    LAYOUT_NCHW,
    LAYOUT_NHWC,
} pixel_layout;

/* A level from 0 to 255 stands for (level / 255 * full_scale - mean) / deviation. */
typedef struct {
    pixel_channels channels;
    pixel_layout layout;
    double full_scale;             /* 0 for 1 in floats, and 255 in integers */
    double mean[PICTURE_CHANNELS]; /* in the tensor's order of channels */
    double deviation[PICTURE_CHANNELS];
} pixel_form;

/* Where a picture lies in a shape of rank 2 to 4. Sizes that vary are -1. */
typedef struct {
    pixel_layout layout;
    int rank;
    int64_t channels;
    int64_t height;
    int64_t width;
} pixel_shape;

/* False for a port that cannot hold one picture. */
bool pixels_shape_of(const rn_port *port, pixel_layout layout, pixel_shape *shape);

/* Makes the value of an input. A size that `frame` lacks is the input's. It uses `picture` up. */
bool pixels_to_tensor(rgb_picture *picture, picture_frame frame, const pixel_form *form,
                      const rn_port *input, rn_tensor **tensor);

/* Levels outside 0 to 255 are clipped, and counted. NaN is a failure. */
bool pixels_from_tensor(const rn_tensor *tensor, const pixel_form *form, rgb_picture *picture,
                        size_t *clipped);

#endif
