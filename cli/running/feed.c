/* Cuts an array, or sound as it is read, into chunks. */
#include "cli/running/feed.h"

#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "cli/running/frames.h"
#include "pipeline/base/element.h"
#include "pipeline/base/shape_text.h"

#include <stdlib.h>
#include <string.h>

static size_t channels_of(const input_feed *feed)
{
    return (size_t)rn_sound_reader_format(sound_reader(feed->sound))->channels;
}

static bool open_sound(const rn_port *port, size_t longest_chunk, input_feed *feed)
{
    size_t samples = rn_tensor_count(feed->frame);
    size_t channels = channels_of(feed);
    if (rn_element_kind_of(rn_port_dtype(port)) != ELEMENT_FLOAT || samples == 0 ||
        (sound_is_raw(feed->sound) ? samples % channels != 0 : samples != channels)) {
        return FAIL("%s of sound does not fit input \"%s\", whose frames are %s %s",
                    channels == 1 ? "one channel" : "the card's number of channels",
                    rn_port_name(port), rn_dtype_name(rn_port_dtype(port)),
                    rn_shape_as_text(feed->frame).text);
    }

    /* Samples are read as floats, and converted where they lie. */
    feed->frames = allocate_array(longest_chunk, samples * sizeof(double));
    return true;
}

bool feed_open(const cli_runner *runner, const rn_stream *stream, size_t input,
               size_t longest_chunk, input_feed *feed)
{
    const rn_port *port = rn_model_input(runner->model, input);
    *feed = (input_feed){
        .input = input,
        .name = rn_port_name(port),
        .frame = rn_stream_input_frame(stream, input),
        .sound = runner->sounds[input],
        .stop = SIZE_MAX,
    };
    if (feed->sound) {
        return open_sound(port, longest_chunk, feed);
    }

    const rn_tensor *signal = runner->inputs[input];
    int axis = rn_stream_input_axis(stream, input);
    feed->length = (size_t)rn_tensor_shape(signal)[axis];
    feed->frames = frames_from_tensor(signal, axis);

    return rn_tensor_bytes(signal) == feed->length * rn_tensor_bytes(feed->frame) ||
           FAIL("input \"%s\" is %s, but beside the other inputs its frames must be %s",
                rn_port_name(port), rn_shape_as_text(signal).text,
                rn_shape_as_text(feed->frame).text);
}

void feed_close(input_feed *feed)
{
    free(feed->frames);
}

static bool convert_samples(input_feed *feed, int64_t count)
{
    rn_tensor *samples = NULL;
    rn_tensor *converted = NULL;
    bool ok = succeeded(rn_tensor_wrap(RN_F32, &count, 1, feed->frames, &samples)) &&
              succeeded(rn_tensor_convert(samples, rn_tensor_dtype(feed->frame), &converted));
    if (ok) {
        memcpy(feed->frames, rn_tensor_data(converted), rn_tensor_bytes(converted));
    }

    rn_tensor_free(samples);
    rn_tensor_free(converted);
    return ok;
}

static bool read_frames(input_feed *feed, size_t count)
{
    size_t frame_samples = rn_tensor_count(feed->frame);
    size_t channels = channels_of(feed);

    /* A frame of the stream may hold several frames of raw sound. */
    size_t sound_frames = 0;
    TRY(succeeded(rn_sound_reader_read(sound_reader(feed->sound), (float *)feed->frames,
                                       count * frame_samples / channels, &sound_frames)) ||
        FAIL_WITHIN("input \"%s\"", feed->name));

    size_t samples = sound_frames * channels;
    feed->next = 0;
    feed->offered = samples / frame_samples;
    feed->has_ended = feed->offered < count;
    if (feed->has_ended && sound_doubt(feed->sound)) {
        PRINT_NOTE("input \"%s\": %s", feed->name, sound_doubt(feed->sound));
    }
    if (samples % frame_samples != 0) {
        PRINT_NOTE("the last %zu samples are less than a frame, and were left out",
                   samples % frame_samples);
    }

    return rn_tensor_dtype(feed->frame) == RN_F32 || samples == 0 ||
           convert_samples(feed, (int64_t)samples);
}

bool feed_offer(input_feed *feed, size_t count)
{
    count = count < feed->stop - feed->position ? count : feed->stop - feed->position;

    if (feed->sound) {
        TRY(read_frames(feed, count));
    } else {
        size_t left = feed->length - feed->next;
        feed->offered = count < left ? count : left;
        feed->has_ended = feed->offered == left;
    }

    feed->position += feed->offered;
    feed->has_ended |= feed->position == feed->stop;
    return true;
}

bool feed_push(input_feed *feed, rn_stream *stream, size_t *moved)
{
    const char *frames = feed->frames + feed->next * rn_tensor_bytes(feed->frame);
    size_t taken = 0;
    TRY(succeeded(rn_stream_push(stream, feed->input, frames, feed->offered, &taken)));

    feed->next += taken;
    feed->offered -= taken;
    *moved += taken;
    return true;
}

void feed_fill_chunks(input_feed *feed, size_t chunk)
{
    size_t frame_size = rn_tensor_bytes(feed->frame);
    size_t length = (feed->length + chunk - 1) / chunk * chunk;

    char *frames = allocate_array(length, frame_size);
    for (size_t i = 0; i < length; i++) {
        memcpy(frames + i * frame_size, feed->frames + i % feed->length * frame_size, frame_size);
    }

    free(feed->frames);
    feed->frames = frames;
    feed->length = length;
}
