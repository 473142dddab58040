/* Streams a pipeline's sound through its model, and reads the outputs as they come. */
#include "loaders/base/try.h"
#include "pipeline/base/shape_text.h"
#include "pipeline/result/labels.h"
#include "pipeline/result/result.h"
#include "pipeline/result/segments.h"
#include "pipeline/run/pipeline.h"

#include <stdlib.h>

enum {
    PIECE_FRAMES = 4096
};

typedef struct {
    rn_tensor *frame;        /* room for one; NULL when the output is not read */
    rn_segmenter *segmenter; /* or NULL */
    int64_t pulled;
} output_reader;

typedef struct {
    const rn_pipeline *pipeline;
    rn_result *result;
    rn_stream *stream;
    int sample_rate;        /* of the first streamed input */
    size_t *pushed;         /* the frames so far, for each input */
    output_reader *readers; /* one for each output */
} stream_job;

static int64_t larger(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

static int64_t longest_axis(const rn_tensor *tensor)
{
    int64_t longest = 0;
    for (int axis = 0; axis < rn_tensor_rank(tensor); axis++) {
        longest = larger(longest, rn_tensor_shape(tensor)[axis]);
    }
    return longest;
}

/* Room for the past that a state may start with, the signal, and the zeros that fill a last step.
 */
static int64_t choose_capacity(const rn_pipeline *pipeline)
{
    int64_t past = 0;
    int64_t length = 0;
    for (size_t i = 0; i < pipeline->input_count; i++) {
        const pipeline_input *input = &pipeline->inputs[i];
        if (input->value && input->is_signal) {
            length = larger(length, rn_tensor_shape(input->value)[0]);
        } else if (input->value) {
            past = larger(past, longest_axis(input->value));
        }
    }

    const rn_card_stream *section = rn_card_stream_section(pipeline->card);
    int64_t step = 0;
    for (size_t i = 0; i < section->input_count; i++) {
        step = larger(step, larger(section->inputs[i].hop, section->inputs[i].window));
    }

    /* With a power of two, sounds of a similar length share one streaming plan. */
    int64_t capacity = 1;
    while (capacity - length - step < past && capacity < INT32_MAX) {
        capacity *= 2;
    }
    return capacity < INT32_MAX ? capacity : INT32_MAX;
}

static rn_status set_options(const rn_pipeline *pipeline, rn_stream_options *options)
{
    STATUS_TRY(rn_stream_options_set_capacity(options, choose_capacity(pipeline)));
    STATUS_TRY(rn_card_apply_stream(pipeline->card, options));

    for (size_t i = 0; i < pipeline->input_count; i++) {
        const pipeline_input *input = &pipeline->inputs[i];
        if (input->value && !input->is_signal) {
            STATUS_TRY(
                rn_stream_options_set_input(options, rn_port_name(input->port), input->value));
        }
    }
    return RN_OK;
}

static rn_status open_stream(stream_job *job)
{
    rn_stream_options *options = NULL;
    STATUS_TRY(rn_stream_options_create(&options));

    rn_status status = set_options(job->pipeline, options);
    if (status == RN_OK) {
        status = rn_stream_open(job->pipeline->model, options, &job->stream);
    }
    rn_stream_options_free(options);

    STATUS_TRY(status);
    return rn_stream_set_time_limit(job->stream, job->pipeline->time_limit);
}

/* `frame` is NULL for an input that is not streamed. */
static rn_status check_signal(const pipeline_input *input, const rn_tensor *frame)
{
    if (!frame) {
        return input->is_signal ? STATUS_REFUSE("it is sound, but the card does not stream it")
                                : RN_OK;
    }
    if (!input->is_signal) {
        return STATUS_REFUSE("it is streamed, so it must be given as sound");
    }

    int channels = input->sections->audio->channels;
    if (rn_tensor_count(frame) != (size_t)channels) {
        return STATUS_REFUSE("its frames are %s, but the card's \"channels\" are %d",
                             rn_shape_as_text(frame).text, channels);
    }
    return RN_OK;
}

static rn_status check_signals(stream_job *job)
{
    for (size_t i = 0; i < rn_model_input_count(job->pipeline->model); i++) {
        const pipeline_input *input = &job->pipeline->inputs[i];
        rn_status status = check_signal(input, rn_stream_input_frame(job->stream, i));
        STATUS_TRY(rn_concerning("input", rn_port_name(input->port), status));

        if (input->is_signal && job->sample_rate == 0) {
            job->sample_rate = input->sections->audio->sample_rate;
        }
    }
    return RN_OK;
}

static rn_status open_reader(const stream_job *job, size_t index)
{
    const pipeline_output *output = &job->pipeline->outputs[index];
    const rn_tensor *frame = rn_stream_output_frame(job->stream, index);
    output_reader *reader = &job->readers[index];
    if (!frame || (!output->labels && !output->segments)) {
        return RN_OK;
    }

    size_t classes = 0;
    STATUS_TRY(output->labels ? rn_labels_count_classes(output->labels, frame, &classes)
                              : rn_segmenter_create(output->segments, job->stream, index,
                                                    job->sample_rate, &reader->segmenter));
    return rn_tensor_create(rn_tensor_dtype(frame), rn_tensor_shape(frame), rn_tensor_rank(frame),
                            &reader->frame);
}

static rn_status read_frame(const stream_job *job, size_t index)
{
    output_reader *reader = &job->readers[index];
    if (reader->segmenter) {
        return rn_segmenter_push_into(reader->segmenter, reader->frame, job->result);
    }

    double seconds = rn_frame_seconds(job->stream, index, reader->pulled++, job->sample_rate);
    rn_scored_label origin = {.output = index, .seconds = seconds};
    return rn_labels_rank_into(job->pipeline->outputs[index].labels, reader->frame,
                               job->pipeline->top_k, origin, job->result);
}

/* Pulls all that the output has ready. Adds the frames that came to `moved`. */
static rn_status drain_output(const stream_job *job, size_t index, size_t *moved)
{
    rn_tensor *frame = job->readers[index].frame;
    void *room = frame ? rn_tensor_mutable_data(frame) : NULL;

    size_t count = 0;
    do {
        STATUS_TRY(rn_stream_pull(job->stream, index, room, frame ? 1 : PIECE_FRAMES, &count));
        if (frame && count > 0) {
            STATUS_TRY(read_frame(job, index));
        }
        *moved += count;
    } while (count > 0);
    return RN_OK;
}

static rn_status drain_outputs(const stream_job *job, size_t *moved)
{
    for (size_t i = 0; i < job->pipeline->output_count; i++) {
        if (rn_stream_output_frame(job->stream, i)) {
            STATUS_TRY(drain_output(job, i, moved));
        }
    }
    return RN_OK;
}

static size_t frames_left(const stream_job *job, size_t index)
{
    const pipeline_input *input = &job->pipeline->inputs[index];
    return input->is_signal ? (size_t)rn_tensor_shape(input->value)[0] - job->pushed[index] : 0;
}

/* Pushes a piece of each sound. Adds the frames that the stream took to `moved`. */
static rn_status push_pieces(const stream_job *job, size_t *moved)
{
    if (atomic_load(&job->pipeline->is_cancelled)) {
        return STATUS_FAIL(RN_CANCELLED, "the run was cancelled");
    }

    for (size_t i = 0; i < job->pipeline->input_count; i++) {
        size_t left = frames_left(job, i);
        if (left == 0) {
            continue;
        }

        const char *samples = rn_tensor_data(job->pipeline->inputs[i].value);
        samples += job->pushed[i] * rn_tensor_bytes(rn_stream_input_frame(job->stream, i));

        size_t taken = 0;
        STATUS_TRY(rn_stream_push(job->stream, i, samples,
                                  left < PIECE_FRAMES ? left : PIECE_FRAMES, &taken));
        job->pushed[i] += taken;
        *moved += taken;
    }
    return RN_OK;
}

/* Pushes and pulls until nothing moves. */
static rn_status pump(const stream_job *job)
{
    size_t moved = 0;
    do {
        moved = 0;
        STATUS_TRY(push_pieces(job, &moved));
        STATUS_TRY(drain_outputs(job, &moved));
    } while (moved > 0);

    for (size_t i = 0; i < job->pipeline->input_count; i++) {
        if (frames_left(job, i) > 0) {
            return STATUS_REFUSE("input \"%s\" goes on after the other inputs have ended",
                                 rn_port_name(job->pipeline->inputs[i].port));
        }
    }
    return RN_OK;
}

static rn_status stream_all(stream_job *job)
{
    const rn_pipeline *pipeline = job->pipeline;
    STATUS_TRY(open_stream(job));
    STATUS_TRY(check_signals(job));
    for (size_t i = 0; i < pipeline->output_count; i++) {
        STATUS_TRY(rn_concerning("output", pipeline->outputs[i].name, open_reader(job, i)));
    }

    STATUS_TRY(pump(job));
    STATUS_TRY(rn_stream_flush(job->stream));
    STATUS_TRY(pump(job));

    for (size_t i = 0; i < pipeline->output_count; i++) {
        rn_segmenter *segmenter = job->readers[i].segmenter;
        if (segmenter) {
            STATUS_TRY(rn_result_add_segment(job->result, rn_segmenter_flush(segmenter)));
        }
    }
    return RN_OK;
}

rn_status rn_pipeline_run_stream(const rn_pipeline *pipeline, rn_result *result)
{
    stream_job job = {
        .pipeline = pipeline,
        .result = result,
        .pushed = calloc(pipeline->input_count + 1, sizeof *job.pushed),
        .readers = calloc(pipeline->output_count + 1, sizeof *job.readers),
    };
    rn_status status = job.pushed && job.readers ? stream_all(&job) : STATUS_FAIL_MEMORY();

    for (size_t i = 0; job.readers && i < pipeline->output_count; i++) {
        rn_tensor_free(job.readers[i].frame);
        rn_segmenter_free(job.readers[i].segmenter);
    }
    free(job.readers);
    free(job.pushed);
    rn_stream_close(job.stream);
    return status;
}
