/* Decodes a demuxer's packets with libavcodec, into interleaved floats. */
#include "loaders/data/demuxer.h"
#include "loaders/data/failure.h"
#include "loaders/data/sound_decoder.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPUS_INPUT_RATE_AT = 12, /* in its header */
    MOST_SURROUND_CHANNELS = 8,
};

typedef struct {
    sound_decoder base;
    sound_demuxer demuxer;
    AVCodecContext *codec; /* the link's; NULL until its first packet */
    AVFrame *frame;
    int64_t link_frames; /* decoded so far */
    bool has_ended;

    float *samples;
    size_t capacity;
    sound_block first; /* decoded on opening, which only a frame can tell the form for */
} ffmpeg_decoder;

static bool open_codec(ffmpeg_decoder *decoder)
{
    const AVStream *track = decoder->demuxer.link.track;
    enum AVCodecID id = track->codecpar->codec_id;
    const AVCodec *kind = ffmpeg.avcodec_find_decoder(id);
    TRY(kind || FAIL("FFmpeg has no decoder for its sound (%s)", ffmpeg.avcodec_get_name(id)));

    AVCodecContext *codec = decoder->codec = ffmpeg.avcodec_alloc_context3(kind);
    TRY((codec && ffmpeg.avcodec_parameters_to_context(codec, track->codecpar) >= 0) ||
        FAIL_MEMORY());

    /* Widely used MP3 encoders have written wrong checksums. */
    codec->err_recognition = AV_EF_EXPLODE | (id == AV_CODEC_ID_MP3 ? 0 : AV_EF_CRCCHECK);
    codec->pkt_timebase = track->time_base;
    decoder->link_frames = 0;

    int code = ffmpeg.avcodec_open2(codec, kind, NULL);
    TRY(code >= 0 || FAIL_IN_FFMPEG("its sound cannot be decoded", code));
    ffmpeg_forget_complaint();
    return true;
}

static bool start_next_link(ffmpeg_decoder *decoder)
{
    ffmpeg.avcodec_free_context(&decoder->codec);

    bool has_link = false;
    TRY(demuxer_next_link(&decoder->demuxer, &has_link));
    decoder->has_ended = !has_link;
    return true;
}

/* At the end of a link, the codec is told to give up what it holds. */
static bool send_packet(ffmpeg_decoder *decoder)
{
    bool has_packet = false;
    TRY(demuxer_read(&decoder->demuxer, &has_packet));
    TRY(decoder->codec || open_codec(decoder));
    decoder->base.doubt = decoder->demuxer.doubt;

    int code =
        ffmpeg.avcodec_send_packet(decoder->codec, has_packet ? decoder->demuxer.packet : NULL);
    return code >= 0 || FAIL_DAMAGED(code);
}

static float sample_at(const uint8_t *plane, enum AVSampleFormat packed, size_t index)
{
    switch (packed) {
    case AV_SAMPLE_FMT_U8:
        return (float)(plane[index] + INT8_MIN) / -INT8_MIN;
    case AV_SAMPLE_FMT_S16:
        return (float)((const int16_t *)plane)[index] / -INT16_MIN;
    case AV_SAMPLE_FMT_S32:
        return (float)((const int32_t *)plane)[index] / -(float)INT32_MIN;
    case AV_SAMPLE_FMT_S64:
        return (float)((const int64_t *)plane)[index] / -(float)INT64_MIN;
    case AV_SAMPLE_FMT_DBL:
        return (float)((const double *)plane)[index];
    default:
        return ((const float *)plane)[index];
    }
}

/* FFmpeg puts the surround channels of Vorbis and Opus in WAV's order. A model gets the file's. */
static size_t decoded_channel(const ffmpeg_decoder *decoder, size_t channel_in_file)
{
    static const uint8_t places[][MOST_SURROUND_CHANNELS] = {
        [3] = {0, 2, 1},          [4] = {0, 1, 2, 3},          [5] = {0, 2, 1, 3, 4},
        [6] = {0, 2, 1, 4, 5, 3}, [7] = {0, 2, 1, 5, 6, 4, 3}, [8] = {0, 2, 1, 6, 7, 4, 5, 3},
    };

    const AVChannelLayout *layout = &decoder->frame->ch_layout;
    enum AVCodecID id = decoder->codec->codec_id;
    bool is_reordered = (id == AV_CODEC_ID_VORBIS || id == AV_CODEC_ID_OPUS) &&
                        layout->order == AV_CHANNEL_ORDER_NATIVE && layout->nb_channels > 2 &&
                        layout->nb_channels <= MOST_SURROUND_CHANNELS;
    return is_reordered ? places[layout->nb_channels][channel_in_file] : channel_in_file;
}

