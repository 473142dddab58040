/*
 * The frames of MP3 and its elder layers, without what stands around them. FFmpeg takes the tags
 * within a joined file for damage, and a frame that is cut short for a whole one.
 */
#ifndef LOADERS_DATA_MPEG_AUDIO_H
#define LOADERS_DATA_MPEG_AUDIO_H

#include "loaders/data/byte_source.h"

enum {
    MPEG_WINDOW_BYTES = 4096 /* the longest frame, and the header after it */
};

/* Set `source` and zero the rest to start. */
typedef struct {
    byte_source *source;
    int64_t offset; /* of what follows the window */
    uint8_t window[MPEG_WINDOW_BYTES];
    size_t window_size;

    size_t frame_left; /* the bytes at the window's start that are still to be given */
    bool follows_frame;
    bool has_passed_junk; /* right after a frame */
    const char *fault;    /* why the frames ended badly, or NULL */
} mpeg_reader;

/* Gives some bytes of frames, and none at their end. */
size_t mpeg_read(mpeg_reader *reader, void *bytes, size_t size);

/* Whether the source begins with a tag or a frame, in any format but the free one. */
bool mpeg_may_be_in(byte_source *source);

#endif
