/* Opens a stream on a runner's inputs, and pushes and pulls. */
#include "cli/running/streamer.h"

#include "cli/base/memory.h"
#include "cli/running/stream_setup.h"
#include "pipeline/base/element.h"

#include <stdlib.h>

enum {
    RANDOM_CHUNK_BITS = 10,
    PULL_BYTES = 1 << 16,
};

bool batch_widen(const frame_batch *batch, rn_tensor **wide)
{
    int64_t count = (int64_t)(batch->count * rn_tensor_count(batch->frame));

    rn_tensor *elements = NULL;
    bool ok = succeeded(rn_tensor_wrap(rn_tensor_dtype(batch->frame), &count, 1, batch->data,
                                       &elements)) &&
              succeeded(rn_elements_widen(elements, wide));
    rn_tensor_free(elements);
    return ok;
}

static size_t frames_per_pull(const rn_tensor *frame)
{
    return PULL_BYTES / (rn_tensor_bytes(frame) + 1) + 1;
}

static bool open_feeds(const stream_settings *streaming, const cli_runner *runner,
                       cli_streamer *streamer)
{
    size_t count = rn_model_input_count(runner->model);
    size_t longest =
        streamer->chunk == CHUNK_RANDOM ? 1U << RANDOM_CHUNK_BITS : (size_t)streamer->chunk;
    streamer->feeds = allocate_array(count, sizeof *streamer->feeds);

    for (size_t i = 0; i < count; i++) {
        if (rn_stream_input_frame(streamer->stream, i)) {
            input_feed *feed = &streamer->feeds[streamer->feed_count++];
            TRY(feed_open(runner, streamer->stream, i, longest, feed));

            input_step step = stream_input_step(streaming, rn_model_input(runner->model, i));
            int64_t rate = step.rate > 0 ? step.rate : step.hop;
            feed->rate = rate > 0 ? (size_t)rate : 1;
        }
    }

    if (streamer_has_whole_inputs(streamer)) {
        streamer->input_rate = runner->settings.sources.sample_rate;
        return true;
    }

    const input_feed *first = &streamer->feeds[0];
    streamer->input_rate =
        first->sound ? rn_sound_reader_format(sound_reader(first->sound))->sample_rate
                     : source_audio_section(&runner->settings.sources, first->name).sample_rate;
    return true;
}

static void open_batches(cli_streamer *streamer)
{
    size_t count = rn_model_output_count(streamer->model);
    streamer->batches = allocate_array(count, sizeof *streamer->batches);

    for (size_t i = 0; i < count; i++) {
        const rn_tensor *frame = rn_stream_output_frame(streamer->stream, i);
        streamer->batches[i] = (frame_batch){
            .output = i,
            .frame = frame,
            .data =
                frame ? allocate_array(frames_per_pull(frame) * rn_tensor_bytes(frame), 1) : NULL,
        };
    }
}

bool streamer_open(const stream_settings *streaming, const cli_runner *runner,
                   cli_streamer *streamer)
{
    *streamer = (cli_streamer){
        .model = runner->model,
        .chunk = streaming->chunk,
        .random_state = {1, 2, 3},
    };

    rn_stream_options *options = NULL;
    bool ok = stream_setup(streaming, runner, &options) &&
              succeeded(rn_stream_open(runner->model, options, &streamer->stream));
    rn_stream_options_free(options);
    TRY(ok && succeeded(rn_stream_set_time_limit(streamer->stream, runner->settings.time_limit)));
    if (runner->settings.has_seed) {
        rn_stream_set_seed(streamer->stream, runner->settings.seed);
    }

    open_batches(streamer);
    return open_feeds(streaming, runner, streamer);
}

void streamer_close(cli_streamer *streamer)
{
    for (size_t i = 0; i < streamer->feed_count; i++) {
        feed_close(&streamer->feeds[i]);
    }
    for (size_t i = 0; streamer->batches && i < rn_model_output_count(streamer->model); i++) {
        free(streamer->batches[i].data);
    }

    free(streamer->feeds);
    free(streamer->batches);
    rn_stream_close(streamer->stream);
}

/* Random sizes are spread over the powers of two, so that 0, 1 and hundreds are all common. */
static size_t next_chunk(cli_streamer *streamer)
{
    if (streamer->chunk != CHUNK_RANDOM) {
        return (size_t)streamer->chunk;
    }

    long bits = 1 + nrand48(streamer->random_state) % RANDOM_CHUNK_BITS;
    return (size_t)(nrand48(streamer->random_state) % (1L << bits));
}

