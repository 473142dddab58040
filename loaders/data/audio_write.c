/* Encodes a tensor as a sound file, with libsndfile. */
#include "loaders/data/audio.h"
#include "loaders/data/element.h"
#include "loaders/data/failure.h"
#include "loaders/data/file.h"

#include <errno.h>
#include <math.h>
#include <sndfile.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    BLOCK_SAMPLES = 8192,
    FULL_SCALE = -INT16_MIN,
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

static bool encode(SNDFILE *file, const rn_tensor *wide, size_t channels, size_t run)
{
    double scale = rn_tensor_dtype(wide) == RN_F64 ? FULL_SCALE : 1;
    size_t frames = rn_tensor_count(wide) / channels;
    short block[BLOCK_SAMPLES];
    size_t count = 0;

    for (size_t frame = 0; frame < frames; frame++) {
        for (size_t channel = 0; channel < channels; channel++) {
            size_t index = (frame / run * channels + channel) * run + frame % run;
            double level = rint((double)element_at(wide, index) * scale);
            block[count++] = (short)(isnan(level) ? 0 : fmin(fmax(level, INT16_MIN), INT16_MAX));
        }

        if (count + channels > BLOCK_SAMPLES || frame + 1 == frames) {
            TRY(sf_write_short(file, block, (sf_count_t)count) == (sf_count_t)count ||
                FAIL("%s", sf_strerror(file)));
            count = 0;
        }
    }
    return true;
}

static bool encode_into(int descriptor, const char *path, const rn_tensor *tensor, sound_form form)
{
    rn_dtype dtype = rn_tensor_dtype(tensor);
    TRY(element_kind_of(dtype) == ELEMENT_FLOAT || dtype == RN_I16 ||
        FAIL("sound is made of floats or int16, not of %s", rn_dtype_name(dtype)));

    size_t run = 0;
    TRY(find_run(tensor, form.channels, &run));

    SF_INFO info = {.samplerate = form.rate, .channels = form.channels, .format = format_for(path)};
    SNDFILE *file = sf_open_fd(descriptor, SFM_WRITE, &info, SF_FALSE);
    TRY(file || FAIL("%s", sf_strerror(NULL)));

    rn_tensor *wide = NULL;
    bool ok = elements_widen(tensor, &wide) && encode(file, wide, (size_t)form.channels, run);
    rn_tensor_free(wide);
    sf_close(file);
    return ok;
}

static bool copy_out(int descriptor, const char *path)
{
    byte_buffer contents = {.size = (size_t)lseek(descriptor, 0, SEEK_END)};
    TRY(contents.size > 0 || FAIL("%s: there are no samples to save", path));

    contents.data = mmap(NULL, contents.size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    TRY(contents.data != MAP_FAILED || FAIL_MEMORY());

    bool ok = file_write(path, contents);
    munmap(contents.data, contents.size);
    return ok;
}

bool audio_write(const char *path, const rn_tensor *tensor, sound_form form)
{
    /* libsndfile goes back to finish the header, so it gets a file in memory. */
    int descriptor = memfd_create("sound", MFD_CLOEXEC);
    TRY(descriptor >= 0 || FAIL("cannot write %s: %s", path, strerror(errno)));

    bool ok = (encode_into(descriptor, path, tensor, form) || FAIL_WITHIN("%s", path)) &&
              copy_out(descriptor, path);
    close(descriptor);
    return ok;
}
