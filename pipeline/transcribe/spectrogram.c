/* Streams sound through Whisper's front end, and cuts windows from the result. */
#include "pipeline/transcribe/spectrogram.h"

#include "loaders/base/try.h"
#include "runnel/device.h"

#include <math.h>
#include <stdlib.h>

#define TIME_SYMBOL "samples"

enum {
    BLOCK_SAMPLES = 4000,

    /* More than a block and the stream's lookahead make. */
    FRAMES_PER_PULL = 64,
};

static rn_status add_nodes(const rn_features_section *section, rn_builder *builder)
{
    rn_features_section streaming = *section;
    streaming.samples = 0;
    streaming.range = 0;

    const rn_wire *sound = rn_builder_input(builder, "sound", RN_F32, "[1, " TIME_SYMBOL "]");
    const rn_wire *levels = NULL;
    STATUS_TRY(rn_builder_features(builder, &streaming, RN_WHISPER_SAMPLE_RATE, sound, &levels));
    rn_builder_output(builder, "levels", levels);
    return RN_OK;
}

rn_status rn_spectrogram_build(const rn_features_section *section, const rn_options *options,
                               rn_model **front_end)
{
    /* The caller's pins and opset are about other models. */
    rn_options *own = NULL;
    STATUS_TRY(rn_options_clone(options, &own));
    rn_options_clear_pins(own);
    rn_options_set_device(own, NULL); /* it runs as a stream */

    rn_builder *builder = NULL;
    rn_status status = rn_options_set_opset(own, 0);
    status = status == RN_OK ? rn_builder_create(own, &builder) : status;
    status = status == RN_OK ? add_nodes(section, builder) : status;
    status = status == RN_OK ? rn_builder_finish(builder, front_end) : status;

    rn_builder_free(builder);
    rn_options_free(own);
    return status;
}

rn_status rn_spectrogram_open(const rn_features_section *section, const rn_model *front_end,
                              mel_spectrogram *spectrogram)
{
    *spectrogram = (mel_spectrogram){.section = section};

    rn_stream_options *options = NULL;
    STATUS_TRY(rn_stream_options_create(&options));
    rn_status status = rn_stream_options_add_axis(options, TIME_SYMBOL);
    status = status == RN_OK ? rn_stream_options_set_capacity(options, BLOCK_SAMPLES) : status;
    status = status == RN_OK ? rn_stream_open(front_end, options, &spectrogram->stream) : status;

    rn_stream_options_free(options);
    return status;
}

void rn_spectrogram_close(mel_spectrogram *spectrogram)
{
    rn_stream_close(spectrogram->stream);
    free(spectrogram->levels);
}

void rn_spectrogram_restart(mel_spectrogram *spectrogram)
{
    rn_stream_reset(spectrogram->stream);
    free(spectrogram->levels);
    *spectrogram = (mel_spectrogram){spectrogram->section, .stream = spectrogram->stream};
}

static rn_status pull_frames(mel_spectrogram *spectrogram)
{
    size_t mels = (size_t)spectrogram->section->mels;

    for (size_t pulled = FRAMES_PER_PULL; pulled == FRAMES_PER_PULL;
         spectrogram->frames += pulled) {
        size_t needed = spectrogram->frames + FRAMES_PER_PULL;
        if (needed > spectrogram->capacity) {
            float *levels = reallocarray(spectrogram->levels, needed, 2 * mels * sizeof *levels);
            if (!levels) {
                return STATUS_FAIL_MEMORY();
            }
            spectrogram->levels = levels;
            spectrogram->capacity = 2 * needed;
        }

        float *rest = spectrogram->levels + spectrogram->frames * mels;
        STATUS_TRY(rn_stream_pull(spectrogram->stream, 0, rest, FRAMES_PER_PULL, &pulled));
    }
    return RN_OK;
}

static rn_status push_samples(mel_spectrogram *spectrogram, const float *samples, size_t count)
{
    for (size_t done = 0, taken = 0; done < count; done += taken) {
        STATUS_TRY(rn_stream_push(spectrogram->stream, 0, samples + done, count - done, &taken));
        STATUS_TRY(pull_frames(spectrogram));
    }
    return RN_OK;
}

static void find_floor(mel_spectrogram *spectrogram)
{
    const rn_features_section *section = spectrogram->section;
    float peak = -INFINITY;
    for (size_t i = 0; i < spectrogram->frames * (size_t)section->mels; i++) {
        peak = spectrogram->levels[i] > peak ? spectrogram->levels[i] : peak;
    }

    /* The range is about the levels as they were before the front end scaled them. */
    spectrogram->floor = peak - (float)(section->range / section->std.at[0]);
}

static rn_status finish(mel_spectrogram *spectrogram)
{
    static const float silence[BLOCK_SAMPLES];
    if (spectrogram->samples == 0) {
        return STATUS_REFUSE("the sound holds no samples");
    }

    size_t window = (size_t)spectrogram->section->samples;
    for (size_t filled = spectrogram->samples; filled < window; filled += BLOCK_SAMPLES) {
        size_t count = window - filled < BLOCK_SAMPLES ? window - filled : BLOCK_SAMPLES;
        STATUS_TRY(push_samples(spectrogram, silence, count));
    }
    STATUS_TRY(rn_stream_flush(spectrogram->stream));
    STATUS_TRY(pull_frames(spectrogram));

    find_floor(spectrogram);
    spectrogram->is_whole = true;
    return RN_OK;
}

rn_status rn_spectrogram_read(mel_spectrogram *spectrogram, rn_sound_reader *reader)
{
    for (int64_t done = 0; done < spectrogram->section->samples; done += BLOCK_SAMPLES) {
        float block[BLOCK_SAMPLES];
        size_t count = 0;
        STATUS_TRY(rn_sound_reader_read(reader, block, BLOCK_SAMPLES, &count));
        STATUS_TRY(push_samples(spectrogram, block, count));

        spectrogram->samples += count;
        if (count < BLOCK_SAMPLES) {
            return finish(spectrogram);
        }
    }
    return RN_OK;
}

size_t rn_spectrogram_window_frames(const mel_spectrogram *spectrogram)
{
    return (size_t)(spectrogram->section->samples / spectrogram->section->hop);
}

bool rn_spectrogram_copy(const mel_spectrogram *spectrogram, size_t first, float *window)
{
    size_t mels = (size_t)spectrogram->section->mels;
    size_t frames = rn_spectrogram_window_frames(spectrogram);
    const float *levels = spectrogram->levels + first * mels;

    /* A recording of nothing but zeros has no level as low as its floor, but they are all alike. */
    float usual = fmaxf(*levels, spectrogram->floor);
    bool has_sound = false;

    for (size_t frame = 0; frame < frames; frame++) {
        bool is_inside = first + frame < spectrogram->frames;
        for (size_t mel = 0; mel < mels; mel++) {
            float level = is_inside ? fmaxf(levels[frame * mels + mel], spectrogram->floor) : 0;
            has_sound |= is_inside && level != usual;
            window[mel * frames + frame] = level;
        }
    }
    return has_sound;
}