/* One pull on each output, of up to `most` frames. Adds the frames that came to `moved`. */
static bool pull_round(cli_streamer *streamer, size_t most, frame_sink sink, size_t *moved)
{
    for (size_t i = 0; i < rn_model_output_count(streamer->model); i++) {
        frame_batch *batch = &streamer->batches[i];
        if (!batch->frame) {
            continue;
        }

        size_t room = frames_per_pull(batch->frame);
        TRY(succeeded(rn_stream_pull(streamer->stream, i, batch->data, most < room ? most : room,
                                     &batch->count)));
        TRY(batch->count == 0 || !sink.write || sink.write(sink.context, batch));
        batch->first += (int64_t)batch->count;
        *moved += batch->count;
    }
    return true;
}

/* A stream that takes no more of one input waits for another, which must have more to give. */
static bool check_can_go_on(const cli_streamer *streamer)
{
    const input_feed *refused = NULL;

    for (size_t i = 0; i < streamer->feed_count; i++) {
        const input_feed *feed = &streamer->feeds[i];
        if (feed->offered == 0 && !feed->has_ended) {
            return true;
        }
        refused = feed->offered > 0 ? feed : refused;
    }

    return !refused ||
           FAIL("input \"%s\" goes on after the other inputs have ended", refused->name);
}

static bool pull_chunk(cli_streamer *streamer, frame_sink sink)
{
    size_t chunk = next_chunk(streamer);
    size_t moved = 0;
    TRY(pull_round(streamer, chunk, sink, &moved));

    streamer->is_drained = chunk > 0 && moved == 0;
    return true;
}

bool streamer_advance(cli_streamer *streamer, frame_sink sink)
{
    if (streamer_has_whole_inputs(streamer)) {
        return streamer->is_drained || pull_chunk(streamer, sink);
    }

    for (size_t i = 0; i < streamer->feed_count; i++) {
        input_feed *feed = &streamer->feeds[i];
        TRY(feed->offered > 0 || feed->has_ended || feed_offer(feed, next_chunk(streamer)));
    }

    size_t moved = 0;
    bool is_first_round = true;
    do {
        moved = 0;
        for (size_t i = 0; i < streamer->feed_count; i++) {
            input_feed *feed = &streamer->feeds[i];
            TRY((feed->offered == 0 && !is_first_round) ||
                feed_push(feed, streamer->stream, &moved));
        }
        TRY(pull_round(streamer, SIZE_MAX, sink, &moved));
        is_first_round = false;
    } while (moved > 0);

    return check_can_go_on(streamer);
}

void streamer_cut_short(cli_streamer *streamer)
{
    streamer->is_drained = true;

    size_t beats = 0;
    for (size_t i = 0; i < streamer->feed_count; i++) {
        const input_feed *feed = &streamer->feeds[i];
        size_t begun = (feed->position + feed->rate - 1) / feed->rate;
        beats = begun > beats ? begun : beats;
    }

    for (size_t i = 0; i < streamer->feed_count; i++) {
        streamer->feeds[i].stop = beats * streamer->feeds[i].rate;
    }
}

bool streamer_is_spent(const cli_streamer *streamer)
{
    for (size_t i = 0; i < streamer->feed_count; i++) {
        TRY(streamer->feeds[i].has_ended && streamer->feeds[i].offered == 0);
    }
    return streamer->is_drained || !streamer_has_whole_inputs(streamer);
}

bool streamer_has_frames(const cli_streamer *streamer)
{
    for (size_t i = 0; i < rn_model_output_count(streamer->model); i++) {
        if (streamer->batches[i].first > 0) {
            return true;
        }
    }
    return false;
}

static void rewind_feed(input_feed *feed)
{
    feed->next = 0;
    feed->offered = 0;
    feed->has_ended = false;
}

void streamer_repeat(cli_streamer *streamer)
{
    for (size_t i = 0; i < streamer->feed_count; i++) {
        if (streamer->feeds[i].next == streamer->feeds[i].length) {
            rewind_feed(&streamer->feeds[i]);
        }
    }
}

void streamer_restart(cli_streamer *streamer)
{
    rn_stream_reset(streamer->stream);
    streamer->is_drained = false;
    for (size_t i = 0; i < rn_model_output_count(streamer->model); i++) {
        streamer->batches[i].first = 0;
    }
    for (size_t i = 0; i < streamer->feed_count; i++) {
        rewind_feed(&streamer->feeds[i]);
    }
}

bool streamer_flush(cli_streamer *streamer, frame_sink sink)
{
    if (streamer_has_whole_inputs(streamer)) {
        return true;
    }
    TRY(succeeded(rn_stream_flush(streamer->stream)));

    size_t moved = 0;
    do {
        moved = 0;
        TRY(pull_round(streamer, SIZE_MAX, sink, &moved));
    } while (moved > 0);
    return true;
}
