/* Feeds a video track's packets to its decoder, and times and turns the frames that come. */
#include "loaders/data/video.h"

#include "loaders/data/container.h"
#include "loaders/data/failure.h"
#include "loaders/data/frame_decoder.h"
#include "loaders/data/mp4_boxes.h"
#include "loaders/data/orientation.h"

#include <stdlib.h>

/* Formats that hold their own frames. Playlists, which name other files, are not here. */
#define KNOWN_FORMATS "asf,avi,flv,gif,ivf,matroska,mov,mpeg,mpegts,ogg,yuv4mpegpipe"

/* These look like MP4, but a track of theirs may be a mere tile of the picture. */
#define STILL_BRANDS "avif,heic,heix,mif1"

#define FAIL_VIDEO(code) FAIL_IN_FFMPEG("the video is damaged or cut short", code)

enum {
    DISPLAY_MATRIX_BYTES = 9 * sizeof(int32_t),
    GIF_EXTENSION = '!',
    GIF_IMAGE = ',',
    GIF_END = ';',
};

struct video_reader {
    byte_source *source;
    int64_t position;
    AVIOContext *input;
    AVFormatContext *format;
    AVStream *track; /* NULL until the first packet */
    frame_decoder decoder;

    bool holds_packet; /* one that was read ahead */
    int64_t packets_end;
    int64_t frames;
    int64_t last_stamp;
    double first_time; /* in seconds, as is the next */
    double step;
};

static int read_input(void *context, uint8_t *bytes, int size)
{
    video_reader *reader = context;
    size_t count = byte_source_read_some(reader->source, reader->position, bytes, (size_t)size);
    reader->position += (int64_t)count;
    return count > 0 ? (int)count : AVERROR_EOF;
}

static int64_t seek_input(void *context, int64_t offset, int whence)
{
    video_reader *reader = context;
    if (reader->source->is_pipe) {
        return AVERROR(ESPIPE);
    }
    if (whence & AVSEEK_SIZE) {
        return reader->source->size;
    }
    if ((whence & ~AVSEEK_FORCE) != SEEK_SET || offset < 0) {
        return AVERROR(EINVAL);
    }

    reader->position = offset;
    return offset;
}

bool video_open(byte_source *source, video_reader **opened)
{
    video_reader *reader = *opened = calloc(1, sizeof *reader);
    TRY(reader || FAIL_MEMORY());
    reader->source = source;
    TRY(frame_decoder_create(&reader->decoder));

    container_callbacks callbacks = {reader, read_input, seek_input, !source->is_pipe};
    TRY(container_open_input(callbacks, &reader->input));
    const AVInputFormat *kind = container_probe(reader->input, KNOWN_FORMATS);
    TRY(kind || FAIL("this is not a PNG, JPEG, WebP, BMP, TIFF or GIF picture, nor a known video"));

    byte_source_stop_keeping(source);
    int code = container_open(reader->input, kind, &reader->format);
    TRY(code >= 0 || FAIL_VIDEO(code));
    ffmpeg_forget_complaint();

    const AVDictionaryEntry *brand =
        ffmpeg.av_dict_get(reader->format->metadata, "major_brand", NULL, 0);
    return !brand || !ffmpeg.av_match_name(brand->value, STILL_BRANDS) ||
           FAIL("HEIF and AVIF pictures cannot be read; save it as a PNG or a JPEG");
}

void video_close(video_reader *reader)
{
    if (reader && reader->input) {
        container_close(&reader->format, &reader->input);
    }
    if (reader) {
        frame_decoder_close(&reader->decoder);
    }
    free(reader);
}

/* Whether another frame begins after the last whole one, in a file that lacks the GIF's end. */
static bool is_gif_cut(const video_reader *reader)
{
    char next = GIF_END;
    char last = GIF_END;
    byte_source_read(reader->source, reader->packets_end, &next, 1);
    byte_source_read(reader->source, reader->position - 1, &last, 1);
    return last != GIF_END && (next == GIF_EXTENSION || next == GIF_IMAGE);
}

static bool is_index_cut(const video_reader *reader)
{
    int64_t size = reader->source->is_pipe ? reader->source->consumed : reader->source->size;

    const AVIndexEntry *entry = NULL;
    for (int i = 0; (entry = ffmpeg.avformat_index_get_entry(reader->track, i)); i++) {
        if (entry->pos > size - entry->size) {
            return true;
        }
    }
    return false;
}

/* In these formats FFmpeg drops the frames that are not whole, without a word. */
static bool check_end(const video_reader *reader)
{
    const AVInputFormat *kind = reader->format->iformat;
    TRY(reader->track || FAIL("the file has no video track"));

    bool is_cut = false;
    if (container_is_one_of(kind, "mov")) {
        TRY(reader->source->is_pipe || mp4_check_boxes(reader->source));
        is_cut = is_index_cut(reader);
    } else if (container_is_one_of(kind, "gif")) {
        is_cut = is_gif_cut(reader);
    } else if (container_is_one_of(kind, "yuv4mpegpipe")) {
        is_cut = reader->position != reader->packets_end;
    }
    return !is_cut || FAIL("the video is cut short");
}

