/* Feeds libavformat from a byte source, and checks that the packets that come are all there are. */
#include "loaders/data/demuxer.h"

#include "loaders/data/container.h"
#include "loaders/data/failure.h"
#include "loaders/data/mp4_boxes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Formats that hold their own sound. Playlists and scripts, which name other files, are not here.
 */
#define KNOWN_FORMATS "aac,ac3,aiff,amr,au,caf,eac3,flac,matroska,mov,mp3,mpegts,ogg,w64,wav,wv"

/* Those whose header states the track's own duration. */
#define TIMED_FORMATS "flac,mov,mp3,wv"

/* Time stamps are rounded, and the last packet of a link may have no duration. */
#define MEASURING_MARGIN_SECONDS 0.25
#define LONGEST_PACKET_SECONDS 60.0

enum {
    END_SKIP_AT = 4, /* in a packet's AV_PKT_DATA_SKIP_SAMPLES */
    OPUS_RATE = 48000,
    ITUNES_LENGTH_FIELD = 3,
    MAX_PADDING_SAMPLES = 8192,
};

static size_t read_bytes(sound_demuxer *demuxer, uint8_t *bytes, size_t size)
{
    if (demuxer->ogg) {
        return ogg_read(demuxer->ogg, bytes, size);
    }
    if (demuxer->mpeg) {
        return mpeg_read(demuxer->mpeg, bytes, size);
    }

    size_t count = byte_source_read_some(demuxer->source, demuxer->position, bytes, size);
    demuxer->position += (int64_t)count;
    return count;
}

static int read_input(void *context, uint8_t *bytes, int size)
{
    size_t count = read_bytes(context, bytes, (size_t)size);
    return count > 0 ? (int)count : AVERROR_EOF;
}

static bool can_seek(const sound_demuxer *demuxer)
{
    return !demuxer->source->is_pipe && !demuxer->ogg && !demuxer->mpeg;
}

/* An unknown size is given as 0. Given as an error, it has FFmpeg ignore an MP3's stated length. */
static int64_t seek_input(void *context, int64_t offset, int whence)
{
    sound_demuxer *demuxer = context;
    if (whence & AVSEEK_SIZE) {
        return can_seek(demuxer) ? demuxer->source->size : demuxer->mpeg ? 0 : AVERROR(ENOSYS);
    }
    if (!can_seek(demuxer) || (whence & ~AVSEEK_FORCE) != SEEK_SET || offset < 0) {
        return AVERROR(ESPIPE);
    }

    demuxer->position = offset;
    return offset;
}

static bool check_framing(const sound_demuxer *demuxer)
{
    const char *fault = demuxer->ogg    ? demuxer->ogg->fault
                        : demuxer->mpeg ? demuxer->mpeg->fault
                                        : NULL;
    return !fault || FAIL("the sound is damaged or cut short: %s", fault);
}

static bool open_input(sound_demuxer *demuxer)
{
    container_callbacks callbacks = {demuxer, read_input, seek_input, can_seek(demuxer)};
    return container_open_input(callbacks, &demuxer->link.input);
}

static void close_link(demuxer_link *link)
{
    container_close(&link->format, &link->input);
    *link = (demuxer_link){0};
}

static bool restart_on_frames(sound_demuxer *demuxer)
{
    close_link(&demuxer->link);
    demuxer->mpeg = calloc(1, sizeof *demuxer->mpeg);
    TRY(demuxer->mpeg || FAIL_MEMORY());

    demuxer->mpeg->source = demuxer->source;
    return open_input(demuxer);
}

static bool open_link(sound_demuxer *demuxer)
{
    demuxer_link *link = &demuxer->link;
    TRY(open_input(demuxer));

    const AVInputFormat *kind = container_probe(link->input, KNOWN_FORMATS);
    if (!kind) {
        return check_framing(demuxer);
    }
    TRY(demuxer->ogg || !container_is_one_of(kind, "mp3") || restart_on_frames(demuxer));

    int code = container_open(link->input, kind, &link->format);
    TRY(check_framing(demuxer) && (code >= 0 || FAIL_DAMAGED(code)));

    /* Complaints about a header are mostly about its tags, which do the sound no harm. */
    bool has_read_sound = demuxer->ogg && demuxer->ogg->link.granule > 0;
    TRY(!has_read_sound || !ffmpeg_has_complaint() || FAIL_DAMAGED(code));
    ffmpeg_forget_complaint();
    return true;
}

