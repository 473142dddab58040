/* The packets of a file's sound track, from libavformat. It opens no other file, and no URL. */
#ifndef LOADERS_DATA_DEMUXER_H
#define LOADERS_DATA_DEMUXER_H

#include "loaders/data/ffmpeg.h"
#include "loaders/data/mpeg_audio.h"
#include "loaders/data/ogg_link.h"

/* A file has one link, unless it is a chained Ogg. Each link needs a decoder of its own. */
typedef struct {
    AVIOContext *input;
    AVFormatContext *format; /* NULL when it is not a known one */
    AVStream *track;         /* NULL until the first packet */
    int64_t end_time;        /* of the packets so far, in the track's time base */
    int64_t longest_packet;
} demuxer_link;

typedef struct {
    byte_source *source;
    int64_t position;
    ogg_reader *ogg; /* for these two formats, what stands between the source and FFmpeg */
    mpeg_reader *mpeg;
    demuxer_link link;
    AVPacket *packet;
    const char *doubt; /* for sound_doubt */
} sound_demuxer;

/* Needs ffmpeg_load, and borrows `source`. Close the demuxer whether or not this succeeds. */
bool demuxer_open(byte_source *source, sound_demuxer *demuxer);
void demuxer_close(sound_demuxer *demuxer);

/* Reads the next packet, unless the link has ended. A link that is not whole is a failure. */
bool demuxer_read(sound_demuxer *demuxer, bool *has_packet);

/* At the end of a link, opens the next if there is one. */
bool demuxer_next_link(sound_demuxer *demuxer, bool *has_link);

/* How many samples at `rate` the link has without its encoder's padding, or INT64_MAX so far. */
int64_t demuxer_true_length(const sound_demuxer *demuxer, int rate);

/* Goes through a file, without decoding, for how many seconds it lasts at most. */
double demuxer_measure(byte_source *source, double usual_packet_seconds);

#endif
