/* Opening a processor: its lanes, its latency, and the memory for that delay. */
#include "loaders/base/try.h"
#include "pipeline/callback/processor.h"
#include "runnel/card_sections.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* An output is sound if it has a frame for every so many of the input. */
    SLOWEST_SOUND = 8,

    LANE_SAMPLES = 1 << 14,
    LONGEST_SEARCH = 1 << 20,
};

typedef struct {
    const rn_model *model;
    rn_processor *processor;
    int64_t model_rate;
    int64_t host_rate;
} opening;

static int64_t divide_up(int64_t dividend, int64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

static rn_status add_input(const opening *job, size_t port)
{
    rn_processor *processor = job->processor;
    const rn_tensor *frame = rn_stream_input_frame(processor->stream, port);
    if (!frame) {
        return RN_OK;
    }

    if (rn_tensor_dtype(frame) != RN_F32) {
        return STATUS_FAIL(RN_UNSUPPORTED, "it is %s, but a processor's channels are float32",
                           rn_dtype_name(rn_tensor_dtype(frame)));
    }
    if (processor->lane_count > 0 &&
        rn_stream_input_rate(processor->stream, port) !=
            rn_stream_input_rate(processor->stream, processor->lanes[0].port)) {
        return STATUS_FAIL(RN_UNSUPPORTED,
                           "it has another rate than the first streamed input, but a block has "
                           "one length: push it to a stream");
    }

    processor->lanes[processor->lane_count++] = (processor_lane){
        .port = port,
        .first_channel = processor->input_channels,
        .channels = rn_tensor_count(frame),
        .resampling = {job->host_rate, job->model_rate, RESAMPLE_LIVE},
        .dtype = RN_F32,
        .span = 1,
    };
    processor->input_channels += rn_tensor_count(frame);
    return RN_OK;
}

/* A step's output is sound if it has the hop's length where the input has time, or at its end. */
static void find_span(const rn_processor *processor, const rn_tensor *frame, processor_lane *lane)
{
    const rn_stream *stream = processor->stream;
    size_t input = processor->lanes[0].port;
    int64_t hop = rn_stream_input_rate(stream, input);
    const int64_t *shape = rn_tensor_shape(frame);
    int rank = rn_tensor_rank(frame);

    int axis = rn_stream_input_axis(stream, input);
    if (rank != rn_tensor_rank(rn_stream_input_frame(stream, input)) + 1) {
        axis = rank - 1;
    }
    if (rn_stream_output_axis(stream, lane->port) >= 0 || axis < 0 || shape[axis] != hop) {
        return;
    }

    lane->span = (size_t)hop;
    lane->channels /= lane->span;
    lane->inner = 1;
    for (int i = axis + 1; i < rank; i++) {
        lane->inner *= (size_t)shape[i];
    }
}

static rn_status add_output(const opening *job, size_t port)
{
    rn_processor *processor = job->processor;
    const rn_tensor *frame = rn_stream_output_frame(processor->stream, port);

    int64_t frames = 0;
    int64_t per = 1;
    rn_stream_output_rate(processor->stream, port, &frames, &per);
    if (!frame || frames == 0 || rn_tensor_count(frame) == 0) {
        return RN_OK;
    }

    rn_dtype dtype = rn_tensor_dtype(frame);
    bool is_float = dtype == RN_F32 || dtype == RN_F64;
    if (!is_float && dtype != RN_I32 && dtype != RN_I64 && dtype != RN_U8 && dtype != RN_BOOL) {
        return STATUS_FAIL(RN_UNSUPPORTED, "it is %s: cast it to float32 in the model",
                           rn_dtype_name(dtype));
    }

    processor_lane *lane = &processor->lanes[processor->lane_count++];
    *lane = (processor_lane){
        .port = port,
        .first_channel = processor->output_channels,
        .channels = rn_tensor_count(frame),
        .dtype = dtype,
        .span = 1,
        .inner = rn_tensor_count(frame),
    };
    find_span(processor, frame, lane);
    processor->output_channels += lane->channels;

    frames *= (int64_t)lane->span;
    bool is_sound = is_float && frames * SLOWEST_SOUND >= per;
    lane->resampling = rn_resampling_reduced((rn_resampling){
        job->model_rate * frames, job->host_rate * per, is_sound ? RESAMPLE_LIVE : RESAMPLE_HOLD});
    return RN_OK;
}

static rn_status add_lanes(const opening *job)
{
    rn_processor *processor = job->processor;

    for (size_t i = 0; i < rn_model_input_count(job->model); i++) {
        const char *name = rn_port_name(rn_model_input(job->model, i));
        STATUS_TRY(rn_concerning("input", name, add_input(job, i)));
    }
    processor->input_count = processor->lane_count;

    for (size_t i = 0; i < processor->model_outputs && processor->input_count > 0; i++) {
        const char *name = rn_port_name(rn_model_output(job->model, i));
        STATUS_TRY(rn_concerning("output", name, add_output(job, i)));
    }
    if (processor->output_channels == 0) {
        return STATUS_FAIL(RN_UNSUPPORTED,
                           "a processor needs an input and an output that both go on with time");
    }
    return RN_OK;
}

/* Follows each frame of a period back to the last of the host's frames that it depends on. */
static int64_t latency_of(const opening *job, const processor_lane *lane)
{
    const rn_stream *stream = job->processor->stream;
    int64_t lookahead = rn_stream_output_lookahead(stream, lane->port);
    int64_t frames = 0;
    int64_t per = 1;
    rn_stream_output_rate(stream, lane->port, &frames, &per);

    rn_resampling cycle = {job->model_rate, job->host_rate * per, RESAMPLE_HOLD};
    int64_t period = rn_resampling_reduced(cycle).to;

    int64_t latency = 0;
    for (int64_t count = 1; count <= period && count <= LONGEST_SEARCH; count++) {
        int64_t samples = rn_resampling_inputs_for(lane->resampling, count);
        int64_t outputs = divide_up(samples, (int64_t)lane->span);
        int64_t inputs = divide_up(outputs * per, frames) + lookahead;
        int64_t wait =
            rn_resampling_inputs_for(job->processor->lanes[0].resampling, inputs) - count;
        latency = wait > latency ? wait : latency;
    }

    /* A frame that was not looked at can wait longer only by the roundings. */
    return latency +
           (period > LONGEST_SEARCH ? 2 * divide_up(job->host_rate, job->model_rate) + 1 : 0);
}

/* Writing the buffers also brings their pages into memory. */
static rn_status allocate_buffers(processor_lane *lane)
{
    size_t samples = lane->channels * lane->span;
    lane->capacity = samples < LANE_SAMPLES ? LANE_SAMPLES / samples : 1;

    size_t size = lane->capacity * samples * rn_dtype_size(lane->dtype);
    size_t float_size = lane->capacity * samples * sizeof(float);
    lane->frames = malloc(size);
    lane->floats = malloc(float_size);
    if (!lane->frames || !lane->floats) {
        return STATUS_FAIL_MEMORY();
    }

    /* The compiler would make a calloc of plain zeros, which touches nothing. */
    explicit_bzero(lane->frames, size);
    explicit_bzero(lane->floats, float_size);
    return RN_OK;
}

/* Returns whether any frames came. Adds those of each lane to its `end`. */
static bool count_outputs(rn_processor *processor)
{
    bool has_moved = false;

    for (size_t port = 0; port < processor->model_outputs; port++) {
        size_t pulled = 0;
        if (rn_stream_output_frame(processor->stream, port) &&
            rn_stream_pull(processor->stream, port, NULL, SIZE_MAX, &pulled) != RN_OK) {
            return false;
        }

        for (size_t i = processor->input_count; i < processor->lane_count; i++) {
            processor->lanes[i].end += processor->lanes[i].port == port ? pulled : 0;
        }
        has_moved |= pulled > 0;
    }
    return has_moved;
}

/*
 * An output that starts with padding runs ahead of its input, and must be queued for longer.
 * Silence shows by how much. A model that refuses silence shows only the start.
 */
static void count_early_frames(const opening *job)
{
    rn_processor *processor = job->processor;
    int64_t length = divide_up((int64_t)processor->latency * job->model_rate, job->host_rate) + 1;

    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (size_t i = 0; i < processor->input_count; i++) {
            processor_lane *lane = &processor->lanes[i];
            size_t left = (size_t)length - lane->end;
            size_t taken = 0;
            rn_status status =
                rn_stream_push(processor->stream, lane->port, lane->frames,
                               left < lane->capacity ? left : lane->capacity, &taken);
            lane->end += taken;
            has_moved |= status == RN_OK && taken > 0;
        }
        has_moved |= count_outputs(processor);
    }
}