static bool take_frame(ffmpeg_decoder *decoder, sound_block *block)
{
    const AVFrame *frame = decoder->frame;
    sound_form form = {frame->sample_rate, frame->ch_layout.nb_channels};
    size_t channels = (size_t)form.channels;

    int64_t left = demuxer_true_length(&decoder->demuxer, form.rate) - decoder->link_frames;
    size_t frames = (size_t)av_clip64(left, 0, frame->nb_samples);
    decoder->link_frames += frame->nb_samples;

    if (frames * channels > decoder->capacity) {
        float *grown = reallocarray(decoder->samples, frames * channels, sizeof *grown);
        TRY(grown || FAIL_MEMORY());
        decoder->samples = grown;
        decoder->capacity = frames * channels;
    }

    bool is_planar = ffmpeg.av_sample_fmt_is_planar(frame->format);
    enum AVSampleFormat packed = ffmpeg.av_get_packed_sample_fmt(frame->format);
    for (size_t channel = 0; channel < channels; channel++) {
        size_t source = decoded_channel(decoder, channel);
        const uint8_t *plane = frame->extended_data[is_planar ? source : 0];
        for (size_t i = 0; i < frames; i++) {
            decoder->samples[i * channels + channel] =
                sample_at(plane, packed, is_planar ? i : i * channels + source);
        }
    }

    *block = (sound_block){decoder->samples, frames, form};
    return true;
}

static bool decode(sound_decoder *base, size_t wanted, sound_block *block)
{
    (void)wanted;
    ffmpeg_decoder *decoder = (ffmpeg_decoder *)base;
    *block = decoder->first;
    decoder->first.frames = 0;

    while (block->frames == 0 && !decoder->has_ended) {
        int code = decoder->codec ? ffmpeg.avcodec_receive_frame(decoder->codec, decoder->frame)
                                  : AVERROR(EAGAIN);
        TRY(!ffmpeg_has_complaint() || FAIL_DAMAGED(code));

        if (code == AVERROR(EAGAIN)) {
            TRY(send_packet(decoder));
        } else if (code == AVERROR_EOF) {
            TRY(start_next_link(decoder));
        } else {
            TRY((code >= 0 || FAIL_DAMAGED(code)) && take_frame(decoder, block));
        }
    }
    return true;
}

static void close_decoder(sound_decoder *base)
{
    ffmpeg_decoder *decoder = (ffmpeg_decoder *)base;
    ffmpeg.avcodec_free_context(&decoder->codec);
    ffmpeg.av_frame_free(&decoder->frame);
    demuxer_close(&decoder->demuxer);
    free(decoder->samples);
    free(decoder);
}

/* Opus decodes to 48 kHz. Its own rate is the lowest of Opus's that holds what was encoded. */
static int own_rate(const AVCodecParameters *track, int decoded_rate)
{
    static const uint32_t opus_rates[] = {8000, 12000, 16000, 24000};

    uint32_t input_rate = 0;
    if (track->codec_id == AV_CODEC_ID_OPUS &&
        track->extradata_size >= OPUS_INPUT_RATE_AT + (int)sizeof input_rate) {
        memcpy(&input_rate, track->extradata + OPUS_INPUT_RATE_AT, sizeof input_rate);
    }

    for (size_t i = 0; input_rate > 0 && i < sizeof opus_rates / sizeof *opus_rates; i++) {
        if (le32toh(input_rate) <= opus_rates[i]) {
            return (int)opus_rates[i];
        }
    }
    return decoded_rate;
}

static bool find_form(ffmpeg_decoder *decoder)
{
    sound_block first = {0};
    TRY(decode(&decoder->base, 1, &first));
    decoder->first = first;

    const AVCodecParameters *track = decoder->demuxer.link.track->codecpar;
    sound_form stated = {track->sample_rate, track->ch_layout.nb_channels};
    sound_form form = first.frames > 0 ? first.form : stated;

    decoder->base.form = (sound_form){own_rate(track, form.rate), form.channels};
    return (form.rate > 0 && form.channels > 0) || FAIL("the file holds no samples");
}

bool sound_open_ffmpeg(byte_source *source, sound_decoder **opened)
{
    TRY(ffmpeg_load());

    ffmpeg_decoder *decoder = calloc(1, sizeof *decoder);
    TRY(decoder || FAIL_MEMORY());
    decoder->base = (sound_decoder){.decode = decode, .close = close_decoder};

    bool ok = demuxer_open(source, &decoder->demuxer);
    if (!ok || !decoder->demuxer.link.format) {
        close_decoder(&decoder->base);
        return ok;
    }

    *opened = &decoder->base;
    decoder->frame = ffmpeg.av_frame_alloc();
    TRY((decoder->frame || FAIL_MEMORY()) && find_form(decoder));

    const sound_block *first = &decoder->first;
    double packet_seconds = first->frames > 0 ? (double)first->frames / first->form.rate : 0;
    decoder->base.seconds = source->is_pipe ? -1 : demuxer_measure(source, packet_seconds);
    return true;
}
