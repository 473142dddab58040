/* Moves a block through a processor: into the input lanes, the stream and the output lanes. */
#include "loaders/base/try.h"
#include "pipeline/callback/processor.h"

#include <string.h>

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

void rn_processor_reset(rn_processor *processor)
{
    rn_stream_reset(processor->stream);
    for (size_t i = 0; i < processor->lane_count; i++) {
        rn_resampler_reset(processor->lanes[i].resampler);
        processor->lanes[i].next = 0;
        processor->lanes[i].end = 0;
    }

    processor->silence_left = processor->latency;
    processor->has_ended = false;
    processor->is_flushed = false;
    processor->failure = RN_OK;
}

/* Pushes until the lane is empty or the stream is full. Adds the frames that it took to `moved`. */
static rn_status push_lane(rn_stream *stream, processor_lane *lane, size_t *moved)
{
    do {
        if (lane->next == lane->end) {
            rn_samples frames = rn_samples_interleaved(lane->frames, lane->channels);
            lane->next = 0;
            lane->end = rn_resampler_read(lane->resampler, frames, lane->capacity);
        }
        if (lane->end == 0) {
            return RN_OK;
        }

        size_t taken = 0;
        const float *first = (const float *)lane->frames + lane->next * lane->channels;
        STATUS_TRY(rn_stream_push(stream, lane->port, first, lane->end - lane->next, &taken));
        lane->next += taken;
        *moved += taken;
    } while (lane->next == lane->end);
    return RN_OK;
}

static float element_at(const processor_lane *lane, size_t index)
{
    switch (lane->dtype) {
    case RN_F32:
        return ((const float *)lane->frames)[index];
    case RN_F64:
        return (float)((const double *)lane->frames)[index];
    case RN_I32:
        return (float)((const int32_t *)lane->frames)[index];
    case RN_I64:
        return (float)((const int64_t *)lane->frames)[index];
    default:
        return ((const uint8_t *)lane->frames)[index];
    }
}

/* The frames that were pulled, as interleaved floats. */
static float *interleave(const processor_lane *lane, size_t count)
{
    if (lane->dtype == RN_F32 && lane->inner == lane->channels) {
        return lane->frames;
    }

    size_t index = 0;
    for (size_t frame = 0; frame < count; frame++) {
        for (size_t channel = 0; channel < lane->channels; channel += lane->inner) {
            for (size_t time = frame * lane->span; time < (frame + 1) * lane->span; time++) {
                for (size_t i = 0; i < lane->inner; i++) {
                    lane->floats[time * lane->channels + channel + i] = element_at(lane, index++);
                }
            }
        }
    }
    return lane->floats;
}

static rn_status pull_lane(rn_stream *stream, processor_lane *lane, size_t *pulled)
{
    size_t room = smaller(rn_resampler_room(lane->resampler) / lane->span, lane->capacity);
    STATUS_TRY(rn_stream_pull(stream, lane->port, lane->frames, room, pulled));

    if (*pulled > 0) {
        rn_samples samples = rn_samples_interleaved(interleave(lane, *pulled), lane->channels);
        rn_resampler_write(lane->resampler, samples, *pulled * lane->span);
    }
    return RN_OK;
}

static rn_status pull_outputs(rn_processor *processor, size_t *moved)
{
    size_t next_lane = processor->input_count;

    for (size_t port = 0; port < processor->model_outputs; port++) {
        size_t pulled = 0;
        if (next_lane < processor->lane_count && processor->lanes[next_lane].port == port) {
            STATUS_TRY(pull_lane(processor->stream, &processor->lanes[next_lane++], &pulled));
        } else if (rn_stream_output_frame(processor->stream, port)) {
            STATUS_TRY(rn_stream_pull(processor->stream, port, NULL, SIZE_MAX, &pulled));
        }
        *moved += pulled;
    }
    return RN_OK;
}

/* Pushes and pulls until nothing moves. */
static rn_status pump(rn_processor *processor)
{
    size_t moved = 0;
    do {
        moved = 0;
        bool has_pushed_all = true;
        for (size_t i = 0; i < processor->input_count; i++) {
            STATUS_TRY(push_lane(processor->stream, &processor->lanes[i], &moved));
            has_pushed_all &= processor->lanes[i].end == 0;
        }

        if (processor->has_ended && has_pushed_all && !processor->is_flushed) {
            STATUS_TRY(rn_stream_flush(processor->stream));
            processor->is_flushed = true;
        }
        STATUS_TRY(pull_outputs(processor, &moved));
    } while (moved > 0);
    return RN_OK;
}

