/* Encodes a tensor as a sound file, with libsndfile. */
#include "loaders/data/audio.h"
#include "loaders/data/failure.h"
#include "loaders/data/save.h"
#include "pipeline/base/element.h"

#include <math.h>
#include <sndfile.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SAMPLES = 8192,
    FULL_SCALE = -INT16_MIN,
    LOUDEST_VORBIS = 2, /* its codebooks leave some room past full scale */
};

/* 0 for any other name. */
static int format_for(const char *path)
{
    if (file_has_extension(path, ".wav")) {
        return SF_FORMAT_WAV | SF_FORMAT_PCM_16;
    }
    if (file_has_extension(path, ".flac")) {
        return SF_FORMAT_FLAC | SF_FORMAT_PCM_16;
    }
    return file_has_extension(path, ".ogg") ? SF_FORMAT_OGG | SF_FORMAT_VORBIS : 0;
}

bool audio_can_write(const char *path)
{
    return format_for(path) != 0;
}

/*
 * Channels lie along the last axis of their number. `run` is how many samples of one channel stand
 * together. The other axes are all time, as the steps of a stream and the samples of each are.
 */
static bool find_run(const rn_tensor *tensor, int channels, size_t *run)
{
    *run = 1;
    for (int axis = rn_tensor_rank(tensor) - 1; channels > 1; axis--) {
        TRY(axis >= 0 || FAIL("it has no axis of %d channels", channels));
        if (rn_tensor_shape(tensor)[axis] == channels) {
            break;
        }
        *run *= (size_t)rn_tensor_shape(tensor)[axis];
    }
    return true;
}

static double sample_at(const rn_tensor *wide, size_t index)
{
    return (double)rn_element_at(wide, index) / (rn_tensor_dtype(wide) == RN_F64 ? 1 : FULL_SCALE);
}

/* The largest magnitude, which is NaN if any sample is. */
static double find_peak(const rn_tensor *wide)
{
    double peak = 0;
    for (size_t i = 0; i < rn_tensor_count(wide) && !isnan(peak); i++) {
        double size = fabs(sample_at(wide, i));
        peak = size <= peak ? peak : size;
    }
    return peak;
}

/* Sound that 16 bits would clip goes into floats, in the formats that have them. */
static bool choose_format(const char *path, double peak, int *format)
{
    *format = format_for(path);
    if (peak <= 1) {
        return true;
    }

    if ((*format & SF_FORMAT_TYPEMASK) == SF_FORMAT_WAV) {
        *format = SF_FORMAT_WAV | SF_FORMAT_FLOAT;
        return true;
    }
    return ((*format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG && peak <= LOUDEST_VORBIS) ||
           FAIL(
               "the sound reaches %g, where full scale is 1; name a .wav file, which can hold that",
               peak);
}

static bool encode(SNDFILE *file, const SF_INFO *info, const rn_tensor *wide, size_t run)
{
    bool has_levels = (info->format & SF_FORMAT_SUBMASK) == SF_FORMAT_PCM_16;
    sf_command(file, SFC_SET_NORM_DOUBLE, NULL, !has_levels);

    size_t channels = (size_t)info->channels;
    size_t frames = rn_tensor_count(wide) / channels;
    double block[BLOCK_SAMPLES];
    size_t count = 0;

    for (size_t frame = 0; frame < frames; frame++) {
        for (size_t channel = 0; channel < channels; channel++) {
            double sample = sample_at(wide, (frame / run * channels + channel) * run + frame % run);
            block[count++] = has_levels ? fmin(rint(sample * FULL_SCALE), INT16_MAX) : sample;
        }

        if (count + channels > BLOCK_SAMPLES || frame + 1 == frames) {
            TRY(sf_write_double(file, block, (sf_count_t)count) == (sf_count_t)count ||
                FAIL("%s", sf_strerror(file)));
            count = 0;
        }
    }
    return true;
}

/*
 * libsndfile goes back to finish the header, so it gets a file in memory. It does not report a
 * failure to write what it writes as it closes.
 */
typedef struct {
    byte_buffer contents;
    size_t capacity;
    size_t position;
    bool has_failed;
} draft_file;

static sf_count_t draft_length(void *user)
{
    return (sf_count_t)((draft_file *)user)->contents.size;
}

static sf_count_t draft_tell(void *user)
{
    return (sf_count_t)((draft_file *)user)->position;
}

static sf_count_t draft_seek(sf_count_t offset, int whence, void *user)
{
    if (whence != SEEK_SET) {
        offset += whence == SEEK_CUR ? draft_tell(user) : draft_length(user);
    }
    if (offset < 0 || offset > draft_length(user)) {
        return -1;
    }

    ((draft_file *)user)->position = (size_t)offset;
    return offset;
}

static sf_count_t draft_write(const void *bytes, sf_count_t count, void *user)
{
    draft_file *draft = user;
    size_t end = draft->position + (size_t)count;

    if (end >= draft->capacity) {
        size_t capacity = 2 * end + BUFSIZ;
        char *grown = realloc(draft->contents.data, capacity);
        if (!grown) {
            draft->has_failed = true;
            return 0;
        }
        draft->contents.data = grown;
        draft->capacity = capacity;
    }

    memcpy(draft->contents.data + draft->position, bytes, (size_t)count);
    draft->position = end;
    draft->contents.size = end > draft->contents.size ? end : draft->contents.size;
    return count;
}

static bool encode_into(draft_file *draft, const char *path, const rn_tensor *wide, sound_form form)
{
    size_t run = 0;
    SF_INFO info = {.samplerate = form.rate, .channels = form.channels};
    TRY(find_run(wide, form.channels, &run) && choose_format(path, find_peak(wide), &info.format));

    SF_VIRTUAL_IO access = {
        .get_filelen = draft_length, .seek = draft_seek, .write = draft_write, .tell = draft_tell};
    SNDFILE *file = sf_open_virtual(&access, SFM_WRITE, &info, draft);
    TRY(file || FAIL("%s", sf_strerror(NULL)));

    bool ok = encode(file, &info, wide, run);
    sf_close(file);

    TRY(!draft->has_failed || FAIL_MEMORY());
    return ok && (draft->contents.size > 0 || FAIL("there are no samples to save"));
}

bool audio_write(const char *path, const rn_tensor *tensor, sound_form form)
{
    rn_dtype dtype = rn_tensor_dtype(tensor);
    TRY(rn_element_kind_of(dtype) == ELEMENT_FLOAT || dtype == RN_I16 ||
        FAIL("%s: sound is made of floats or int16, not of %s", path, rn_dtype_name(dtype)));

    rn_tensor *wide = NULL;
    TRY(succeeded(rn_elements_widen(tensor, &wide)));

    draft_file draft = {0};
    bool ok = encode_into(&draft, path, wide, form) || FAIL_WITHIN("%s", path);
    rn_tensor_free(wide);

    ok = ok && save_bytes(path, draft.contents);
    free(draft.contents.data);
    return ok;
}
