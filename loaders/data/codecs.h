/* The formats of picture.c. The caller frees what these make, whether or not they succeed. */
#ifndef LOADERS_DATA_CODECS_H
#define LOADERS_DATA_CODECS_H

#include "loaders/data/picture.h"

/* These give the pixels as they are stored, and set `orientation` if the file has EXIF data. */
bool codec_decode_png(byte_buffer contents, rgb_bitmap *picture, int *orientation);
bool codec_decode_jpeg(byte_buffer contents, rgb_bitmap *picture, int *orientation);
bool codec_decode_webp(byte_buffer contents, rgb_bitmap *picture, int *orientation);
bool codec_decode_bmp(byte_buffer contents, rgb_bitmap *picture, int *orientation);
bool codec_decode_tiff(byte_buffer contents, rgb_bitmap *picture, int *orientation);

bool codec_encode_png(const rgb_bitmap *picture, byte_buffer *contents);
bool codec_encode_jpeg(const rgb_bitmap *picture, byte_buffer *contents);

#endif