static bool fail_to_read(const video_reader *reader, int code)
{
    if (reader->source->is_pipe && reader->packets_end == 0 &&
        container_is_one_of(reader->format->iformat, "mov")) {
        return FAIL("an MP4 whose index follows its frames cannot come from a pipe: name the file");
    }
    return FAIL_VIDEO(code);
}

/* Reads the track's next packet, if there is one, and holds it. */
static bool read_packet(video_reader *reader)
{
    AVPacket *packet = reader->decoder.packet;

    while (!reader->holds_packet) {
        ffmpeg.av_packet_unref(packet);
        int code = ffmpeg.av_read_frame(reader->format, packet);
        if (!reader->track) {
            reader->track = container_choose_track(reader->format, AVMEDIA_TYPE_VIDEO);
        }

        TRY(((code >= 0 || code == AVERROR_EOF) && !ffmpeg_has_complaint()) ||
            fail_to_read(reader, code));
        if (code == AVERROR_EOF) {
            return check_end(reader);
        }
        reader->holds_packet =
            reader->track && packet->stream_index == reader->track->index && packet->size > 0;
    }

    reader->packets_end = packet->pos + packet->size;
    return !(packet->flags & AV_PKT_FLAG_CORRUPT) ||
           FAIL("the video is damaged or cut short: a packet is not whole");
}

/* At the end, the codec is told to give up what it holds. */
static bool send_packet(video_reader *reader)
{
    frame_decoder *decoder = &reader->decoder;
    TRY(read_packet(reader));
    TRY(decoder->codec ||
        frame_decoder_start(decoder, reader->track->codecpar->codec_id, reader->track));

    int code =
        ffmpeg.avcodec_send_packet(decoder->codec, reader->holds_packet ? decoder->packet : NULL);
    reader->holds_packet = false;
    return code >= 0 || FAIL_VIDEO(code);
}

/* A phone stores its frames as the sensor lies, with a matrix that turns them. */
static int orientation_of(const AVStream *track)
{
#if LIBAVFORMAT_VERSION_MAJOR >= 61
    const AVPacketSideData *sides = track->codecpar->coded_side_data;
    int count = track->codecpar->nb_coded_side_data;
#else
    /* Version 60 has deprecated these, but not yet filled in their successors everywhere. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    const AVPacketSideData *sides = track->side_data;
    int count = track->nb_side_data;
#pragma GCC diagnostic pop
#endif

    for (int i = 0; i < count; i++) {
        if (sides[i].type == AV_PKT_DATA_DISPLAYMATRIX && sides[i].size >= DISPLAY_MATRIX_BYTES) {
            return orientation_from_matrix((const int32_t *)sides[i].data);
        }
    }
    return ORIENTATION_UPRIGHT;
}

/* A frame without a time stamp of its own follows the last one as that followed its own. */
static void set_time(video_reader *reader, picture_frame *frame)
{
    int64_t stamp = reader->decoder.frame->best_effort_timestamp;
    double unit = av_q2d(reader->track->time_base);
    bool has_stamp =
        stamp != AV_NOPTS_VALUE && (reader->frames == 0 || stamp != reader->last_stamp);
    reader->last_stamp = stamp;

    double time =
        has_stamp ? (double)stamp * unit : reader->first_time + frame->seconds + reader->step;
    if (reader->frames == 0) {
        reader->first_time = time;
    }

    reader->step = time - reader->first_time - frame->seconds;
    frame->seconds = time - reader->first_time;
    frame->number = reader->frames++;

    int64_t length = reader->track->duration;
    frame->total_seconds = length > 0 ? (double)length * unit
                                      : (double)FFMAX(reader->format->duration, 0) / AV_TIME_BASE;
}

static bool take_frame(video_reader *reader, picture_frame *frame)
{
    TRY(frame_decoder_convert(&reader->decoder, &frame->bitmap));
    TRY(orientation_undo(orientation_of(reader->track), &frame->bitmap));
    set_time(reader, frame);

    /* A GIF of one frame is a picture. */
    bool may_be_still = frame->number == 0 && container_is_one_of(reader->format->iformat, "gif");
    TRY(!may_be_still || read_packet(reader));
    frame->is_of_video = !may_be_still || reader->holds_packet;
    return true;
}

bool video_read(video_reader *reader, picture_frame *frame, bool *has_frame)
{
    frame_decoder *decoder = &reader->decoder;

    for (;;) {
        int code = decoder->codec ? ffmpeg.avcodec_receive_frame(decoder->codec, decoder->frame)
                                  : AVERROR(EAGAIN);
        TRY(!ffmpeg_has_complaint() || FAIL_VIDEO(code));

        if (code != AVERROR(EAGAIN)) {
            *has_frame = code != AVERROR_EOF;
            return !*has_frame || ((code >= 0 || FAIL_VIDEO(code)) && take_frame(reader, frame));
        }
        TRY(send_packet(reader));
    }
}
