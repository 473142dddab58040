/* The frames of a video or a GIF, one at a time. */
#ifndef LOADERS_DATA_VIDEO_H
#define LOADERS_DATA_VIDEO_H

#include "loaders/data/byte_source.h"
#include "loaders/data/picture.h"

typedef struct video_reader video_reader;

/* Borrows `source`. Close the reader whether or not this succeeds. */
bool video_open(byte_source *source, video_reader **reader);

/* NULL is allowed. */
void video_close(video_reader *reader);

/* Replaces `frame`, which is zeros at first, with the next one if there is one. */
bool video_read(video_reader *reader, picture_frame *frame, bool *has_frame);

#endif