bool demuxer_open(byte_source *source, sound_demuxer *demuxer)
{
    *demuxer = (sound_demuxer){.source = source, .packet = ffmpeg.av_packet_alloc()};
    TRY(demuxer->packet || FAIL_MEMORY());

    if (ogg_is_in(source)) {
        demuxer->ogg = calloc(1, sizeof *demuxer->ogg);
        TRY(demuxer->ogg || FAIL_MEMORY());
        demuxer->ogg->source = source;
    }
    return open_link(demuxer);
}

void demuxer_close(sound_demuxer *demuxer)
{
    close_link(&demuxer->link);
    ffmpeg.av_packet_free(&demuxer->packet);
    free(demuxer->ogg);
    free(demuxer->mpeg);
}

bool demuxer_next_link(sound_demuxer *demuxer, bool *has_link)
{
    *has_link = demuxer->ogg && ogg_next_link(demuxer->ogg);
    if (!*has_link) {
        return true;
    }

    close_link(&demuxer->link);
    return open_link(demuxer) &&
           (demuxer->link.format || FAIL("the sound is damaged: a link is not Ogg"));
}

/* Phones and broadcasts write Opus that has no last page, so there its lack proves nothing. */
static bool check_last_page(sound_demuxer *demuxer)
{
    if (!demuxer->ogg || demuxer->ogg->link.open_streams == 0) {
        return true;
    }

    demuxer->doubt = "it lacks the page that ends an Ogg stream, and may be cut short";
    return demuxer->link.track->codecpar->codec_id == AV_CODEC_ID_OPUS ||
           FAIL("the sound is cut short: it lacks the page that ends an Ogg stream");
}

static bool check_end(sound_demuxer *demuxer)
{
    const demuxer_link *link = &demuxer->link;
    const AVStream *track = link->track;
    TRY(track || FAIL("the file has no sound track"));
    if (demuxer->mpeg && demuxer->mpeg->has_passed_junk) {
        demuxer->doubt = "what follows its last frame is no tag, and may be damaged sound";
    }
    TRY(check_last_page(demuxer));
    TRY(!can_seek(demuxer) || !container_is_one_of(link->format->iformat, "mov") ||
        mp4_check_boxes(demuxer->source));

    /* Encoders disagree on whether a header counts as a packet. */
    double unit = av_q2d(track->time_base);
    double present = (double)link->end_time + (double)link->longest_packet;
    return !container_is_one_of(link->format->iformat, TIMED_FORMATS) ||
           present >= (double)track->duration ||
           FAIL("the sound is cut short: its header promises %.3f s, and there are %.3f",
                (double)track->duration * unit, (double)link->end_time * unit);
}

static bool take_packet(demuxer_link *link, const AVPacket *packet)
{
    /* Some formats give no durations, and there the steps between packets stand for them. */
    int64_t start = packet->pts != AV_NOPTS_VALUE ? packet->pts : link->end_time;
    int64_t step = packet->duration > 0 ? packet->duration : av_sat_sub64(start, link->end_time);
    link->end_time = av_sat_add64(start, packet->duration);
    link->longest_packet = FFMAX(link->longest_packet, step);

    /* Samples in blocks are read several at once, so a last packet of fewer blocks is whole. */
    int block = link->track->codecpar->block_align;
    return !(packet->flags & AV_PKT_FLAG_CORRUPT) || (block > 0 && packet->size % block == 0) ||
           FAIL("the sound is damaged or cut short: a packet is not whole");
}

static bool fail_to_read(const sound_demuxer *demuxer, int code)
{
    const demuxer_link *link = &demuxer->link;
    if (demuxer->source->is_pipe && link->end_time <= 0 &&
        container_is_one_of(link->format->iformat, "mov")) {
        return FAIL("an MP4 whose index follows its sound cannot come from a pipe: name the file");
    }
    return FAIL_DAMAGED(code);
}

/*
 * Matroska counts padding at the track's rate, but Opus decodes to one rate whatever that says.
 * Each packet puts the file's rate back.
 */
static void correct_opus_rates(const AVFormatContext *format)
{
    for (unsigned i = 0; i < format->nb_streams; i++) {
        AVCodecParameters *track = format->streams[i]->codecpar;
        track->sample_rate = track->codec_id == AV_CODEC_ID_OPUS ? OPUS_RATE : track->sample_rate;
    }
}

static bool is_ended_by_granule(const sound_demuxer *demuxer)
{
    return demuxer->ogg && demuxer->ogg->link.stream_count == 1 &&
           demuxer->link.track->codecpar->codec_id == AV_CODEC_ID_VORBIS;
}

