/* Takes blocks from a source, scales and mixes their samples, and resamples them. */
#include "loaders/base/try.h"
#include "pipeline/audio/resampler.h"
#include "runnel/sound.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SAMPLES = 8 * RN_MAX_AUDIO_CHANNELS,
    U8_SILENCE = 128,
};

struct rn_sound_reader {
    rn_sound_source source;
    rn_audio_section format; /* of what is read */

    rn_sound block; /* the part that has not been mixed yet */
    bool has_ended;
    rn_status status; /* of the first failure */

    int input_rate;          /* of the stretch of sound that is being read */
    rn_resampler *resampler; /* NULL when that is the rate to give */
    float scaled[BLOCK_SAMPLES];
    float mixed[BLOCK_SAMPLES];
};

static rn_status check_format(int sample_rate, int channels, int wanted_channels)
{
    if (sample_rate <= 0 || channels <= 0) {
        return STATUS_REFUSE("sound needs a rate and channels, but has %d Hz and %d channels",
                             sample_rate, channels);
    }
    if (channels > RN_MAX_AUDIO_CHANNELS) {
        return STATUS_FAIL(RN_LIMIT, "its %d channels are past the limit of %d", channels,
                           RN_MAX_AUDIO_CHANNELS);
    }
    if (channels != wanted_channels && channels != 1 && wanted_channels != 1) {
        return STATUS_REFUSE("it has %d channels, which cannot be made into %d", channels,
                             wanted_channels);
    }
    return RN_OK;
}

static rn_status fetch_block(rn_sound_reader *reader, size_t wanted)
{
    rn_sound *block = &reader->block;
    STATUS_TRY(reader->source.read(reader->source.context, wanted, block));
    if (block->frames == 0) {
        return RN_OK;
    }

    rn_dtype dtype = block->dtype;
    if (dtype != RN_F32 && dtype != RN_F64 && dtype != RN_I16 && dtype != RN_I32 &&
        dtype != RN_U8) {
        return STATUS_REFUSE("samples must be float32, float64, int16, int32 or uint8, not %s",
                             rn_dtype_name(dtype));
    }
    if (!block->samples) {
        return STATUS_REFUSE("the sound's samples are NULL");
    }
    return check_format(block->sample_rate, block->channels, reader->format.channels);
}

/* A sample that is not float32, with a full scale of 1. */
static double sample_at(const rn_sound *block, size_t index)
{
    switch (block->dtype) {
    case RN_F64:
        return ((const double *)block->samples)[index];
    case RN_I16:
        return ((const int16_t *)block->samples)[index] / -(double)INT16_MIN;
    case RN_I32:
        return ((const int32_t *)block->samples)[index] / -(double)INT32_MIN;
    default:
        return (((const uint8_t *)block->samples)[index] - U8_SILENCE) / (double)U8_SILENCE;
    }
}

/* The start of the block as floats. It lowers `frames` to as many as there is room for. */
static const float *scale(rn_sound_reader *reader, size_t *frames)
{
    const rn_sound *block = &reader->block;
    if (block->dtype == RN_F32) {
        return block->samples;
    }

    size_t room = BLOCK_SAMPLES / (size_t)block->channels;
    *frames = *frames < room ? *frames : room;
    for (size_t i = 0; i < *frames * (size_t)block->channels; i++) {
        reader->scaled[i] = (float)sample_at(block, i);
    }
    return reader->scaled;
}

static void mix(const float *source, int source_channels, size_t frames, int channels,
                float *samples)
{
    if (source_channels == channels) {
        memcpy(samples, source, frames * (size_t)channels * sizeof *samples);
        return;
    }

    for (size_t frame = 0; frame < frames; frame++) {
        double sum = 0;
        for (int channel = 0; channel < source_channels; channel++) {
            sum += *source++;
        }
        for (int channel = 0; channel < channels; channel++) {
            *samples++ = (float)(sum / source_channels);
        }
    }
}

/* One such sample would spoil all that a model with memory computes after it. */
static rn_status check_finite(const float *samples, size_t count)
{
    bool are_finite = true;
    for (size_t i = 0; i < count; i++) {
        are_finite &= isfinite(samples[i]) != 0;
    }
    return are_finite ? RN_OK : STATUS_REFUSE("the sound holds a sample that is NaN or infinite");
}

/* Returns how many frames came, which is 0 at the end, after a failure, and at a change of rate. */
static size_t read_mixed(rn_sound_reader *reader, float *samples, size_t wanted)
{
    rn_sound *block = &reader->block;
    if (block->frames == 0 && !reader->has_ended) {
        reader->status = fetch_block(reader, wanted);
        reader->has_ended = reader->status != RN_OK || block->frames == 0;
    }
    if (reader->has_ended || block->sample_rate != reader->input_rate) {
        return 0;
    }

    size_t frames = wanted < block->frames ? wanted : block->frames;
    const float *floats = scale(reader, &frames);
    mix(floats, block->channels, frames, reader->format.channels, samples);

    reader->status = check_finite(samples, frames * (size_t)reader->format.channels);
    if (reader->status != RN_OK) {
        reader->has_ended = true;
        return 0;
    }

    size_t frame_size = (size_t)block->channels * rn_dtype_size(block->dtype);
    block->samples = (const char *)block->samples + frames * frame_size;
    block->frames -= frames;
    return frames;
}

