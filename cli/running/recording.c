/* Gathers the frames of each output into one tensor. */
#include "cli/running/recording.h"

#include "cli/base/memory.h"
#include "cli/running/frames.h"

#include <stdlib.h>
#include <string.h>

static bool record(void *context, const frame_batch *batch)
{
    cli_recording *recording = context;
    recorded_output *buffer = &recording->buffers[batch->output];
    byte_buffer *frames = &buffer->frames;
    if (!buffer->is_kept) {
        return true;
    }

    size_t size = batch->count * rn_tensor_bytes(batch->frame);
    if (frames->size + size >= buffer->capacity) {
        buffer->capacity = 2 * (frames->size + size) + 1;
        frames->data = must_exist(realloc(frames->data, buffer->capacity));
    }

    memcpy(frames->data + frames->size, batch->data, size);
    frames->size += size;
    return true;
}

frame_sink recording_start(const cli_streamer *streamer, cli_recording *recording)
{
    size_t count = rn_model_output_count(streamer->model);
    *recording = (cli_recording){
        .streamer = streamer,
        .buffers = allocate_array(count, sizeof *recording->buffers),
        .outputs = allocate_array(count, sizeof *recording->outputs),
    };

    for (size_t i = 0; i < count; i++) {
        recording->buffers[i].is_kept = streamer->batches[i].frame != NULL;
    }
    return (frame_sink){record, recording};
}

static bool finish_output(cli_recording *recording, const frame_batch *batch)
{
    const rn_stream *stream = recording->streamer->stream;
    const rn_tensor *frame = batch->frame;
    char *frames = recording->buffers[batch->output].frames.data;
    rn_tensor **output = &recording->outputs[batch->output];

    int64_t rate = 0;
    int64_t input_frames = 0;
    rn_stream_output_rate(stream, batch->output, &rate, &input_frames);

    int axis = rn_stream_output_axis(stream, batch->output);
    if (axis >= 0 || rate > 0) {
        return frames_to_tensor(frames, (size_t)batch->first, frame, axis >= 0 ? axis : 0, output);
    }

    TRY(batch->first > 0 || FAIL("an empty signal gives it no value"));
    return succeeded(rn_tensor_wrap(rn_tensor_dtype(frame), rn_tensor_shape(frame),
                                    rn_tensor_rank(frame), frames, output));
}

bool recording_finish(cli_recording *recording)
{
    const rn_model *model = recording->streamer->model;

    for (size_t i = 0; i < rn_model_output_count(model); i++) {
        const frame_batch *batch = &recording->streamer->batches[i];
        TRY(!recording->buffers[i].is_kept || finish_output(recording, batch) ||
            FAIL_WITHIN("output \"%s\"", rn_port_name(rn_model_output(model, i))));
    }
    return true;
}

void recording_free(cli_recording *recording)
{
    size_t count = recording->streamer ? rn_model_output_count(recording->streamer->model) : 0;
    for (size_t i = 0; i < count; i++) {
        rn_tensor_free(recording->outputs[i]);
        free(recording->buffers[i].frames.data);
    }

    free(recording->buffers);
    free(recording->outputs);
}