/* FFmpeg takes too much off a Vorbis stream of one page. demuxer_true_length has the right end. */
static void keep_padding(const AVPacket *packet)
{
    uint8_t *skips = ffmpeg.av_packet_get_side_data(packet, AV_PKT_DATA_SKIP_SAMPLES, NULL);
    if (skips) {
        memset(skips + END_SKIP_AT, 0, sizeof(uint32_t));
    }
}

bool demuxer_read(sound_demuxer *demuxer, bool *has_packet)
{
    demuxer_link *link = &demuxer->link;
    AVPacket *packet = demuxer->packet;

    for (*has_packet = false; !*has_packet;) {
        ffmpeg.av_packet_unref(packet);
        correct_opus_rates(link->format);
        int code = ffmpeg.av_read_frame(link->format, packet);
        if (!link->track) {
            link->track = container_choose_track(link->format, AVMEDIA_TYPE_AUDIO);
        }

        TRY(code >= 0 || check_framing(demuxer));
        TRY(((code >= 0 || code == AVERROR_EOF) && !ffmpeg_has_complaint()) ||
            fail_to_read(demuxer, code));
        if (code == AVERROR_EOF) {
            return check_end(demuxer);
        }

        if (link->track && packet->stream_index == link->track->index) {
            TRY(take_packet(link, packet));
            *has_packet = packet->size > 0;
        }
    }

    if (is_ended_by_granule(demuxer)) {
        keep_padding(packet);
    }
    return true;
}

/* Apple's encoders write it in a tag of hexadecimal fields. 0 without one. */
static int64_t itunes_length(const AVFormatContext *format)
{
    const AVDictionaryEntry *tag = ffmpeg.av_dict_get(format->metadata, "iTunSMPB", NULL, 0);
    char *field = tag ? tag->value : NULL;

    int64_t length = 0;
    for (int i = 0; field && i <= ITUNES_LENGTH_FIELD; i++) {
        length = strtoll(field, &field, 16);
    }
    return length;
}

/* FFmpeg takes the padding off other kinds itself. */
int64_t demuxer_true_length(const sound_demuxer *demuxer, int rate)
{
    const AVFormatContext *format = demuxer->link.format;
    const AVStream *track = demuxer->link.track;
    enum AVCodecID codec = track->codecpar->codec_id;

    if (is_ended_by_granule(demuxer)) {
        const ogg_link *pages = &demuxer->ogg->link;
        return pages->open_streams == 0 ? pages->granule : INT64_MAX;
    }
    if (codec != AV_CODEC_ID_AAC || !container_is_one_of(format->iformat, "mov") ||
        track->duration <= 0) {
        return INT64_MAX;
    }

    /* A tag that was copied from another encoding is not believed. */
    double per_unit = av_q2d(track->time_base) * rate;
    double length = (double)track->duration * per_unit;
    double tagged = (double)itunes_length(format) * per_unit;
    bool is_tag_near = tagged > 0 && tagged < length && length - tagged < MAX_PADDING_SAMPLES;
    return (int64_t)fmin(rint(is_tag_near ? tagged : length), (double)(INT64_MAX / 2));
}

static bool is_plausible(double packet_seconds)
{
    return packet_seconds > 0 && packet_seconds <= LONGEST_PACKET_SECONDS;
}

/* Time stamps may be missing, and may jump. */
static bool measure_link(sound_demuxer *demuxer, double usual_packet_seconds, double *seconds)
{
    const demuxer_link *link = &demuxer->link;
    *seconds += MEASURING_MARGIN_SECONDS;

    for (bool has_packet = true; has_packet;) {
        double earlier = (double)link->end_time;
        TRY(demuxer_read(demuxer, &has_packet));

        double step = ((double)link->end_time - earlier) * av_q2d(link->track->time_base);
        *seconds += is_plausible(step) ? step : usual_packet_seconds;
    }
    return true;
}

/* Damage ends the count, and is reported when decoding gets there. */
double demuxer_measure(byte_source *source, double usual_packet_seconds)
{
    double seconds = 0;
    sound_demuxer demuxer;

    bool has_link = demuxer_open(source, &demuxer) && demuxer.link.format;
    while (has_link) {
        has_link = measure_link(&demuxer, usual_packet_seconds, &seconds) &&
                   demuxer_next_link(&demuxer, &has_link) && has_link;
    }

    demuxer_close(&demuxer);
    ffmpeg_forget_complaint();
    return seconds;
}
