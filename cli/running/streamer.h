/* A stream opened as the command line asks, and the loop that moves frames through it. */
#ifndef CLI_RUNNING_STREAMER_H
#define CLI_RUNNING_STREAMER_H

#include "cli/inputs/stream_settings.h"
#include "cli/running/feed.h"

/* Some frames of one output. */
typedef struct {
    size_t output;
    const rn_tensor *frame; /* the dtype and shape of each */
    void *data;             /* valid during the call */
    size_t count;
    int64_t first; /* how many came before */
} frame_batch;

/* The batch's elements, for rn_element_at. */
bool batch_widen(const frame_batch *batch, rn_tensor **wide);

/* Where results go as they come. Without `write` they are dropped. */
typedef struct {
    bool (*write)(void *context, const frame_batch *batch);
    void *context;
} frame_sink;

typedef struct {
    const rn_model *model;
    rn_stream *stream;

    input_feed *feeds;
    size_t feed_count;
    int64_t chunk;
    unsigned short random_state[3];

    frame_batch *batches; /* one for each output, with room to pull into */
    int input_rate;       /* frames a second, or 0 when that is not known */
    bool is_drained;      /* with whole inputs: there is no more to pull */
} cli_streamer;

/* Whether time is an output's axis. Nothing is pushed then, and a chunk is what one pull takes. */
static inline bool streamer_has_whole_inputs(const cli_streamer *streamer)
{
    return streamer->feed_count == 0;
}

/* The runner must outlive the streamer, which is closed even after a failure. */
bool streamer_open(const stream_settings *streaming, const cli_runner *runner,
                   cli_streamer *streamer);
void streamer_close(cli_streamer *streamer);

/* Pushes a chunk to each input, and pulls all that it yields. */
bool streamer_advance(cli_streamer *streamer, frame_sink sink);

/* Has all inputs end at the point in time that the furthest of them has reached. */
void streamer_cut_short(cli_streamer *streamer);

/* Whether the inputs have no more frames. */
bool streamer_is_spent(const cli_streamer *streamer);

/* Whether any output has given a frame of this signal. */
bool streamer_has_frames(const cli_streamer *streamer);

/* For inputs that are arrays: lets each that is spent begin again, within the same signal. */
void streamer_repeat(cli_streamer *streamer);

/* For inputs that are arrays: resets the stream, and takes them from their start. */
void streamer_restart(cli_streamer *streamer);

/* Ends the signal, and pulls the tail. */
bool streamer_flush(cli_streamer *streamer, frame_sink sink);

#endif