/* Returns 0 once the stretch has all been read. */
static size_t read_resampled(rn_sound_reader *reader, float *samples, size_t wanted)
{
    rn_resampler *resampler = reader->resampler;
    size_t channels = (size_t)reader->format.channels;
    size_t room = BLOCK_SAMPLES / channels;
    wanted = wanted < BLOCK_SAMPLES ? wanted : BLOCK_SAMPLES;

    for (;;) {
        size_t count =
            rn_resampler_read(resampler, rn_samples_interleaved(samples, channels), wanted);
        if (count > 0 || rn_resampler_has_ended(resampler)) {
            return count;
        }

        size_t lacking = rn_resampler_lacks(resampler, wanted);
        count = read_mixed(reader, reader->mixed, lacking < room ? lacking : room);
        rn_resampler_write(resampler, rn_samples_interleaved(reader->mixed, channels), count);
        if (count == 0) {
            rn_resampler_end(resampler);
        }
    }
}

static rn_status start_stretch(rn_sound_reader *reader, int input_rate)
{
    rn_resampler_free(reader->resampler);
    reader->resampler = NULL;
    reader->input_rate = input_rate;

    int rate = reader->format.sample_rate;
    if (rate == input_rate) {
        return RN_OK;
    }

    int highest = rate > input_rate ? rate : input_rate;
    if (highest > RN_MAX_SAMPLE_RATE) {
        return STATUS_FAIL(RN_LIMIT, "its rate of %d Hz is past the limit of %d for resampling",
                           highest, RN_MAX_SAMPLE_RATE);
    }

    size_t channels = (size_t)reader->format.channels;
    return rn_resampler_create((rn_resampling){input_rate, rate, RESAMPLE_FINE}, channels,
                               BLOCK_SAMPLES / channels, &reader->resampler);
}

static rn_status choose_format(const rn_sound_source *source, const rn_audio_section *section,
                               rn_audio_section *format)
{
    *format = section ? *section : (rn_audio_section){0};
    if (format->sample_rate < 0 || format->channels < 0 ||
        format->channels > RN_MAX_AUDIO_CHANNELS) {
        return STATUS_REFUSE("sound cannot be made into %d Hz and %d channels", format->sample_rate,
                             format->channels);
    }

    format->sample_rate = format->sample_rate > 0 ? format->sample_rate : source->sample_rate;
    format->channels = format->channels > 0 ? format->channels : 1;
    return check_format(source->sample_rate, source->channels, format->channels);
}

rn_status rn_sound_reader_create(const rn_sound_source *source, const rn_audio_section *section,
                                 rn_sound_reader **reader)
{
    *reader = NULL;

    rn_audio_section format;
    STATUS_TRY(choose_format(source, section, &format));

    rn_sound_reader *made = calloc(1, sizeof *made);
    if (!made) {
        return STATUS_FAIL_MEMORY();
    }
    made->source = *source;
    made->format = format;

    rn_status status = start_stretch(made, source->sample_rate);
    if (status != RN_OK) {
        rn_sound_reader_free(made);
        return status;
    }
    *reader = made;
    return RN_OK;
}

void rn_sound_reader_free(rn_sound_reader *reader)
{
    if (reader) {
        rn_resampler_free(reader->resampler);
        free(reader);
    }
}

const rn_audio_section *rn_sound_reader_format(const rn_sound_reader *reader)
{
    return &reader->format;
}

int64_t rn_sound_reader_length(const rn_sound_reader *reader)
{
    /* A resampler rounds the count too. */
    double frames = round(reader->source.seconds * reader->format.sample_rate);
    frames += reader->source.sample_rate != reader->format.sample_rate;
    return reader->source.seconds >= 0 ? (int64_t)fmin(frames, (double)(INT64_MAX / 2)) : -1;
}

rn_status rn_sound_reader_read(rn_sound_reader *reader, float *samples, size_t wanted,
                               size_t *count)
{
    *count = 0;
    if (reader->status != RN_OK) {
        return STATUS_FAIL(reader->status, "the sound cannot be read past an earlier failure");
    }

    while (*count < wanted && reader->status == RN_OK) {
        float *rest = samples + *count * (size_t)reader->format.channels;
        size_t more = reader->resampler ? read_resampled(reader, rest, wanted - *count)
                                        : read_mixed(reader, rest, wanted - *count);
        *count += more;

        if (more == 0 && reader->has_ended) {
            break;
        }
        if (more == 0) {
            reader->status = start_stretch(reader, reader->block.sample_rate);
        }
    }
    return reader->status;
}
