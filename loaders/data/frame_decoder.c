/* Opens a codec, and converts its frames by the colour matrix and range that they state. */
#include "loaders/data/frame_decoder.h"

#include "loaders/data/failure.h"

#include <string.h>

#define CONVERSION_FLAGS (SWS_BILINEAR | SWS_FULL_CHR_H_INT | SWS_ACCURATE_RND | SWS_BITEXACT)

enum {
    UNCHANGED = 1 << 16, /* as libswscale's contrast and saturation */
    MOST_PLANES = 4,

    /* libswscale wants rows aligned, and may write a little past the last one. */
    ROW_ALIGNMENT = 64,
};

bool frame_decoder_create(frame_decoder *decoder)
{
    *decoder = (frame_decoder){0};
    TRY(ffmpeg_load_for_pictures());

    decoder->packet = ffmpeg.av_packet_alloc();
    decoder->frame = decoder->packet ? ffmpeg.av_frame_alloc() : NULL;
    return decoder->frame || FAIL_MEMORY();
}

void frame_decoder_close(frame_decoder *decoder)
{
    if (decoder->packet) {
        ffmpeg.sws_freeContext(decoder->converter);
        ffmpeg.avcodec_free_context(&decoder->codec);
        ffmpeg.av_frame_free(&decoder->frame);
        ffmpeg.av_packet_free(&decoder->packet);
    }
}

bool frame_decoder_start(frame_decoder *decoder, enum AVCodecID id, const AVStream *track)
{
    const AVCodec *kind = ffmpeg.avcodec_find_decoder(id);
    TRY(kind || FAIL("FFmpeg has no decoder for its pictures (%s)", ffmpeg.avcodec_get_name(id)));

    AVCodecContext *codec = decoder->codec = ffmpeg.avcodec_alloc_context3(kind);
    TRY((codec && (!track || ffmpeg.avcodec_parameters_to_context(codec, track->codecpar) >= 0)) ||
        FAIL_MEMORY());

    codec->err_recognition = AV_EF_EXPLODE | AV_EF_CRCCHECK;
    codec->max_pixels = BITMAP_MAX_PIXELS;
    if (track) {
        codec->pkt_timebase = track->time_base;
    }

    ffmpeg_forget_complaint();
    int code = ffmpeg.avcodec_open2(codec, kind, NULL);
    TRY((code >= 0 && !ffmpeg_has_complaint()) ||
        FAIL_IN_FFMPEG("its pictures cannot be decoded", code));
    return true;
}

static bool choose_converter(frame_decoder *decoder)
{
    const AVFrame *frame = decoder->frame;
    decoder->converter = ffmpeg.sws_getCachedContext(
        decoder->converter, frame->width, frame->height, frame->format, frame->width, frame->height,
        AV_PIX_FMT_RGB24, CONVERSION_FLAGS, NULL, NULL, NULL);
    TRY(decoder->converter || FAIL_IN_FFMPEG("its pixels cannot be converted", AVERROR(EINVAL)));

    /* Gray that states no range is full. A matrix that is not stated gives BT.601's. */
    const int most_gray_components = 2;
    bool is_gray = ffmpeg.av_pix_fmt_desc_get(frame->format)->nb_components <= most_gray_components;
    bool is_full = frame->color_range == AVCOL_RANGE_JPEG ||
                   (is_gray && frame->color_range != AVCOL_RANGE_MPEG);
    const int *matrix = ffmpeg.sws_getCoefficients((int)frame->colorspace);
    ffmpeg.sws_setColorspaceDetails(decoder->converter, matrix, is_full, matrix, true, 0, UNCHANGED,
                                    UNCHANGED);
    return true;
}

bool frame_decoder_convert(frame_decoder *decoder, rgb_bitmap *picture)
{
    const AVFrame *frame = decoder->frame;
    rgb_bitmap made;
    TRY(succeeded(rn_bitmap_create(frame->width, frame->height, &made)));
    rn_bitmap_replace(picture, made);
    TRY(choose_converter(decoder));

    size_t row_size = (size_t)frame->width * BITMAP_CHANNELS;
    size_t stride = (row_size / ROW_ALIGNMENT + 2) * ROW_ALIGNMENT;
    uint8_t *planes[MOST_PLANES] = {ffmpeg.av_malloc(stride * (size_t)frame->height)};
    const int strides[MOST_PLANES] = {(int)stride};
    TRY(planes[0] || FAIL_MEMORY());

    int rows = ffmpeg.sws_scale(decoder->converter, (const uint8_t *const *)frame->data,
                                frame->linesize, 0, frame->height, planes, strides);
    for (int row = 0; row < rows; row++) {
        memcpy(rn_bitmap_at(picture, 0, row), planes[0] + (size_t)row * stride, row_size);
    }

    ffmpeg.av_free(planes[0]);
    return rows == frame->height || FAIL_IN_FFMPEG("its pixels cannot be converted", rows);
}
