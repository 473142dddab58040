/* The outermost boxes of an MP4 file. FFmpeg ends a track quietly where they go wrong. */
#ifndef LOADERS_DATA_MP4_BOXES_H
#define LOADERS_DATA_MP4_BOXES_H

#include "loaders/data/byte_source.h"

/* Fails for a second movie, and for a break in a chain of fragments. The source is not a pipe. */
bool mp4_check_boxes(byte_source *source);

#endif
