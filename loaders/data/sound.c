/* Decodes sound with libsndfile and resamples it with libsoxr, a block at a time. */
#include "loaders/data/sound.h"

#include "loaders/data/failure.h"
#include "loaders/data/flac_pipe.h"

#include <math.h>
#include <sndfile.h>
#include <soxr.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK_SAMPLES = 8192, /* several frames even at libsndfile's limit of 1,024 channels */

    /* Recorders that cannot go back to a WAV header leave 0 there, or nearly 2 GiB, or more. */
    LEAST_PLACEHOLDER_BYTES = 0x7ff00000,
};

struct sound_reader {
    const char *path;
    SNDFILE *file;
    SF_INFO info;
    flac_pipe piped;
    bool is_raw;
    int rate;
    int channels;
    soxr_t resampler; /* NULL at the file's own rate */
    float mixed[BLOCK_SAMPLES];
};

static const struct {
    int subformat;
    int bytes;
} encodings[] = {
    [PCM_U8] = {SF_FORMAT_PCM_U8, 1},  [PCM_S16] = {SF_FORMAT_PCM_16, 2},
    [PCM_S24] = {SF_FORMAT_PCM_24, 3}, [PCM_S32] = {SF_FORMAT_PCM_32, 4},
    [PCM_F32] = {SF_FORMAT_FLOAT, 4},
};

static bool is_standard_input(const sound_reader *reader)
{
    return strcmp(reader->path, FILE_STANDARD_INPUT) == 0;
}

static bool open_file(sound_reader *reader, pcm_format pcm)
{
    reader->info = (SF_INFO){0};
    if (pcm.encoding != PCM_NONE) {
        reader->info.format = SF_FORMAT_RAW | SF_ENDIAN_LITTLE | encodings[pcm.encoding].subformat;
        reader->info.samplerate = pcm.rate;
        reader->info.channels = pcm.channels;
    }

    if (!is_standard_input(reader)) {
        reader->file = sf_open(reader->path, SFM_READ, &reader->info);
    } else if (pcm.encoding == PCM_NONE && flac_pipe_is_waiting()) {
        reader->file = flac_pipe_open(&reader->piped, &reader->info);
    } else {
        reader->file = sf_open_fd(STDIN_FILENO, SFM_READ, &reader->info, SF_FALSE);
    }

    if (!reader->file && sf_error(NULL) == SF_ERR_UNRECOGNISED_FORMAT) {
        return FAIL("this is not a known sound format, %s",
                    is_standard_input(reader)
                        ? "and raw samples need --pcm"
                        : "nor a PNG or JPEG, nor named .npy, .npz, .pb or .json");
    }
    return reader->file || FAIL("%s", sf_strerror(NULL));
}

/* The samples' format if they follow a WAV header with no true length, or else PCM_NONE. */
static pcm_format endless_format(const SF_INFO *info)
{
    int container = info->format & (SF_FORMAT_TYPEMASK | SF_FORMAT_ENDMASK);
    bool is_wav = container == SF_FORMAT_WAV || container == SF_FORMAT_WAVEX;

    for (pcm_encoding encoding = PCM_U8; is_wav && encoding <= PCM_F32; encoding++) {
        double bytes = (double)info->frames * info->channels * encodings[encoding].bytes;
        if ((info->format & SF_FORMAT_SUBMASK) == encodings[encoding].subformat &&
            (bytes == 0 || bytes >= LEAST_PLACEHOLDER_BYTES)) {
            return (pcm_format){encoding, info->samplerate, info->channels};
        }
    }
    return (pcm_format){PCM_NONE};
}

/* libsndfile would stop at the placeholder, so the rest of the pipe is read as raw samples. */
static bool read_past_length(sound_reader *reader)
{
    pcm_format pcm = endless_format(&reader->info);
    if (!is_standard_input(reader) || reader->info.seekable || pcm.encoding == PCM_NONE) {
        return true;
    }

    sf_close(reader->file);
    return open_file(reader, pcm);
}

