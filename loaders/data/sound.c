/* Takes blocks from a decoder, mixes their channels, and resamples them with libsoxr. */
#include "loaders/data/sound.h"

#include "loaders/data/failure.h"
#include "loaders/data/sound_decoder.h"

#include <math.h>
#include <soxr.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SAMPLES = 8 * SOUND_MAX_CHANNELS
};

struct sound_reader {
    byte_source source;
    sound_decoder *decoder;
    bool is_raw;
    sound_form form; /* of what is read */

    sound_block block; /* the part that has not been mixed yet */
    bool has_ended;
    bool has_failed;

    int input_rate;   /* of the stretch of sound that is being read */
    soxr_t resampler; /* NULL when that is the rate to give */
    float mixed[BLOCK_SAMPLES];
};

static bool check_source(const byte_source *source)
{
    return source->error == 0 || FAIL("%s", strerror(source->error));
}

static bool check_channels(const sound_reader *reader, int own)
{
    int wanted = reader->form.channels;
    return own == wanted || own == 1 || wanted == 1 ||
           FAIL("it has %d channels, which cannot be made into %d", own, wanted);
}

/* Ctrl-C cuts a pipe anywhere, which is an end and no damage. */
static void decode_block(sound_reader *reader, size_t wanted)
{
    sound_block *block = &reader->block;
    bool ok = reader->decoder->decode(reader->decoder, wanted, block) &&
              (block->frames == 0 || check_channels(reader, block->form.channels));
    ok = check_source(&reader->source) && ok;

    block->frames = ok ? block->frames : 0;
    reader->has_ended = block->frames == 0;
    reader->has_failed = !ok && !byte_source_was_interrupted(&reader->source);
}

static void mix(const sound_block *block, size_t frames, int channels, float *samples)
{
    int own = block->form.channels;
    if (own == channels) {
        memcpy(samples, block->samples, frames * (size_t)channels * sizeof *samples);
        return;
    }

    const float *next = block->samples;
    for (size_t frame = 0; frame < frames; frame++) {
        double sum = 0;
        for (int channel = 0; channel < own; channel++) {
            sum += *next++;
        }
        for (int channel = 0; channel < channels; channel++) {
            *samples++ = (float)(sum / own);
        }
    }
}

/* Returns how many frames came, which is 0 at the end, after a failure, and at a change of rate. */
static size_t read_mixed(sound_reader *reader, float *samples, size_t wanted)
{
    sound_block *block = &reader->block;
    if (block->frames == 0 && !reader->has_ended) {
        decode_block(reader, wanted);
    }
    if (block->frames == 0 || block->form.rate != reader->input_rate) {
        return 0;
    }

    size_t frames = wanted < block->frames ? wanted : block->frames;
    mix(block, frames, reader->form.channels, samples);
    block->samples += frames * (size_t)block->form.channels;
    block->frames -= frames;
    return frames;
}

static size_t supply_resampler(void *context, soxr_in_t *samples, size_t wanted)
{
    sound_reader *reader = context;
    size_t room = BLOCK_SAMPLES / (size_t)reader->form.channels;
    *samples = reader->mixed;
    return read_mixed(reader, reader->mixed, wanted < room ? wanted : room);
}

static bool start_stretch(sound_reader *reader, int input_rate)
{
    soxr_delete(reader->resampler);
    reader->resampler = NULL;
    reader->input_rate = input_rate;

    int rate = reader->form.rate;
    if (rate == input_rate) {
        return true;
    }

    int highest = rate > input_rate ? rate : input_rate;
    TRY(highest <= SOUND_MAX_RATE ||
        FAIL("its rate of %d Hz is past the limit of %d for resampling", highest, SOUND_MAX_RATE));

    unsigned channels = (unsigned)reader->form.channels;
    soxr_error_t error = NULL;
    reader->resampler = soxr_create(input_rate, rate, channels, &error, NULL, NULL, NULL);
    if (!error) {
        error = soxr_set_input_fn(reader->resampler, supply_resampler, reader, BLOCK_SAMPLES);
    }
    return !error || FAIL("cannot resample from %d Hz to %d Hz: %s", input_rate, rate, error);
}

static bool open_decoder(sound_reader *reader, pcm_format pcm)
{
    byte_source *source = &reader->source;
    bool ok = sound_open_sndfile(source, pcm, &reader->decoder) &&
              (reader->decoder || sound_open_ffmpeg(source, &reader->decoder));
    byte_source_stop_keeping(source);
    TRY(check_source(source) && ok);

    return reader->decoder || FAIL("this is not a known sound format, %s",
                                   strcmp(source->path, FILE_STANDARD_STREAM) == 0
                                       ? "and raw samples need --pcm"
                                       : "nor a PNG or JPEG, nor named .npy, .npz, .pb or .json");
}

static bool open_reader(sound_reader *reader, const char *path, pcm_format pcm)
{
    TRY(byte_source_open(path, &reader->source) && open_decoder(reader, pcm));

    sound_form own = reader->decoder->form;
    TRY(own.channels <= SOUND_MAX_CHANNELS ||
        FAIL("its %d channels are past the limit of %d", own.channels, SOUND_MAX_CHANNELS));

    reader->form.rate = reader->form.rate > 0 ? reader->form.rate : own.rate;
    return check_channels(reader, own.channels) && start_stretch(reader, own.rate);
}

bool sound_open(const char *path, pcm_format pcm, sound_form form, sound_reader **reader)
{
    *reader = calloc(1, sizeof **reader);
    TRY(*reader || FAIL_MEMORY());
    (*reader)->is_raw = pcm.encoding != PCM_NONE;
    (*reader)->form = form;

    if (open_reader(*reader, path, pcm)) {
        return true;
    }

    sound_close(*reader);
    *reader = NULL;
    return FAIL_WITHIN("%s", path);
}

void sound_close(sound_reader *reader)
{
    if (!reader) {
        return;
    }

    if (reader->decoder) {
        reader->decoder->close(reader->decoder);
    }
    byte_source_close(&reader->source);
    soxr_delete(reader->resampler);
    free(reader);
}

bool sound_read(sound_reader *reader, float *samples, size_t wanted, size_t *count)
{
    size_t channels = (size_t)reader->form.channels;

    for (*count = 0; *count < wanted;) {
        size_t frames = (wanted - *count) / channels;
        size_t more = reader->resampler ? soxr_output(reader->resampler, samples + *count, frames)
                                        : read_mixed(reader, samples + *count, frames);
        TRY(!reader->has_failed);
        *count += more * channels;

        if (more == 0 && reader->has_ended) {
            break;
        }
        TRY(more > 0 || start_stretch(reader, reader->block.form.rate));
    }
    return true;
}

const char *sound_doubt(const sound_reader *reader)
{
    return byte_source_was_interrupted(&reader->source) ? NULL : reader->decoder->doubt;
}

bool sound_is_raw(const sound_reader *reader)
{
    return reader->is_raw;
}

int sound_rate(const sound_reader *reader)
{
    return reader->form.rate;
}

int sound_channels(const sound_reader *reader)
{
    return reader->form.channels;
}

int64_t sound_length(const sound_reader *reader)
{
    /* A resampler rounds the count too. */
    double frames = round(reader->decoder->seconds * reader->form.rate);
    frames += reader->resampler != NULL;
    return reader->decoder->seconds < 0 ? -1 : (int64_t)fmin(frames, (double)(INT64_MAX / 2));
}
