/* A file in libavformat, read through callbacks. It can open no other file, and no URL. */
#ifndef LOADERS_DATA_CONTAINER_H
#define LOADERS_DATA_CONTAINER_H

#include "loaders/data/ffmpeg.h"

/* As avio_alloc_context takes them. */
typedef struct {
    void *context;
    int (*read)(void *context, uint8_t *bytes, int size);
    int64_t (*seek)(void *context, int64_t offset, int whence);
    bool can_seek;
} container_callbacks;

bool container_open_input(container_callbacks callbacks, AVIOContext **input);

/* The input's format if it is among the names, which have commas between them; or NULL. */
const AVInputFormat *container_probe(AVIOContext *input, const char *names);
bool container_is_one_of(const AVInputFormat *kind, const char *names);

/* Reads the header, and gives FFmpeg's code. */
int container_open(AVIOContext *input, const AVInputFormat *kind, AVFormatContext **format);

/* Either may be NULL, and both are afterwards. */
void container_close(AVFormatContext **format, AVIOContext **input);

/*
 * The track that is marked as the default, or else the first; or NULL. The others are discarded.
 * Some formats add tracks as they go.
 */
AVStream *container_choose_track(const AVFormatContext *format, enum AVMediaType type);

#endif
