/* Reads sound with libsndfile, resamples it with libsoxr, and shapes it for a model. */
#include "loaders/data/audio.h"

#include "loaders/data/failure.h"

#include <math.h>
#include <sndfile.h>
#include <soxr.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SAMPLES = 8192, /* several frames even at libsndfile's limit of 1,024 channels */
    MAX_AUDIO_RANK = 8,
};

static void append_mixed(audio_clip *clip, const float *frames, sf_count_t count, int channels)
{
    for (sf_count_t frame = 0; frame < count; frame++) {
        double sum = 0;
        for (int channel = 0; channel < channels; channel++) {
            sum += frames[frame * channels + channel];
        }
        clip->samples[clip->count++] = (float)(sum / channels);
    }
}

/* Reads until the end, since the length in a header is only a guess for piped or lossy sound. */
static bool read_samples(SNDFILE *file, int channels, audio_clip *clip)
{
    size_t capacity = 0;

    for (;;) {
        float block[BLOCK_SAMPLES];
        sf_count_t count = sf_readf_float(file, block, BLOCK_SAMPLES / channels);
        if (sf_error(file) != SF_ERR_NO_ERROR) {
            return FAIL("the sound is damaged or cut short: %s", sf_strerror(file));
        }
        if (count <= 0) {
            return clip->count > 0 || FAIL("the file holds no samples");
        }

        if (clip->count + (size_t)count > capacity) {
            capacity = 2 * capacity + BLOCK_SAMPLES;
            float *grown = reallocarray(clip->samples, capacity, sizeof *grown);
            TRY(grown || FAIL_MEMORY());
            clip->samples = grown;
        }
        append_mixed(clip, block, count, channels);
    }
}

bool audio_read(const char *path, audio_clip *clip)
{
    *clip = (audio_clip){0};

    SF_INFO info = {0};
    SNDFILE *file = sf_open(path, SFM_READ, &info);
    if (!file && sf_error(NULL) == SF_ERR_UNRECOGNISED_FORMAT) {
        return FAIL("%s: this is not a known sound format, nor named .npy, .npz or .pb", path);
    }
    if (!file) {
        return FAIL("%s: %s", path, sf_strerror(NULL));
    }

    clip->rate = info.samplerate;
    bool ok = read_samples(file, info.channels, clip) || FAIL_WITHIN("%s", path);
    sf_close(file);
    if (!ok) {
        audio_free(clip);
    }
    return ok;
}

void audio_free(audio_clip *clip)
{
    free(clip->samples);
    *clip = (audio_clip){0};
}

bool audio_resample(audio_clip *clip, int rate)
{
    if (rate == clip->rate) {
        return true;
    }

    size_t capacity = (size_t)ceil((double)clip->count * rate / clip->rate);
    audio_clip resampled = {.samples = calloc(capacity, sizeof(float)), .rate = rate};
    TRY(resampled.samples || FAIL_MEMORY());

    const unsigned channels = 1;
    soxr_error_t error =
        soxr_oneshot(clip->rate, rate, channels, clip->samples, clip->count, NULL,
                     resampled.samples, capacity, &resampled.count, NULL, NULL, NULL);
    if (error) {
        audio_free(&resampled);
        return FAIL("cannot resample from %d Hz to %d Hz: %s", clip->rate, rate, error);
    }

    audio_free(clip);
    *clip = resampled;
    return true;
}

/* Returns the rank, or 0 when no shape of this input holds one channel of `count` samples. */
static int shape_for(const rn_port *input, int64_t count, int64_t shape[MAX_AUDIO_RANK])
{
    int rank = rn_port_rank(input);
    if (rank < 0) {
        shape[0] = 1;
        shape[1] = count;
        return 2;
    }
    if (rank > MAX_AUDIO_RANK) {
        return 0;
    }

    int64_t unplaced = count;
    for (int axis = rank - 1; axis >= 0; axis--) {
        int64_t size = rn_port_size(input, axis);
        shape[axis] = size == 1 ? 1 : unplaced;
        if (size >= 0 && size != shape[axis]) {
            return 0;
        }
        unplaced /= shape[axis];
    }
    return unplaced == 1 ? rank : 0;
}

bool audio_to_tensor(const audio_clip *clip, const rn_port *input, rn_tensor **tensor)
{
    int64_t shape[MAX_AUDIO_RANK];
    int rank = clip->count > 0 ? shape_for(input, (int64_t)clip->count, shape) : 0;
    if (rank == 0) {
        return FAIL("one channel of %zu samples does not fit input \"%s\", whose shape is %s",
                    clip->count, rn_port_name(input), rn_port_shape_text(input));
    }

    TRY(succeeded(rn_tensor_create(RN_F32, shape, rank, tensor)));
    memcpy(rn_tensor_mutable_data(*tensor), clip->samples, clip->count * sizeof(float));
    return true;
}