static void write_silence(rn_samples samples, size_t channels, size_t count)
{
    for (size_t channel = 0; channel < channels && count > 0; channel++) {
        float *target = rn_samples_channel(&samples, channel);
        for (size_t i = 0; target && i < count; i++) {
            target[i * samples.stride] = 0;
        }
    }
}

static rn_status take_inputs(rn_processor *processor, rn_samples inputs, size_t count)
{
    for (size_t i = 0; i < processor->input_count && !processor->has_ended; i++) {
        processor_lane *lane = &processor->lanes[i];
        if (rn_resampler_room(lane->resampler) < count) {
            return STATUS_FAIL(RN_LIMIT, "the model's stream is full, and takes no more input");
        }
        rn_resampler_write(lane->resampler, rn_samples_skip(inputs, lane->first_channel, 0), count);
    }
    return RN_OK;
}

static rn_status give_outputs(rn_processor *processor, rn_samples outputs, size_t count)
{
    size_t silent = smaller(count, processor->silence_left);
    write_silence(outputs, processor->output_channels, silent);
    processor->silence_left -= silent;
    count -= silent;

    for (size_t i = processor->input_count; i < processor->lane_count; i++) {
        processor_lane *lane = &processor->lanes[i];
        rn_samples own = rn_samples_skip(outputs, lane->first_channel, silent);

        if (rn_resampler_lacks(lane->resampler, count) > 0) {
            if (!processor->is_flushed) {
                return STATUS_FAIL(RN_LIMIT, "output %zu has fallen behind its input", lane->port);
            }
            rn_resampler_end(lane->resampler);
        }

        size_t given = rn_resampler_read(lane->resampler, own, count);
        write_silence(rn_samples_skip(own, 0, given), lane->channels, count - given);
    }
    return RN_OK;
}

/* All of a piece's input is read before any of its output is written. */
static rn_status run_piece(rn_processor *processor, rn_samples inputs, rn_samples outputs,
                           size_t count)
{
    STATUS_TRY(take_inputs(processor, inputs, count));
    STATUS_TRY(pump(processor));
    return give_outputs(processor, outputs, count);
}

static rn_status check_not_failed(const rn_processor *processor)
{
    return processor->failure == RN_OK
               ? RN_OK
               : STATUS_FAIL(processor->failure, "the processor has failed before: reset it");
}

static rn_status run(rn_processor *processor, rn_samples inputs, rn_samples outputs, size_t frames)
{
    rn_status status = check_not_failed(processor);

    size_t done = 0;
    while (status == RN_OK && done < frames) {
        size_t count = smaller(frames - done, PROCESSOR_PIECE);
        status = run_piece(processor, rn_samples_skip(inputs, 0, done),
                           rn_samples_skip(outputs, 0, done), count);
        done += status == RN_OK ? count : 0;
    }

    write_silence(rn_samples_skip(outputs, 0, done), processor->output_channels, frames - done);
    processor->failure = status;
    return status;
}

rn_status rn_processor_run(rn_processor *processor, const float *const *inputs,
                           float *const *outputs, size_t frames)
{
    return run(processor, rn_samples_planar((float *const *)inputs), rn_samples_planar(outputs),
               frames);
}

rn_status rn_processor_run_interleaved(rn_processor *processor, const float *input, float *output,
                                       size_t frames)
{
    size_t input_channels = processor->input_channels;
    size_t output_channels = processor->output_channels;

    /* A wider output would overtake its input, unless that lies at the end of their memory. */
    if (output && output == input && output_channels > input_channels) {
        input = memmove(output + frames * (output_channels - input_channels), input,
                        frames * input_channels * sizeof *input);
    }
    return run(processor, rn_samples_interleaved((float *)input, input_channels),
               rn_samples_interleaved(output, output_channels), frames);
}

rn_status rn_processor_flush(rn_processor *processor)
{
    STATUS_TRY(check_not_failed(processor));

    processor->has_ended = true;
    for (size_t i = 0; i < processor->input_count; i++) {
        rn_resampler_end(processor->lanes[i].resampler);
    }

    processor->failure = pump(processor);
    return processor->failure;
}
