/* Sets libavformat up on the command's own input, for sound and for video. */
#include "loaders/data/container.h"

#include "loaders/data/failure.h"

#include <string.h>

enum {
    BUFFER_BYTES = 1 << 15
};

bool container_open_input(container_callbacks callbacks, AVIOContext **input)
{
    uint8_t *buffer = ffmpeg.av_malloc(BUFFER_BYTES);
    TRY(buffer || FAIL_MEMORY());

    *input = ffmpeg.avio_alloc_context(buffer, BUFFER_BYTES, false, callbacks.context,
                                       callbacks.read, NULL, callbacks.seek);
    if (!*input) {
        ffmpeg.av_free(buffer);
        return FAIL_MEMORY();
    }

    (*input)->seekable = callbacks.can_seek ? AVIO_SEEKABLE_NORMAL : 0;
    return true;
}

bool container_is_one_of(const AVInputFormat *kind, const char *names)
{
    /* A format's name may be a list too, of which the first is its own. */
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(kind->name, ","), kind->name);
    return ffmpeg.av_match_name(name, names);
}

const AVInputFormat *container_probe(AVIOContext *input, const char *names)
{
    const AVInputFormat *kind = NULL;
    bool is_known = ffmpeg.av_probe_input_buffer2(input, &kind, "", NULL, 0, 0) >= 0 &&
                    container_is_one_of(kind, names);
    return is_known ? kind : NULL;
}

static int refuse_to_open(AVFormatContext *format, AVIOContext **input, const char *url, int flags,
                          AVDictionary **options)
{
    (void)format;
    (void)input;
    (void)url;
    (void)flags;
    (void)options;
    return AVERROR(EPERM);
}

/* avformat_find_stream_info is not called: it would hold back the first seconds of a pipe. */
int container_open(AVIOContext *input, const AVInputFormat *kind, AVFormatContext **format)
{
    ffmpeg_forget_complaint();
    *format = ffmpeg.avformat_alloc_context();
    if (!*format) {
        return AVERROR(ENOMEM);
    }

    (*format)->pb = input;
    (*format)->io_open = refuse_to_open;
    (*format)->protocol_whitelist = ffmpeg.av_strdup("none");
    return (*format)->protocol_whitelist ? ffmpeg.avformat_open_input(format, "", kind, NULL)
                                         : AVERROR(ENOMEM);
}

void container_close(AVFormatContext **format, AVIOContext **input)
{
    ffmpeg.avformat_close_input(format);
    if (*input) {
        ffmpeg.av_free((*input)->buffer);
        ffmpeg.avio_context_free(input);
    }
}

AVStream *container_choose_track(const AVFormatContext *format, enum AVMediaType type)
{
    AVStream *track = NULL;
    for (unsigned i = format->nb_streams; i-- > 0;) {
        AVStream *stream = format->streams[i];
        int marked = track ? track->disposition & AV_DISPOSITION_DEFAULT : 0;
        if (stream->codecpar->codec_type == type &&
            !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC) &&
            (stream->disposition & AV_DISPOSITION_DEFAULT) >= marked) {
            track = stream;
        }
    }

    for (unsigned i = 0; track && i < format->nb_streams; i++) {
        format->streams[i]->discard =
            format->streams[i] == track ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
    }
    return track;
}
