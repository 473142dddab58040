/* Picture files. Messages of functions that take a path name it. */
#ifndef LOADERS_DATA_PICTURE_H
#define LOADERS_DATA_PICTURE_H

#include "loaders/data/file.h"
#include "pipeline/base/bitmap.h"

/* Whether the name ends as a picture's does, or the file begins as a PNG or a JPEG does. */
bool picture_is_in(const char *path);

/*
 * Reads a PNG or a JPEG, whatever its name, and turns it upright. As in Pillow, alpha is dropped,
 * 16 bits become their upper 8, and gamma and colour profiles are ignored.
 */
bool picture_read(const char *path, rgb_bitmap *picture);

/* Either the file gets the whole picture, as a PNG, or it stays as it was. */
bool picture_write(const char *path, const rgb_bitmap *picture);

#endif
