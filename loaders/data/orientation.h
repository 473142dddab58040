/* Which way up a camera was held, as EXIF numbers it from 1 to 8. */
#ifndef LOADERS_DATA_ORIENTATION_H
#define LOADERS_DATA_ORIENTATION_H

#include "loaders/data/picture.h"

enum {
    ORIENTATION_UPRIGHT = 1
};

/* `exif` starts at its TIFF header. Data that is damaged, or does not say, means upright. */
int orientation_from_exif(const uint8_t *exif, size_t size);

/* The nearest to a video's display matrix, which is 3 by 3 and multiplies a row of x, y and 1. */
int orientation_from_matrix(const int32_t *matrix);

/* Replaces a picture as it was stored with the picture as it is to be seen. */
bool orientation_undo(int orientation, rgb_bitmap *picture);

#endif
