/* FFmpeg's functions. Its libraries bring over a hundred others, so they load on first use. */
#ifndef LOADERS_DATA_FFMPEG_H
#define LOADERS_DATA_FFMPEG_H

#include "loaders/data/os/late_library.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
#include <stdbool.h>

#define FFMPEG_FUNCTIONS(X)          \
    X(av_dict_get)                   \
    X(av_frame_alloc)                \
    X(av_frame_free)                 \
    X(av_free)                       \
    X(av_get_packed_sample_fmt)      \
    X(av_log_set_callback)           \
    X(av_malloc)                     \
    X(av_match_name)                 \
    X(av_new_packet)                 \
    X(av_packet_alloc)               \
    X(av_packet_free)                \
    X(av_packet_get_side_data)       \
    X(av_packet_unref)               \
    X(av_pix_fmt_desc_get)           \
    X(av_probe_input_buffer2)        \
    X(av_read_frame)                 \
    X(av_sample_fmt_is_planar)       \
    X(av_strdup)                     \
    X(av_strerror)                   \
    X(avcodec_alloc_context3)        \
    X(avcodec_find_decoder)          \
    X(avcodec_free_context)          \
    X(avcodec_get_name)              \
    X(avcodec_open2)                 \
    X(avcodec_parameters_to_context) \
    X(avcodec_receive_frame)         \
    X(avcodec_send_packet)           \
    X(avformat_alloc_context)        \
    X(avformat_close_input)          \
    X(avformat_index_get_entry)      \
    X(avformat_open_input)           \
    X(avio_alloc_context)            \
    X(avio_context_free)

#define FFMPEG_PICTURE_FUNCTIONS(X) \
    X(sws_freeContext)              \
    X(sws_getCachedContext)         \
    X(sws_getCoefficients)          \
    X(sws_scale)                    \
    X(sws_setColorspaceDetails)

typedef struct {
    FFMPEG_FUNCTIONS(LATE_DECLARE)
    FFMPEG_PICTURE_FUNCTIONS(LATE_DECLARE)
} ffmpeg_functions;

/* Filled by ffmpeg_load. */
extern ffmpeg_functions ffmpeg;

bool ffmpeg_load(void);

/* The same, and the functions for pictures, which sound can do without. */
bool ffmpeg_load_for_pictures(void);

/* FFmpeg passes over much damage with only an error in its log. The first is kept. */
bool ffmpeg_has_complaint(void);
void ffmpeg_forget_complaint(void);

/* Fails with `what`, and with the complaint or else the meaning of the error code. */
void ffmpeg_set_failure(const char *what, int code);

#define FAIL_IN_FFMPEG(what, code) (ffmpeg_set_failure(what, code), false)
#define FAIL_DAMAGED(code) FAIL_IN_FFMPEG("the sound is damaged or cut short", code)

#endif
