/* Pictures as 8-bit RGB pixels, and their files. Messages of functions that take a path name it. */
#ifndef LOADERS_DATA_PICTURE_H
#define LOADERS_DATA_PICTURE_H

#include "loaders/data/file.h"

#include <stdint.h>

enum {
    PICTURE_CHANNELS = 3
};

/* Rows from the top, without gaps. The holder frees `pixels`, also after a failure. */
typedef struct {
    int64_t width;
    int64_t height;
    uint8_t *pixels;
} rgb_picture;

/* Makes a black picture, unless it is past the limit. */
bool picture_create(int64_t width, int64_t height, rgb_picture *picture);

/* Frees a picture's pixels, and gives it those of `successor`. */
void picture_replace(rgb_picture *picture, rgb_picture successor);

static inline uint8_t *picture_at(const rgb_picture *picture, int64_t column, int64_t row)
{
    return picture->pixels + (row * picture->width + column) * PICTURE_CHANNELS;
}

/* Whether the name ends as a picture's does, or the file begins as a PNG or a JPEG does. */
bool picture_is_in(const char *path);

/*
 * Reads a PNG or a JPEG, whatever its name, and turns it upright. As in Pillow, alpha is dropped,
 * 16 bits become their upper 8, and gamma and colour profiles are ignored.
 */
bool picture_read(const char *path, rgb_picture *picture);

/* Either the file gets the whole picture, as a PNG, or it stays as it was. */
bool picture_write(const char *path, const rgb_picture *picture);

#endif
