/* Files of pictures and of video. Messages of functions that take a path name it. */
#ifndef LOADERS_DATA_PICTURE_H
#define LOADERS_DATA_PICTURE_H

#include "loaders/data/file.h"
#include "pipeline/base/bitmap.h"

/* A picture, or one of a video's. */
typedef struct {
    rgb_bitmap bitmap;
    bool is_of_video;
    int64_t number;       /* from 0 */
    double seconds;       /* from the first frame */
    double total_seconds; /* 0 when the file does not say */
} picture_frame;

typedef struct picture_file picture_file;

/* Whether the name ends as a picture's does, or the file begins as one does. Videos are not. */
bool picture_is_in(const char *path);

/*
 * Reads a picture, or a video's first frame, whatever the file's name, and turns it upright. As in
 * Pillow, alpha is dropped, 16 bits become 8, and gamma and colour profiles are ignored. On failure
 * `file` is set to NULL.
 */
bool picture_open(const char *path, picture_file **file);

/* NULL is allowed. */
void picture_close(picture_file *file);

/* It belongs to the file, and changes with picture_advance. */
const picture_frame *picture_current(const picture_file *file);
const char *picture_path(const picture_file *file);

/* Goes on to the next frame, if there is one. */
bool picture_advance(picture_file *file, bool *has_frame);

/* Whether the name ends as that of a picture that can be written. */
bool picture_can_write(const char *path);

/* Either the file gets the whole picture, as its name says, or it stays as it was. */
bool picture_write(const char *path, const rgb_bitmap *picture);

#endif
