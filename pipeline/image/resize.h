/* Bringing a picture to a model's size, with the same pixels as Pillow and torchvision give. */
#ifndef RN_IMAGE_RESIZE_H
#define RN_IMAGE_RESIZE_H

#include "loaders/data/picture.h"

typedef enum {
    FIT_STRETCH,
    FIT_CROP,
    FIT_LETTERBOX,
} picture_fit;

typedef enum {
    FILTER_BILINEAR,
    FILTER_BICUBIC,
} picture_filter;

/* A width or a height of 0 is whatever the picture's proportions make it. */
typedef struct {
    int64_t width;
    int64_t height;
    picture_fit fit;
    int64_t shorter_edge; /* before a crop; 0 for just large enough */
    uint8_t fill[PICTURE_CHANNELS];
    picture_filter filter;
} picture_frame;

/* Replaces the picture. */
bool resize_to_frame(const picture_frame *frame, rgb_picture *picture);

#endif