/* Returns how many frames came, which is 0 at the end and after an error. */
static size_t read_mixed(sound_reader *reader, float *samples, size_t wanted)
{
    int channels = reader->info.channels;
    size_t most =
        BLOCK_SAMPLES / (size_t)(channels > reader->channels ? channels : reader->channels);

    float block[BLOCK_SAMPLES];
    sf_count_t count =
        sf_readf_float(reader->file, block, (sf_count_t)(wanted < most ? wanted : most));
    if (count <= 0 || sf_error(reader->file) != SF_ERR_NO_ERROR) {
        return 0;
    }

    if (channels == reader->channels) {
        memcpy(samples, block, (size_t)(count * channels) * sizeof *block);
        return (size_t)count;
    }

    for (sf_count_t frame = 0; frame < count; frame++) {
        double sum = 0;
        for (int channel = 0; channel < channels; channel++) {
            sum += block[frame * channels + channel];
        }
        for (int channel = 0; channel < reader->channels; channel++) {
            *samples++ = (float)(sum / channels);
        }
    }
    return (size_t)count;
}

static size_t supply_resampler(void *context, soxr_in_t *samples, size_t wanted)
{
    sound_reader *reader = context;
    *samples = reader->mixed;
    return read_mixed(reader, reader->mixed, wanted);
}

static bool start_resampler(sound_reader *reader, int rate)
{
    int own_rate = reader->info.samplerate;
    reader->rate = rate > 0 ? rate : own_rate;
    if (reader->rate == own_rate) {
        return true;
    }

    TRY(own_rate <= SOUND_MAX_RATE ||
        FAIL("its rate of %d Hz is past the limit of %d for resampling", own_rate, SOUND_MAX_RATE));

    unsigned channels = (unsigned)reader->channels;
    soxr_error_t error = NULL;
    reader->resampler = soxr_create(own_rate, rate, channels, &error, NULL, NULL, NULL);
    if (!error) {
        error = soxr_set_input_fn(reader->resampler, supply_resampler, reader, BLOCK_SAMPLES);
    }
    return !error || FAIL("cannot resample from %d Hz to %d Hz: %s", own_rate, rate, error);
}

static bool check_channels(const sound_reader *reader)
{
    int own = reader->info.channels;
    return own == reader->channels || own == 1 || reader->channels == 1 ||
           FAIL("it has %d channels, which cannot be made into %d", own, reader->channels);
}

bool sound_open(const char *path, pcm_format pcm, sound_form form, sound_reader **reader)
{
    *reader = calloc(1, sizeof **reader);
    TRY(*reader || FAIL_MEMORY());
    (*reader)->path = path;
    (*reader)->is_raw = pcm.encoding != PCM_NONE;
    (*reader)->channels = form.channels;

    if (open_file(*reader, pcm) && read_past_length(*reader) && check_channels(*reader) &&
        start_resampler(*reader, form.rate)) {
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

    if (reader->file) {
        sf_close(reader->file);
    }
    soxr_delete(reader->resampler);
    free(reader);
}

bool sound_read(sound_reader *reader, float *samples, size_t wanted, size_t *count)
{
    size_t channels = (size_t)reader->channels;

    for (*count = 0; *count < wanted;) {
        size_t frames = (wanted - *count) / channels;
        size_t more = reader->resampler ? soxr_output(reader->resampler, samples + *count, frames)
                                        : read_mixed(reader, samples + *count, frames);
        if (sf_error(reader->file) != SF_ERR_NO_ERROR) {
            return FAIL("the sound is damaged or cut short: %s", sf_strerror(reader->file));
        }
        if (more == 0) {
            break;
        }
        *count += more * channels;
    }
    return true;
}

bool sound_is_raw(const sound_reader *reader)
{
    return reader->is_raw;
}

int sound_rate(const sound_reader *reader)
{
    return reader->rate;
}

int sound_channels(const sound_reader *reader)
{
    return reader->channels;
}

int64_t sound_length(const sound_reader *reader)
{
    if (!reader->info.seekable || reader->info.frames == SF_COUNT_MAX) {
        return -1;
    }
    return (int64_t)ceil((double)reader->info.frames * reader->rate / reader->info.samplerate);
}
