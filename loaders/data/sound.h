/* Sound read piece by piece, from a file or a pipe, as interleaved float32 samples. */
#ifndef LOADERS_DATA_SOUND_H
#define LOADERS_DATA_SOUND_H

#include "loaders/data/file.h"

#include <stdint.h>

enum {
    SOUND_MAX_RATE = 768000,
    SOUND_MAX_CHANNELS = 1024,
};

typedef enum {
    PCM_NONE,
    PCM_U8,
    PCM_S16,
    PCM_S24,
    PCM_S32,
    PCM_F32,
} pcm_encoding;

/* Little-endian samples without a header. With PCM_NONE, the sound's own header describes it. */
typedef struct {
    pcm_encoding encoding;
    int rate;
    int channels;
} pcm_format;

/* What a model takes or gives. A rate of 0 is the file's own. */
typedef struct {
    int rate;
    int channels;
} sound_form;

typedef struct sound_reader sound_reader;

/*
 * Channels are averaged into one, or one is repeated for several, as `form` needs. The reader
 * borrows `path`, which this call's message names.
 */
bool sound_open(const char *path, pcm_format pcm, sound_form form, sound_reader **reader);

/* NULL is allowed. */
void sound_close(sound_reader *reader);

/*
 * Waits for `wanted` samples, in whole frames, with a full scale of 1. Only the end gives fewer.
 * Sound that is damaged or cut short fails when the reading gets there.
 */
bool sound_read(sound_reader *reader, float *samples, size_t wanted, size_t *count);

/* At the end: a reason to think that the sound is not whole, where there is no proof; or NULL. */
const char *sound_doubt(const sound_reader *reader);

/* Whether it was opened as samples without a header. */
bool sound_is_raw(const sound_reader *reader);

int sound_rate(const sound_reader *reader);
int sound_channels(const sound_reader *reader);

/* How many frames there are at most, or -1 when only the end will tell. */
int64_t sound_length(const sound_reader *reader);

#endif