/* The frames that an output's queue must hold. */
static size_t room_for(const opening *job, const processor_lane *lane)
{
    const rn_processor *processor = job->processor;
    int64_t hop = divide_up(rn_stream_hop(processor->stream) * job->host_rate, job->model_rate);
    int64_t delay = (int64_t)processor->latency + PROCESSOR_PIECE + 2 * hop;

    int64_t frames = divide_up(delay * lane->resampling.from, lane->resampling.to);
    return (size_t)frames + (lane->end + 2) * lane->span;
}

static rn_status set_up(const opening *job)
{
    rn_processor *processor = job->processor;
    STATUS_TRY(add_lanes(job));

    for (size_t i = 0; i < processor->lane_count; i++) {
        STATUS_TRY(allocate_buffers(&processor->lanes[i]));
        size_t latency =
            i < processor->input_count ? 0 : (size_t)latency_of(job, &processor->lanes[i]);
        processor->latency = latency > processor->latency ? latency : processor->latency;
    }
    count_early_frames(job);

    for (size_t i = 0; i < processor->lane_count; i++) {
        processor_lane *lane = &processor->lanes[i];
        size_t room = i < processor->input_count ? PROCESSOR_PIECE : room_for(job, lane);
        STATUS_TRY(rn_resampler_create(lane->resampling, lane->channels, room, &lane->resampler));
    }

    rn_processor_reset(processor);
    return RN_OK;
}

