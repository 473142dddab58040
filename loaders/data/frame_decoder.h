/* Packets of a picture or a video as RGB pixels, through libavcodec and libswscale. */
#ifndef LOADERS_DATA_FRAME_DECODER_H
#define LOADERS_DATA_FRAME_DECODER_H

#include "loaders/data/ffmpeg.h"
#include "pipeline/base/bitmap.h"

typedef struct {
    AVCodecContext *codec;
    AVPacket *packet; /* for the caller to fill and send */
    AVFrame *frame;   /* for the caller to receive into */
    struct SwsContext *converter;
} frame_decoder;

/* Loads FFmpeg. Close the decoder whether or not this succeeds; one of zeros may be closed too. */
bool frame_decoder_create(frame_decoder *decoder);
void frame_decoder_close(frame_decoder *decoder);

/* `track` may be NULL for a codec that needs no header. */
bool frame_decoder_start(frame_decoder *decoder, enum AVCodecID id, const AVStream *track);

/* Replaces the picture with the frame that was received. */
bool frame_decoder_convert(frame_decoder *decoder, rgb_bitmap *picture);

#endif