static rn_status check_rate(int rate)
{
    return rate >= 0 && rate <= RN_MAX_SAMPLE_RATE
               ? RN_OK
               : STATUS_REFUSE("a sample rate is %d Hz, but must be from 0 to %d", rate,
                               RN_MAX_SAMPLE_RATE);
}

/* Hands a processor to the caller, or closes it. */
static rn_status deliver(rn_status status, rn_processor *made, rn_processor **processor)
{
    if (status == RN_OK) {
        *processor = made;
    } else {
        rn_processor_close(made);
    }
    return status;
}

rn_status rn_processor_open(const rn_model *model, const rn_stream_options *options, int model_rate,
                            int host_rate, rn_processor **processor)
{
    *processor = NULL;
    STATUS_TRY(check_rate(model_rate));
    STATUS_TRY(check_rate(host_rate));

    size_t ports = rn_model_input_count(model) + rn_model_output_count(model);
    rn_processor *made = calloc(1, sizeof *made + ports * sizeof *made->lanes);
    if (!made) {
        return STATUS_FAIL_MEMORY();
    }
    made->model_outputs = rn_model_output_count(model);

    opening job = {model, made, 1, 1};
    if (model_rate > 0 && host_rate > 0) {
        rn_resampling rates = rn_resampling_reduced((rn_resampling){.from = model_rate, host_rate});
        job = (opening){model, made, rates.from, rates.to};
    }

    rn_status status = rn_stream_open(model, options, &made->stream);
    return deliver(status == RN_OK ? set_up(&job) : status, made, processor);
}

static rn_status copy_lanes(const rn_processor *source, rn_processor *made)
{
    for (size_t i = 0; i < source->lane_count; i++) {
        const processor_lane *original = &source->lanes[i];
        processor_lane *lane = &made->lanes[made->lane_count++];
        *lane = *original;
        lane->resampler = NULL;

        STATUS_TRY(allocate_buffers(lane));
        memcpy(lane->frames, original->frames, lane->end * lane->channels * sizeof(float));
        STATUS_TRY(rn_resampler_clone(original->resampler, &lane->resampler));
    }
    return RN_OK;
}

rn_status rn_processor_clone(const rn_processor *source, rn_processor **processor)
{
    *processor = NULL;

    rn_processor *made = malloc(sizeof *made + source->lane_count * sizeof *made->lanes);
    if (!made) {
        return STATUS_FAIL_MEMORY();
    }
    *made = *source;
    made->lane_count = 0;

    rn_status status = rn_stream_clone(source->stream, &made->stream);
    return deliver(status == RN_OK ? copy_lanes(source, made) : status, made, processor);
}

void rn_processor_close(rn_processor *processor)
{
    if (!processor) {
        return;
    }

    for (size_t i = 0; i < processor->lane_count; i++) {
        rn_resampler_free(processor->lanes[i].resampler);
        free(processor->lanes[i].frames);
        free(processor->lanes[i].floats);
    }
    rn_stream_close(processor->stream);
    free(processor);
}

size_t rn_processor_latency(const rn_processor *processor)
{
    return processor->latency;
}

size_t rn_processor_input_channels(const rn_processor *processor)
{
    return processor->input_channels;
}

size_t rn_processor_output_channels(const rn_processor *processor)
{
    return processor->output_channels;
}

size_t rn_processor_channels_of(const rn_processor *processor, size_t output, size_t *first)
{
    *first = 0;
    for (size_t i = processor->input_count; i < processor->lane_count; i++) {
        if (processor->lanes[i].port == output) {
            *first = processor->lanes[i].first_channel;
            return processor->lanes[i].channels;
        }
    }
    return 0;
}

rn_stream *rn_processor_stream(rn_processor *processor)
{
    return processor->stream;
}
